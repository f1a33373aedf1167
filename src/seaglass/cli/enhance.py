"""seaglass enhance"""

import argparse
import signal
from dataclasses import asdict

from seaglass.cli.console import add_overwrite, print_json, progress_bars, say
from seaglass.cli.method_options import add_method_options, method_options
from seaglass.cli.set_options import add_set_options, set_options, with_saved_correction
from seaglass.cli.video import add_video_options, on_ending, run_live, video_options
from seaglass.cli.worker_options import add_worker_options, quieten_dask
from seaglass.core.errors import UsageError
from seaglass.jobs.enhance import enhance_files
from seaglass.jobs.enhance_task import Outcome, Status
from seaglass.media.photo import FORMATS, RAW
from seaglass.media.video.formats import is_live

_OTHERS: dict[Status, str] = {"kept": "done already", "failed": "failed", "ignored": "ignored"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="photos, videos or folders; or one live feed: camera:0, rtsp://... or udp://...",
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="OUT",
        help="a file for one input file, else a folder that mirrors the inputs; or a stream",
    )
    add_method_options(parser)
    parser.add_argument(
        "--format",
        choices=[kind.suffixes[0][1:] for kind in FORMATS if kind is not RAW],
        help="of the photos in an output folder (default: each keeps its own; RAW becomes tif)",
    )
    parser.add_argument("--report", metavar="FILE.csv", help="list every input's fate")
    add_overwrite(parser)
    add_set_options(parser)
    add_worker_options(parser)
    add_video_options(parser)


def run(args: argparse.Namespace) -> int:
    options, consistent = with_saved_correction(args, method_options(args)), set_options(args)
    if any(map(is_live, [*args.inputs, args.output])):
        if consistent or args.report or args.jobs or args.scheduler:
            raise UsageError("of the options for sets, a live feed takes only --correction.")
        return run_live(args, options)
    if args.duration is not None:
        raise UsageError("--duration is for live feeds.")

    quieten_dask(args)

    def tell(outcome: Outcome) -> None:
        if outcome.message:
            say(outcome.message)
        for note in outcome.notes:
            say(note)

    with on_ending(signal.default_int_handler), progress_bars() as progress:
        report = enhance_files(
            args.inputs,
            args.output,
            options,
            consistent=consistent,
            photo_format=args.format,
            video=video_options(args),
            video_format=args.video_format,
            report=args.report,
            jobs=args.jobs,
            scheduler=args.scheduler,
            overwrite=args.overwrite,
            progress=progress,
            on_outcome=tell,
        )
    counts = report.counts
    if args.json:
        print_json({"files": [asdict(outcome) for outcome in report]})
    if counts.total() > 1:
        others = [f", {counts[kind]:,} {word}" for kind, word in _OTHERS.items() if counts[kind]]
        say(f"{counts['done']:,} restored into {args.output}{''.join(others)}.")
    elif target := next(iter(report)).target:
        say(f"Wrote {target}." if counts["done"] else f"{target} is done already.")
    return 1 if counts["failed"] else 0
