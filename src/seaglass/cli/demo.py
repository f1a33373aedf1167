"""seaglass demo"""

import argparse

from seaglass.cli.console import add_overwrite, print_json, progress_bars, say
from seaglass.jobs.demo import demo


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default="demo", metavar="DIR", help="(default: demo)")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    with progress_bars() as progress:
        shown = demo(args.folder, overwrite=args.overwrite, progress=progress)
    if args.json:
        print_json({"open": shown})
    say("Open these:")
    for path in shown:
        say(f"  {path}")
    return 0
