"""Previews of video. Frames are decoded here, so it does not matter what the browser can play."""

from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from av import VideoFrame

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.core.pixels import convert_depth
from seaglass.enhancement.enhancer import Enhancer
from seaglass.enhancement.kernel import apply_correction
from seaglass.enhancement.video import VideoEnhancer
from seaglass.enhancement.video_hdr import VideoSpace, is_like_srgb
from seaglass.jobs.enhance_video import yuv_format
from seaglass.media.video.frames import Layout, display_matrix, planes_of
from seaglass.media.video.reader import VideoReader
from seaglass.web.outgoing import as_jpeg, reduced
from seaglass.web.photos.previews import PREVIEW_PIXELS, AtStrength, Preview

_MOST_FRAMES = 600  # decoded on the way from a keyframe
_HDR_PIXELS = 960 * 540  # its conversion for the screen is slow


class FramePreview(Preview):
    """The frame at `at_s`, corrected as if the video began there."""

    def __init__(self, path: Path, at_s: float) -> None:
        super().__init__()
        with VideoReader(path) as reader:
            seconds = (reader.container.duration or 0) / av.time_base
            stretch = float(reader.video.sample_aspect_ratio or 1)
        frame = _frame_at(path, min(at_s, seconds))
        layout, self._turn = Layout(frame), display_matrix(frame)
        self._planes = planes_of(layout.conform(frame))
        self._yuv = yuv = yuv_format(layout)
        height, width = self._upright(self._planes[0]).shape
        self.facts = {"width": width, "height": height, "seconds": seconds}

        shape = np.array([layout.width * min(max(stretch, 0.25), 4), layout.height])
        most_pixels = PREVIEW_PIXELS if is_like_srgb(yuv) else _HDR_PIXELS
        size = np.ceil(shape * min(1, (most_pixels / shape.prod()) ** 0.5)).astype(int).tolist()
        rgb = yuv.rgb([_resized(plane, *size) for plane in self._planes])
        self._space = None if is_like_srgb(yuv) else VideoSpace(yuv, rgb)
        self.before = convert_depth(rgb, np.uint8)

    def _look(self, enhancer: Enhancer) -> AtStrength:
        correction = VideoEnhancer(enhancer).follow(self._planes, self._yuv)
        return partial(apply_correction, self.before, correction)

    def _encode(self, rgb: Array, most_pixels: float = np.inf) -> bytes:
        rgb = reduced(rgb, most_pixels)
        return as_jpeg(self._upright(self._space.to_srgb(rgb) if self._space else rgb))

    def _upright(self, pixels: Array) -> Array:
        """The display matrix sends (x, y) to (a x + c y, b x + d y)."""
        a, b, _, c, d, *_ = self._turn or (1, 0, 0, 0, 1)
        if abs(b) > abs(a):
            pixels, a, d = pixels.swapaxes(0, 1), c, b
        return pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]


def _resized(plane: Array, width: int, height: int) -> Array:
    how = cv2.INTER_AREA if width < plane.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(plane, (width, height), interpolation=how)


def _frame_at(path: Path, at_s: float) -> VideoFrame:
    # In a format with no index, a seek may land past the last keyframe.
    for seek_s in (at_s, at_s - 10):
        if seek_s > 0:
            with suppress(av.FFmpegError, FileError):
                return _decode_up_to(path, seek_s, at_s)
    return _decode_up_to(path, 0, at_s)


def _decode_up_to(path: Path, seek_s: float, at_s: float) -> VideoFrame:
    with VideoReader(path) as reader:
        if seek_s:
            reader.container.seek(int((reader.start_s + seek_s) * av.time_base))
        for frame in islice(reader.frames(), _MOST_FRAMES):
            if not at_s or (frame.time or 0) >= reader.start_s + at_s - 0.5 / reader.rate:
                break
        return frame
