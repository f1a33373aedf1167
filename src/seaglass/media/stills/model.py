"""A photo in memory: pixels exactly as stored, and what must travel with them."""

import struct
from contextlib import suppress
from dataclasses import dataclass, field

import cv2
import numpy as np
from PIL import ExifTags, Image

from seaglass.core.arrays import Array
from seaglass.core.limits import MAX_PHOTO_PIXELS
from seaglass.media.stills.metadata import Metadata

# Pillow's own limit, which is one for the whole process, would refuse a 200-megapixel phone photo.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PHOTO_PIXELS)


class Unsupported(ValueError):
    """The file is sound, but cannot be handled without losing something."""


@dataclass(frozen=True)
class Photo:
    """Pixels are never turned: the EXIF orientation stays beside them, and so counts once."""

    pixels: Array  # H x W x 1 (grey) or 3 (RGB); uint8, uint16 or float32
    alpha: Array | None = None  # H x W, of the same type, not premultiplied
    metadata: Metadata = field(default_factory=Metadata)
    # The source's chroma resolution where it was lossy. Storing more would only cost time.
    subsampling: str | None = None

    @classmethod
    def from_channels(
        cls, channels: Array, metadata: Metadata, subsampling: str | None = None
    ) -> "Photo":
        """From H x W, or H x W x 1 to 4, where an even count ends in alpha."""
        channels = np.atleast_3d(channels)
        if channels.shape[2] % 2:
            return cls(np.ascontiguousarray(channels), None, metadata, subsampling)
        return cls(channels[..., :-1].copy(), channels[..., -1].copy(), metadata, subsampling)

    def upright(self, values: Array) -> Array:
        """Anything laid out like the pixels, turned and mirrored as a viewer shows them."""
        exif = Image.Exif()
        with suppress(SyntaxError, struct.error):  # viewers ignore damaged tags too
            exif.load(self.metadata.exif or b"")
        orientation = exif.get(ExifTags.Base.Orientation)
        if orientation in (5, 6, 7, 8):
            values = values.swapaxes(0, 1)
        rows, columns = (-1 if orientation in k else 1 for k in ((3, 4, 7, 8), (2, 3, 6, 7)))
        return values[::rows, ::columns]

    def channels(self) -> Array:
        return self.pixels if self.alpha is None else np.dstack([self.pixels, self.alpha])


def check_size(width: int, height: int) -> None:
    """Call with the header's claim, before anything is allocated."""
    if width * height > MAX_PHOTO_PIXELS:
        raise Unsupported(
            f"is {width:,} x {height:,} pixels; the limit is {MAX_PHOTO_PIXELS // 10**6} megapixels"
        )


def as_rgb(channels: Array) -> Array:
    """Grey, with or without alpha, as RGB or RGBA."""
    if channels.shape[2] > 2:
        return channels
    return np.dstack([cv2.cvtColor(channels[..., 0], cv2.COLOR_GRAY2RGB), channels[..., 1:]])
