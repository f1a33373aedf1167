"""seaglass enhance"""

import argparse
import signal
from collections import Counter
from dataclasses import asdict

from seaglass.cli.console import add_overwrite, print_json, progress_bars, say
from seaglass.cli.method_options import add_method_options, method_options
from seaglass.cli.video import add_video_options, on_ending, run_live, video_options
from seaglass.core.errors import UsageError
from seaglass.jobs.enhance import Outcome, enhance_files
from seaglass.media.photo import FORMATS, RAW
from seaglass.media.video.formats import is_live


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
    add_overwrite(parser)
    add_video_options(parser)


def run(args: argparse.Namespace) -> int:
    if any(map(is_live, [*args.inputs, args.output])):
        return run_live(args)
    if args.duration is not None:
        raise UsageError("--duration is for live feeds.")

    def tell(outcome: Outcome) -> None:
        if outcome.message:
            say(outcome.message)
        for note in outcome.notes:
            say(note)

    with on_ending(signal.default_int_handler), progress_bars() as progress:
        outcomes = enhance_files(
            args.inputs,
            args.output,
            method_options(args),
            photo_format=args.format,
            video=video_options(args),
            video_format=args.video_format,
            overwrite=args.overwrite,
            progress=progress,
            on_outcome=tell,
        )
    counts = Counter(outcome.status for outcome in outcomes)
    if args.json:
        print_json({"files": [asdict(outcome) for outcome in outcomes]})
    if len(outcomes) > 1:
        others = [f", {counts[kind]:,} {kind}" for kind in ("failed", "ignored") if counts[kind]]
        say(f"{counts['done']:,} restored into {args.output}{''.join(others)}.")
    elif counts["done"]:
        say(f"Wrote {outcomes[0].target}.")
    return 1 if counts["failed"] else 0
