"""Restores one video file."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from av import VideoFrame

from seaglass.core.arrays import Array
from seaglass.core.files import StrPath, check_output, whole_file
from seaglass.core.progress import Progress, silent
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.enhancement.lut import cube_text
from seaglass.enhancement.video import VideoEnhancer
from seaglass.enhancement.yuv import YuvFormat
from seaglass.media.video.formats import LUT_SUFFIX, VideoOptions, container_of
from seaglass.media.video.frames import Layout, planes_of
from seaglass.media.video.reader import Items, VideoReader
from seaglass.media.video.writer import Destination, VideoWriter

# Called with each frame once it is written. Its `to_ndarray(format="rgb24")` gives a preview.
OnFrame = Callable[[VideoFrame], object]
# A format works out its matrices once.
_shared_format = cache(YuvFormat)


@dataclass(frozen=True)
class VideoReport:
    frames: int
    notes: tuple[str, ...]  # damage, and whatever could not be kept; each names the input


def enhance_video(
    source: StrPath,
    target: StrPath,
    options: EnhanceOptions | Enhancer | None = None,
    video: VideoOptions | None = None,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
    on_frame: OnFrame = lambda frame: None,
) -> VideoReport:
    """Restore a video, keeping its timing, sound, other tracks and tags.

    A `target` that ends in .cube gets only the look-up table, and no video is encoded.
    """
    source, target, video = Path(source), Path(target), video or VideoOptions()
    enhancer = options if isinstance(options, Enhancer) else Enhancer(options or EnhanceOptions())
    only_lut = target.suffix.lower() == LUT_SUFFIX
    container = None if only_lut else container_of(target)
    lut = target if only_lut else target.with_name(target.name + LUT_SUFFIX)
    for path in [target, lut] if video.lut else [target]:
        check_output(path, overwrite=overwrite, inputs=[source])

    with ExitStack() as stack:
        reader = stack.enter_context(VideoReader(source))
        first, items = reader.peek()
        steady = VideoEnhancer(enhancer, fps=float(reader.rate))
        if only_lut or video.lut:
            partial_lut = stack.enter_context(whole_file(lut, overwrite=overwrite))
        notes = []
        if container:
            partial = stack.enter_context(whole_file(target, overwrite=overwrite))
            destination = Destination(target, partial, container)
            writer = VideoWriter(destination, reader, first, video, enhancer.record)
            notes = stack.enter_context(writer).notes
            matrices = _restored(items, writer, steady, on_frame)
        else:
            matrices = _watched(items, Layout(first), steady)

        stage, expected = f"{source.name}, frames", reader.expected_frames
        count, total = 0, np.zeros((3, 4))
        progress(stage, 0, expected)
        for count, matrix in enumerate(matrices, 1):
            total += matrix
            progress(stage, count, expected and max(expected, count + 1))
        progress(stage, count, count)
        if only_lut or video.lut:
            partial_lut.write_text(cube_text(total / count, enhancer.options.strength))
    notes = [*notes, *reader.damage.notes()]
    return VideoReport(count, tuple(f"{reader.name}: {note}" for note in notes))


def restore_frame(frame: VideoFrame, writer: VideoWriter, steady: VideoEnhancer) -> VideoFrame:
    layout, time_s = writer.layout, frame.time
    yuv = yuv_format(layout)
    return writer.write_frame(
        frame, lambda planes: steady.correct(planes, yuv, time_s, layout.interlaced)
    )


def _restored(
    items: Items, writer: VideoWriter, steady: VideoEnhancer, on_frame: OnFrame
) -> Iterator[Array]:
    """Write the whole video, giving each frame's colour matrix."""
    for item in items:
        if isinstance(item, VideoFrame):
            on_frame(restore_frame(item, writer, steady))
            assert steady.correction
            yield steady.correction.matrix
        else:
            writer.write_packet(item)


def _watched(items: Items, layout: Layout, steady: VideoEnhancer) -> Iterator[Array]:
    yuv = yuv_format(layout)
    for frame in (item for item in items if isinstance(item, VideoFrame)):
        yield steady.follow(planes_of(layout.conform(frame)), yuv, frame.time).matrix


def yuv_format(layout: Layout) -> YuvFormat:
    return _shared_format(
        layout.bits, layout.full_range, layout.matrix, layout.transfer, layout.primaries
    )
