"""The options of `seaglass enhance` for video, and its run on a live feed."""

import argparse
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from threading import Event
from types import FrameType

from seaglass.cli.console import print_json, progress_bars, say
from seaglass.core.errors import UsageError
from seaglass.enhancement.enhancer import EnhanceOptions
from seaglass.media.video.formats import CODECS, QUALITIES, RECONNECT_S, VideoOptions

_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def add_video_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("video")
    group.add_argument("--codec", choices=CODECS, help="(default: h264, and hevc for 10 bits)")
    group.add_argument(
        "--quality", choices=QUALITIES, default=VideoOptions.quality, help="(default: %(default)s)"
    )
    group.add_argument(
        "--video-format",
        choices=["mp4", "mov", "mkv", "ts"],
        help="of the videos in an output folder (default: each keeps its own, or becomes mp4)",
    )
    group.add_argument("--compare", action="store_true", help="show before and after side by side")
    group.add_argument(
        "--lut",
        action="store_true",
        help="also write the global correction to OUT.cube; -o NAME.cube writes only that",
    )
    group.add_argument(
        "--duration", type=float, metavar="SECONDS", help="of a live feed (default: until Ctrl-C)"
    )
    group.add_argument(
        "--reconnect",
        type=float,
        default=RECONNECT_S,
        metavar="SECONDS",
        help="how long to wait for a live feed that breaks off (default: %(default)g)",
    )


def video_options(args: argparse.Namespace) -> VideoOptions:
    return VideoOptions(args.codec, args.quality, args.compare, args.lut)


@contextmanager
def on_ending(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    """Treat Ctrl-C, a plain kill and a closed terminal alike, unless they are being ignored."""
    heeded = [n for n in (signal.SIGINT, *_ENDINGS) if signal.getsignal(n) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in heeded}
    try:
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)


def run_live(args: argparse.Namespace, options: EnhanceOptions) -> int:
    if len(args.inputs) > 1:
        raise UsageError("a live job takes one input.")
    from seaglass.jobs.enhance_live import enhance_live

    stop = Event()

    def finish(number: int, frame: FrameType | None) -> None:
        if stop.is_set():
            raise KeyboardInterrupt
        stop.set()

    with on_ending(finish), progress_bars() as progress:
        report = enhance_live(
            args.inputs[0],
            args.output,
            options,
            video_options(args),
            duration_s=args.duration,
            reconnect_s=args.reconnect,
            stop=stop,
            overwrite=args.overwrite,
            progress=progress,
            on_note=say,
        )
    if args.json:
        print_json(asdict(report))
    dropped = f"; {report.dropped:,} dropped to keep up" if report.dropped else ""
    say(f"Wrote {report.frames:,} frames to {', '.join(report.outputs)}{dropped}.")
    return 0
