"""Pictures and archives, as the browser gets them."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from seaglass.core.arrays import Array
from seaglass.enhancement.thumbnail import shrink
from seaglass.media.photo import Photo
from seaglass.media.stills import jpeg
from seaglass.media.stills.metadata import Metadata

THUMBNAIL_PIXELS = 160 * 120
_LONGEST_PX = 16_000  # some graphics cards draw nothing longer
_READ_BYTES = 2**20


def reduced(pixels: Array, most_pixels: float) -> Array:
    """H x W x C with no more pixels than given, and the same array if it has few enough."""
    height, width = pixels.shape[:2]
    zoom = min((most_pixels / (width * height)) ** 0.5, _LONGEST_PX / max(width, height))
    if zoom >= 1:
        return pixels
    return np.atleast_3d(shrink(pixels, max(round(width * zoom), 1), max(round(height * zoom), 1)))


def as_jpeg(pixels: Array, icc: bytes | None = None) -> bytes:
    return b"".join(jpeg.encode(Photo(np.atleast_3d(pixels), None, Metadata(icc=icc), "420")))


def as_clear_png(grey: Array) -> bytes:
    """uint8, with 0 transparent."""
    written = io.BytesIO()
    Image.fromarray(grey).save(written, "PNG", transparency=0, compress_level=1)
    return written.getvalue()


class _Outbox(io.RawIOBase):
    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self.parts.append(data)
        return len(data)

    def take(self) -> bytes:
        parts, self.parts = self.parts, []
        return b"".join(parts)


def zipped(files: Iterable[tuple[str, Path]]) -> Iterator[bytes]:
    """A ZIP archive in pieces, so that it starts at once and takes no room on the disk."""
    outbox = _Outbox()
    with zipfile.ZipFile(outbox, "w") as archive:
        for name, path in files:
            entry = zipfile.ZipInfo.from_file(path, name)
            with path.open("rb") as source, archive.open(entry, "w") as target:
                while data := source.read(_READ_BYTES):
                    target.write(data)
                    yield outbox.take()
    yield outbox.take()
