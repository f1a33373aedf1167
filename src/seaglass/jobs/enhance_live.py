"""Restores a camera or stream as it comes, into a recording or another stream."""

from contextlib import ExitStack
from pathlib import Path
from threading import Event

from av import VideoFrame

from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import StrPath, check_output
from seaglass.core.progress import Progress, silent
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.enhancement.video import VideoEnhancer
from seaglass.jobs.enhance_video import OnFrame, VideoReport, named, restore_frame
from seaglass.media.video import formats
from seaglass.media.video.feed import Feed
from seaglass.media.video.timeline import seconds_of
from seaglass.media.video.writer import Destination, VideoWriter


def enhance_live(
    source: StrPath,
    target: StrPath,
    options: EnhanceOptions | None = None,
    video: formats.VideoOptions | None = None,
    *,
    duration_s: float | None = None,
    stop: Event | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    on_frame: OnFrame = lambda frame: None,
) -> VideoReport:
    """Run until the source ends or falls silent, `duration_s` is written, or `stop` is set.

    `source` is an address, camera:N, or a file, which is played at its own speed. `target` is an
    address or a file. A file is written in place, and can be played however the job ends.
    """
    video = video or formats.VideoOptions()
    if video.lut:
        raise UsageError("a look-up table is made from a file, not from a live feed.")
    if duration_s is not None and not duration_s > 0:
        raise UsageError(f"the duration must be above 0 seconds, not {duration_s}.")
    destination = _destination(source, target, overwrite)
    enhancer = Enhancer(options or EnhanceOptions())

    count, writer = 0, None
    with Feed(source, stop or Event()) as feed, ExitStack() as stack:
        reader = feed.reader
        steady = VideoEnhancer(enhancer, fps=float(reader.rate), live=True)
        for item in feed:
            if not isinstance(item, VideoFrame):
                if writer:
                    writer.write_packet(item)
                continue
            if writer is None:
                writer = VideoWriter(destination, reader, item, video, enhancer.record)
                stack.enter_context(writer)
                start_s = seconds_of(item)
            if duration_s and seconds_of(item) - start_s >= duration_s:
                break
            on_frame(restore_frame(item, writer, steady))
            count += 1
            progress("live, frames", count, None)
    if writer is None:
        raise feed.error or FileError(reader.name, "gave no frame that can be decoded.")
    notes = [*writer.notes, *reader.damage.notes(), *([feed.error.cause] if feed.error else [])]
    return VideoReport(count, named(reader, notes), feed.dropped)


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
