"""seaglass evaluate match FOLDER"""

import argparse
from pathlib import Path
from typing import Any

from seaglass.cli.console import add_overwrite, print_json, print_table, progress_bars, say
from seaglass.cli.match import add_method
from seaglass.cli.stylize import add_style_options, print_styles, style_options
from seaglass.matching.tfeat import PUBLISHED
from seaglass.style.textures import BUILT_IN


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="FOLDER", help="of NAME_a.png, NAME_b.png and NAME_ties.csv"
    )
    add_method(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="write each pair's scores")
    add_overwrite(parser)
    add_style_options(parser, "none; with --paper, glass and material")
    add = parser.add_argument_group("the tables of the USME paper").add_argument
    add("--paper", action="store_true", help="score styles, and every method raw and restyled")
    add("--runs", type=int, default=10, help="to take the mean of (default: %(default)s)")
    add(
        "--published",
        default=PUBLISHED,
        metavar="WEIGHTS",
        help="the authors' TFeat, as a file or a Hugging Face name (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    return _paper_tables(args) if args.paper else _one_method(args)


def _paper_tables(args: argparse.Namespace) -> int:
    from seaglass.jobs.paper_tables import paper_tables

    with progress_bars() as progress:
        tables = paper_tables(
            args.folder,
            style=args.style or [*BUILT_IN],
            style_options=style_options(args),
            published=args.published,
            model=args.model,
            runs=args.runs,
            output=args.output,
            overwrite=args.overwrite,
            progress=progress,
        )
    if args.json:
        print_json(tables.summary())
        return 0
    print_styles(tables.styles)
    print()
    formats = {
        "Method": "{row}",
        "Inliers": "{inliers:.1f}",
        "POCM": "{pocm:.3f}",
        "Time (s)": "{seconds:.3f}",
        "RANSAC right": "{right_unchecked:g}",
        "Registered": "{registered} of {pairs}",
        "Wrong": "{wrong}",
        "Ties within 5 px": "{within_5_px:.1%}",
    }
    rows = [
        [
            *(cell.format(**row) for cell in formats.values()),
            "" if row["tie_error_px"] is None else f"{row['tie_error_px']:.1f}",
        ]
        for row in tables.matching
    ]
    print_table([*formats, "Tie error (px)"], rows)
    say(f"Times leave out restyling, which took {tables.restyling_seconds:.1f} s a pair.")
    return 0


def _one_method(args: argparse.Namespace) -> int:
    from seaglass.jobs.evaluate_match import evaluate_match

    with progress_bars() as progress:
        summary = evaluate_match(
            args.folder,
            args.method,
            model=args.model,
            style=args.style,
            style_options=style_options(args),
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
