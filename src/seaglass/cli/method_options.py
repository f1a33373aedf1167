"""The options that choose an enhancement method, shared by `enhance` and `evaluate enhance`."""

import argparse
from pathlib import Path

from seaglass.enhancement.enhancer import MAX_STRENGTH, EnhanceOptions
from seaglass.enhancement.methods import METHODS


def add_method_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        choices=METHODS,
        default=EnhanceOptions.method,
        help=". ".join(f"{name}: {method.summary}" for name, method in METHODS.items())
        + " (default: %(default)s)",
    )
    parser.add_argument(
        "--strength",
        type=float,
        default=EnhanceOptions.strength,
        help=f"from 0 (unchanged) to {MAX_STRENGTH} (default: %(default)s)",
    )
    parser.add_argument("--model", type=Path, metavar="FILE", help='from "seaglass train"')


def method_options(args: argparse.Namespace) -> EnhanceOptions:
    return EnhanceOptions(args.method, args.strength, args.model)
