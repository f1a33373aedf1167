"""Restores a camera or stream as it comes, into a recording or another stream."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import count, repeat
from pathlib import Path
from threading import Event

from av import VideoFrame

from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import StrPath, check_output
from seaglass.core.progress import Progress, silent
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.enhancement.video import VideoEnhancer
from seaglass.jobs.enhance_video import OnFrame, restore_frame
from seaglass.media.video import formats
from seaglass.media.video.feed import Feed
from seaglass.media.video.timeline import seconds_of
from seaglass.media.video.writer import Destination, VideoWriter

_RETRY_S = 0.5


@dataclass(frozen=True)
class LiveReport:
    frames: int
    dropped: int  # frames that gave way to newer ones
    outputs: tuple[str, ...]  # a recording goes on in a new file each time that the feed returns
    notes: tuple[str, ...]  # damage, breaks, and whatever could not be kept; each names the input


def enhance_live(
    source: StrPath,
    target: StrPath,
    options: EnhanceOptions | None = None,
    video: formats.VideoOptions | None = None,
    *,
    duration_s: float | None = None,
    reconnect_s: float = formats.RECONNECT_S,
    stop: Event | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    on_frame: OnFrame = lambda frame: None,
    on_note: Callable[[str], object] = lambda note: None,
) -> LiveReport:
    """Run until `duration_s` is written, `stop` is set, or the feed stays away for `reconnect_s`.

    `source` is an address, camera:N, or a file, which is played once at its own speed. `target` is
    an address or a file. A file is written in place, and can be played however the job ends.
    """
    video, stop = video or formats.VideoOptions(), stop or Event()
    if video.lut:
        raise UsageError("a look-up table is made from a file, not from a live feed.")
    if duration_s is not None and not duration_s > 0:
        raise UsageError(f"the duration must be above 0 seconds, not {duration_s}.")
    if not reconnect_s >= 0:
        raise UsageError(f"the wait to reconnect must be 0 seconds or more, not {reconnect_s}.")
    destinations = _parts(_destination(source, target, overwrite))
    enhancer = Enhancer(options or EnhanceOptions())
    name, outputs, notes = formats.without_secrets(source), list[str](), list[str]()
    frames, dropped, left_s = 0, 0, duration_s or math.inf

    def tell(*news: str) -> None:
        for note in news:
            notes.append(f"{name}: {note}")
            on_note(notes[-1])

    def relay(feed: Feed) -> bool:
        """Whether the feed gave any frame."""
        nonlocal frames, dropped, left_s
        steady, writer = VideoEnhancer(enhancer, fps=float(feed.reader.rate), live=True), None
        with feed, ExitStack() as stack:
            for item in feed:
                if not isinstance(item, VideoFrame):
                    if writer:
                        writer.write_packet(item)
                    continue
                if writer is None:
                    destination, end_s = next(destinations), seconds_of(item) + left_s
                    writer = VideoWriter(destination, feed.reader, item, video, enhancer.record)
                    stack.enter_context(writer)
                    output = formats.without_secrets(destination.name)
                    tell(*([f"is back, and goes on in {output}."] if outputs else writer.notes))
                    outputs.extend({output}.difference(outputs))
                if (left_s := end_s - seconds_of(item)) <= 0:
                    break
                on_frame(restore_frame(item, writer, steady))
                frames += 1
                progress("live, frames", frames, None)
        dropped += feed.dropped
        if writer:
            tell(*feed.reader.damage.notes())
        return writer is not None

    feed = Feed(source, stop)
    if not relay(feed):
        raise feed.error or FileError(name, "gave no frame that can be decoded.")
    while not feed.is_recorded and left_s > 0 and not stop.is_set():
        waiting = f" Waiting up to {reconnect_s:g} seconds for it." if reconnect_s else ""
        tell((feed.error.cause if feed.error else "has ended.") + waiting)
        for feed in _attempts(source, stop, reconnect_s):
            if relay(feed):
                break
        else:
            break
    return LiveReport(frames, dropped, tuple(outputs), tuple(notes))


def _attempts(source: StrPath, stop: Event, seconds: float) -> Iterator[Feed]:
    deadline_s = time.monotonic() + seconds
    while time.monotonic() < deadline_s and not stop.wait(_RETRY_S):
        with suppress(FileError):
            yield Feed(source, stop)


def _parts(first: Destination) -> Iterator[Destination]:
    """dive.mp4, then dive-2.mp4 and so on, passing over names that are taken."""
    yield first
    if not isinstance(first.place, Path):
        yield from repeat(first)
        return
    for number in count(2):
        path = first.place.with_stem(f"{first.place.stem}-{number}")
        if not os.path.lexists(path):
            yield replace(first, name=path, place=path)


def _destination(source: StrPath, target: StrPath, overwrite: bool) -> Destination:
    if not formats.is_live(target):
        path = Path(target)
        container = formats.container_of(path)
        check_output(path, overwrite=overwrite, inputs=[Path(source)])
        path.parent.mkdir(parents=True, exist_ok=True)
        return Destination(path, path, container, live=True)
    scheme = formats.scheme_of(target)
    if scheme not in formats.STREAMS:
        known = ", ".join(f"{name}://" for name in formats.STREAMS)
        raise UsageError(f"{formats.without_secrets(target)}: a stream can be sent to {known}.")
    return Destination(target, target, formats.STREAMS[scheme], live=True)
