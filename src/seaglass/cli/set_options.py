"""The options of `seaglass enhance` that give a set one look."""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from seaglass.core.errors import UsageError
from seaglass.core.files import check_output
from seaglass.enhancement.enhancer import EnhanceOptions
from seaglass.jobs.enhance_set import SetOptions, load_correction
from seaglass.jobs.set_anchor import Anchor


def add_set_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("one look across a set")
    group.add_argument(
        "--consistent",
        action="store_true",
        help="give every input the same correction; each option below implies it",
    )
    group.add_argument("--save-correction", type=Path, metavar="FILE.json")
    group.add_argument("--correction", type=Path, metavar="FILE.json", help="apply a saved one")
    group.add_argument(
        "--remove-light-cone",
        action="store_true",
        help="even out a lamp that moves with the camera",
    )
    anchors = group.add_mutually_exclusive_group()
    anchors.add_argument(
        "--grey-card",
        nargs=2,
        metavar=("PHOTO", "X,Y,W,H"),
        help="make this region neutral; in pixels, as a viewer shows the photo",
    )
    anchors.add_argument(
        "--chart",
        nargs=2,
        metavar=("PHOTO", "X,Y,W,H"),
        help="match a 24-patch ColorChecker; its four corners, X1,Y1,...,X4,Y4, also work",
    )


def with_saved_correction(args: argparse.Namespace, options: EnhanceOptions) -> EnhanceOptions:
    if not args.correction:
        return options
    if args.save_correction:
        check_output(args.save_correction, overwrite=True, inputs=[args.correction])
    return replace(options, correction=load_correction(args.correction))


def set_options(args: argparse.Namespace) -> SetOptions | bool:
    anchor = None
    if given := args.grey_card or args.chart:
        anchor = Anchor(given[0], _numbers(given[1]), "chart" if args.chart else "grey-card")
    chosen = SetOptions(args.remove_light_cone, anchor, args.save_correction)
    return chosen if chosen != SetOptions() else args.consistent and not args.correction


def _numbers(region: str) -> list[float]:
    try:
        return [float(number) for number in re.split(r"[\s,;()\[\]]+", region) if number]
    except ValueError as error:
        raise UsageError(f'"{region}" is not a region such as 120,80,40,30.') from error
