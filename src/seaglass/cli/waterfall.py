"""seaglass waterfall LOG -o line.png"""

import argparse
from pathlib import Path

from seaglass.cli.console import add_overwrite, print_json, say
from seaglass.sonar.readers import KINDS


def add_frequency(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--frequency",
        type=float,
        metavar="KHZ",
        help="which channels to use (default: of those with the longest range, the highest)",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="LOG", help=f"a sonar log ({KINDS})")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a PNG, JPEG or TIFF")
    add_frequency(parser)
    parser.add_argument(
        "--ground-range", action="store_true", help="remove the water column and correct ranges"
    )
    add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from seaglass.jobs.waterfall import waterfall

    drawn = waterfall(
        args.log,
        args.output,
        frequency_khz=args.frequency,
        ground_range=args.ground_range,
        overwrite=args.overwrite,
    )
    for warning in drawn.warnings:
        say(f"{args.log}: {warning}.")
    if not drawn.side_scan:
        say(f"{args.log}: has no side-scan channel, so a down-looking one was drawn.")
    height, width = drawn.pixels.shape
    merged = f", {drawn.pings_per_pixel} to a pixel" if drawn.pings_per_pixel > 1 else ""
    scale = f", {drawn.metres_per_pixel:.3g} m of range a pixel" if drawn.metres_per_pixel else ""
    say(f"{args.output}: {width:,} x {height:,} px, {drawn.pings:,} pings{merged}{scale}.")
    if args.json:
        facts = {name: value for name, value in vars(drawn).items() if name != "pixels"}
        print_json({"output": args.output, "width": width, "height": height, **facts})
    return 0
