"""seaglass serve"""

import argparse
import sys

from seaglass.cli.console import print_json, say
from seaglass.web.server import LOOPBACK, USUAL_PORT, serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, metavar="N", help=f"(default: {USUAL_PORT}, or any free one)")
    add("--no-browser", dest="browser", action="store_false", help="only say the address")
    add(
        "--host",
        default=LOOPBACK,
        metavar="ADDRESS",
        help="this computer's address on a network, to use the page from a phone or tablet "
        "(default: %(default)s, this computer only)",
    )
    add("--work-in", metavar="DIR", help="where dropped files are kept until Seaglass stops")


def run(args: argparse.Namespace) -> int:
    def announce(address: str) -> None:
        say(f"Seaglass is at {address}")
        say("Press Ctrl+C to stop. Download your results first: its files are then removed.")
        if args.json:
            print_json({"address": address})
            sys.stdout.flush()

    serve(args.port, browser=args.browser, host=args.host, work_in=args.work_in, on_ready=announce)
    return 0
