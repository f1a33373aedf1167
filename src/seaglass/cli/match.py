"""seaglass match A B -o result.json"""

import argparse
from pathlib import Path

import numpy as np

from seaglass.cli.console import add_overwrite, print_json, progress_bars, say
from seaglass.cli.stylize import add_style_options, print_styles, style_options
from seaglass.core.errors import UsageError
from seaglass.matching.methods import METHODS
from seaglass.matching.pose import Prior, through, turn
from seaglass.matching.tfeat import PUBLISHED
from seaglass.style.result import Restyled

_NEAR_PX = 50.0


def add_method(parser: argparse.ArgumentParser) -> None:
    summaries = "; ".join(f"{name}: {method.summary}" for name, method in METHODS.items())
    parser.add_argument(
        "--method", choices=METHODS, default="dense", help=f"{summaries} (default: dense)"
    )
    parser.add_argument(
        "--model",
        metavar="MODEL",
        help=f"for TFeat: your own .onnx, or published weights as a file or as {PUBLISHED}",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("a", type=Path, metavar="A", help="a side-scan image or a sonar log")
    add("b", type=Path, metavar="B", help="another, of the same seabed")
    add("-o", "--output", type=Path, metavar="JSON", help="write the points and the warp")
    add_method(parser)
    add("--plot", type=Path, metavar="IMAGE", help="draw the matches")
    add("--warp", type=Path, metavar="IMAGE", help="write B on A's grid")
    add("--mask-a", type=Path, metavar="IMAGE", help="black where A is to be ignored")
    add("--mask-b", type=Path, metavar="IMAGE", help="black where B is to be ignored")
    add_overwrite(parser)
    add_style_options(parser, "none")
    add = parser.add_argument_group("rough pose, if known; other poses are refused").add_argument
    add("--turn", type=float, metavar="DEG", help="B shows A turned clockwise by this much")
    add("--max-turn", type=float, metavar="DEG", help="how far off --turn may be (default: 10)")
    add("--scale", type=float, help="pixels of B in a pixel of A, to 15%% (default: 1)")
    add(
        "--near",
        type=float,
        nargs=4,
        metavar=("XA", "YA", "XB", "YB"),
        help="a point of A, and roughly where B shows it",
    )
    add(
        "--max-shift",
        type=float,
        metavar="PX",
        help=f"how far off the pose may be, in pixels of A (default: {_NEAR_PX:.0f})",
    )


def _prior(args: argparse.Namespace) -> Prior | None:
    if args.max_shift is not None and args.near is None:
        raise UsageError("--max-shift needs --near.")
    if args.turn is None:
        if any(given is not None for given in (args.max_turn, args.scale, args.near)):
            raise UsageError("a rough pose needs --turn: 0 for one heading, 180 for opposite ones.")
        return None
    scale = 1.0 if args.scale is None else args.scale
    points = np.reshape(args.near or [0.0] * 4, (2, 2))
    if not np.isfinite([args.turn, scale, *points.flat]).all() or scale <= 0:
        raise UsageError("--turn and --near must be finite numbers, and --scale a positive one.")
    shift_px = _NEAR_PX if args.max_shift is None else args.max_shift
    return Prior(
        through(scale * turn(args.turn), *points),
        shift_px if args.near else None,
        Prior.max_turn_deg if args.max_turn is None else args.max_turn,
    )


def run(args: argparse.Namespace) -> int:
    from seaglass.jobs.match import match_files

    votes: list[Restyled] = []
    with progress_bars() as progress:
        found = match_files(
            args.a,
            args.b,
            args.output,
            method=args.method,
            mask_a=args.mask_a,
            mask_b=args.mask_b,
            prior=_prior(args),
            model=args.model,
            style=args.style,
            style_options=style_options(args),
            on_vote=votes.append,
            plot=args.plot,
            warp=args.warp,
            overwrite=args.overwrite,
            progress=progress,
        )
    styles = votes[0].summary() if votes else {}
    if styles and len(styles["styles"]) > 1:
        say(f"The vote chose {styles['style']}.")
        if not args.json:
            print_styles(styles["styles"])
    say(f"{args.a} and {args.b}: {found.describe()}")
    if args.warp and not found:
        say(f"{args.warp} was not written.")
    if args.json:
        print_json(styles | found.summary())
    return 0 if found else 1
