"""seaglass evaluate enhance"""

import argparse
from dataclasses import asdict

from seaglass.cli.console import add_overwrite, print_json, print_table, progress_bars
from seaglass.cli.method_options import add_method_options, method_options
from seaglass.jobs.evaluate_enhance import PROTOCOL_PX, evaluate_enhance


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", help="a folder with raw/ and reference/, or just of photos"
    )
    add_method_options(parser, several=True)
    parser.add_argument(
        "--results",
        action="append",
        default=[],
        metavar="DIR",
        help="another tool's output, under the raw photos' names; may be repeated",
    )
    parser.add_argument(
        "--size",
        type=size,
        default=PROTOCOL_PX,
        metavar="PX",
        help='resize to this square before restoring, or "stored" (default: %(default)s)',
    )
    parser.add_argument("--lpips", action="store_true", help="add LPIPS (needs the train extra)")
    parser.add_argument(
        "--lpips-backbone",
        metavar="WEIGHTS",
        help="VGG16 (the default) or AlexNet; file or hub name",
    )
    parser.add_argument(
        "--references-as-input",
        action="store_true",
        help="measure how much photos that are already good get changed",
    )
    parser.add_argument("--per-image", action="store_true", help="print each photo's scores too")
    parser.add_argument("--csv", metavar="FILE", help="write every score as a table")
    parser.add_argument("--sheet", metavar="PICTURE", help="write a contact sheet")
    add_overwrite(parser)


def size(text: str) -> int | None:
    return None if text == "stored" else int(text)


def run(args: argparse.Namespace) -> int:
    names = args.method or ([] if args.results and not args.model else ["fast"])
    with progress_bars() as progress:
        evaluation = evaluate_enhance(
            args.data,
            [method_options(args, name) for name in names],
            results=args.results,
            size_px=args.size,
            lpips=args.lpips_backbone or args.lpips,
            references_as_input=args.references_as_input,
            csv=args.csv,
            sheet=args.sheet,
            overwrite=args.overwrite,
            progress=progress,
        )
    if args.json:
        print_json(asdict(evaluation))
        return 0
    parts = list(evaluation.photos.items()) if args.per_image else []
    parts.append((f"mean of {len(evaluation.photos):,}", evaluation.overall))
    print_table(
        ["photo", "method", *evaluation.overall["raw"]],
        [
            [
                name,
                label,
                *(f"{v:.2f}" if k == "psnr_db" else f"{v:.4f}" for k, v in scores.items()),
            ]
            for name, part in parts
            for label, scores in part.items()
        ],
    )
    return 0
