"""Brings decoded frames to the one layout that is corrected and encoded: 4:2:0, 8 or 10 bits."""

import struct
from collections.abc import Iterator

import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from seaglass.core.arrays import Array

_RGB, _BT709, _UNSPECIFIED, _BT601 = 0, 1, 2, 6  # matrices, as numbered in ITU-T H.273
_CAREFUL = Interpolation.BICUBIC | Interpolation.ACCURATE_RND
_TAGS = ("colorspace", "color_range", "color_trc", "color_primaries", "chroma_location")
_TIMES = ("pts", "duration", "time_base")


class Layout:
    """Fixed by a video's first frame. Later frames of another size or format are brought to it."""

    def __init__(self, first: VideoFrame) -> None:
        source = first.format
        self._source, self._size = source, (first.width, first.height)
        self._is_rgb = source.is_rgb or source.has_palette
        self.bits = 10 if source.components[0].bits > 8 else 8
        self.full_range = first.color_range == ColorRange.JPEG and not self._is_rgb
        self.interlaced = first.interlaced_frame
        # Players guess an untagged matrix from the size, and so must the correction.
        guess = _BT709 if self._is_rgb or first.width >= 1280 or first.height > 576 else _BT601
        self.matrix = guess if first.colorspace in (_RGB, _UNSPECIFIED) else first.colorspace
        self.transfer, self.primaries = first.color_trc, first.color_primaries
        self.width = first.width + first.width % 2
        self.height = first.height + -first.height % (4 if self.interlaced else 2)
        eight_bits = "yuvj420p" if source.name == "yuvj420p" else "yuv420p"
        self._format = "yuv420p10le" if self.bits == 10 else eight_bits
        self._reformatter = VideoReformatter()

    def notes(self) -> Iterator[str]:
        if (self.width, self.height) != self._size:
            yield (
                f"its edge is repeated to make it {self.width} x {self.height}, "
                "since players need even sizes."
            )
        if (bits := self._source.components[0].bits) > 10:
            yield f"its {bits} bits become 10."
        if self._source.chroma_height(4) > 2 and len(self._source.components) > 2:
            yield "its colour detail becomes 4:2:0, which phones play."
        if any(component.is_alpha for component in self._source.components):
            yield "its transparency is left out."

    def conform(self, frame: VideoFrame) -> VideoFrame:
        """The frame in this layout, safe to change, and with its side data where possible."""
        if frame.colorspace == _RGB and not frame.format.is_rgb:
            frame.colorspace = _UNSPECIFIED
        frame = self._reformatter.reformat(
            frame,
            *self._size,
            self._format,
            dst_colorspace=_BT709 if self._is_rgb else None,
            dst_color_range=ColorRange.JPEG if self.full_range else ColorRange.MPEG,
            interpolation=_CAREFUL,
        )
        if self._size == (self.width, self.height):
            frame.make_writable()  # the decoder may still predict other frames from it
            return frame
        padded = _blank_like(frame, self.width, self.height)
        for old, new in zip(planes_of(frame), planes_of(padded), strict=True):
            new[:] = np.pad(old, [(0, n) for n in np.subtract(new.shape, old.shape)], "edge")
        return padded


def planes_of(frame: VideoFrame) -> tuple[Array, Array, Array]:
    """Views of the Y, Cb and Cr planes of a frame from `Layout.conform`."""
    dtype = np.uint16 if frame.format.name == "yuv420p10le" else np.uint8
    luma, blue, red = (
        np.asarray(plane).view(dtype).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    )
    return luma, blue, red


def display_matrix(frame: VideoFrame) -> tuple[int, ...] | None:
    """How the frame is turned or mirrored for display, as FFmpeg's nine numbers."""
    data = frame.side_data.get("DISPLAYMATRIX")
    return None if data is None else struct.unpack_from("9i", data)


def twice(
    frame: VideoFrame, turn: tuple[int, ...] | None
) -> tuple[VideoFrame, tuple[Array, Array, Array]]:
    """A frame that shows this one twice, side by side once turned, and its right half's planes."""
    along_x, along_y = (turn[0], turn[3]) if turn else (1, 0)
    axis = int(abs(along_x) >= abs(along_y))
    right = int((along_x if axis else along_y) > 0)
    pair = _blank_like(frame, frame.width * (1 + axis), frame.height * (2 - axis))
    for old, new in zip(planes_of(frame), planes_of(pair), strict=True):
        np.concatenate([old, old], axis, out=new)
    luma, blue, red = (np.split(plane, 2, axis)[right] for plane in planes_of(pair))
    return pair, (luma, blue, red)


def _blank_like(frame: VideoFrame, width: int, height: int) -> VideoFrame:
    blank = VideoFrame(width, height, frame.format.name)
    for name in (*_TAGS, *_TIMES):
        setattr(blank, name, getattr(frame, name))
    return blank
