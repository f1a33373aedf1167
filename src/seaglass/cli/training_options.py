"""The options and reporting that every `train` command shares."""

import argparse
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from seaglass.cli.console import add_overwrite, print_json, progress_bars, say
from seaglass.models.card import Card

if TYPE_CHECKING:
    from seaglass.training.loop import Schedule, Scores, Session


def add_pair_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="DATA", help="folders with raw/ and reference/")
    parser.add_argument(
        "--validation-share",
        type=float,
        default=0.15,
        metavar="SHARE",
        help="of the pairs, held out and scored (default: %(default)s)",
    )


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="MODEL.onnx")
    parser.add_argument(
        "--start-from", metavar="MODEL", help='fine-tune this model, or "shipped" for ours'
    )
    parser.add_argument("--steps", type=int, help="(default: the recipe's)")
    parser.add_argument("--batch", type=int, help="(default: the recipe's)")
    parser.add_argument("--learning-rate", type=float, help="(default: the recipe's)")
    parser.add_argument("--seed", type=int, help="(default: 0)")
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--terms", help="of the training data, for the model's card")
    parser.add_argument("--resume", action="store_true", help="go on from the last checkpoint")
    add_overwrite(parser)


def schedule_from(args: argparse.Namespace, recipe: "Schedule") -> "Schedule":
    given = {name: getattr(args, name) for name in ("steps", "batch", "learning_rate", "seed")}
    return replace(recipe, **{name: value for name, value in given.items() if value is not None})


@contextmanager
def session_from(args: argparse.Namespace) -> Iterator["Session"]:
    from seaglass.training.loop import Session

    def tell(step: int, scores: "Scores") -> None:
        shown = ", ".join(f"{name} {value:.4g}" for name, value in scores.items())
        say(f"step {step:,}: {shown or 'nothing is held out for validation'}")

    words = [word for word in args.argv if word not in ("--resume", "--overwrite", "--json")]
    with progress_bars() as progress:
        yield Session(
            device=args.device,
            resume=args.resume,
            overwrite=args.overwrite,
            command=shlex.join(["seaglass", *words]),
            progress=progress,
            on_scores=tell,
        )


def report_model(args: argparse.Namespace, card: Card) -> int:
    if args.json:
        print_json({"model": args.output, **asdict(card)})
    say(f"Wrote {args.output}. Use it with --model.")
    return 0
