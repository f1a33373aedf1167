"""seaglass evaluate match FOLDER"""

import argparse
from pathlib import Path
from typing import Any

from seaglass.cli.console import add_overwrite, print_json, progress_bars, say
from seaglass.cli.match import add_method


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="FOLDER", help="of NAME_a.png, NAME_b.png and NAME_ties.csv"
    )
    add_method(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="write each pair's scores")
    add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    from seaglass.jobs.evaluate_match import evaluate_match

    with progress_bars() as progress:
        summary = evaluate_match(
            args.folder,
            args.method,
            output=args.output,
            overwrite=args.overwrite,
            progress=progress,
        ).summary()
    for pair in summary["scores"]:
        if pair["reason"]:
            say(f"{pair['pair']}: no match: {pair['reason']}")
        else:
            say(
                f"{pair['pair']}: {'WRONG' if pair['wrong'] else 'registered'}; {_ties(pair)}; "
                f"{pair['inliers']} inliers, POCM {pair['pocm']:.2f}; {pair['seconds']:.3f} s"
            )
    say(
        f"{args.method}: {summary['registered']} of {summary['pairs']} pairs registered, "
        f"{summary['wrong']} wrong; {_ties(summary)}; mean {summary['mean_inliers']:.0f} inliers, "
        f"POCM {summary['mean_pocm']:.2f}; median {summary['median_seconds']:.3f} s."
    )
    if args.json:
        print_json(summary)
    return 0


def _ties(scores: dict[str, Any]) -> str:
    error_px = scores["median_error_px"]
    median = "" if error_px is None else f", median error {error_px:.1f} px"
    return f"{scores['within_5_px']:.1%} of {scores['ties']} ties within 5 px{median}"
