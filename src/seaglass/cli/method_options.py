"""The options that choose an enhancement method, shared by `enhance` and `evaluate enhance`."""

import argparse
from pathlib import Path

from seaglass.enhancement.enhancer import MAX_STRENGTH, EnhanceOptions
from seaglass.enhancement.methods import METHODS


def add_method_options(parser: argparse.ArgumentParser, *, several: bool = False) -> None:
    parser.add_argument(
        "--method",
        choices=METHODS,
        action="append" if several else "store",
        help=". ".join(f"{name}: {method.summary}" for name, method in METHODS.items())
        + f" (default: {EnhanceOptions.method}{'; may be repeated' if several else ''})",
    )
    parser.add_argument(
        "--strength",
        type=float,
        default=EnhanceOptions.strength,
        help=f"from 0 (unchanged) to {MAX_STRENGTH} (default: %(default)s)",
    )
    parser.add_argument("--model", type=Path, metavar="FILE", help='from "seaglass train"')
    parser.add_argument(
        "--working-size",
        type=working_size,
        metavar="PX",
        help='scnet and fusion work on about PX x PX pixels, or on all with "native"',
    )


def working_size(text: str) -> int | str:
    return text if text == "native" else int(text)


def method_options(args: argparse.Namespace, method: str | None = None) -> EnhanceOptions:
    name = method or args.method or EnhanceOptions.method
    return EnhanceOptions(name, args.strength, args.model, args.working_size)
