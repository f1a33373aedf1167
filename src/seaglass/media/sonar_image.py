"""Sonar pictures, grey or in a colour palette, as echo strength."""

import contextlib
from functools import cache
from typing import Any, cast

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError
from seaglass.core.pixels import LUMA
from seaglass.media.stills.model import Photo

# Copper, bronze and most other palettes brighten steadily. These do not, and have to be undone.
_RAINBOWS = cv2.COLORMAP_JET, cv2.COLORMAP_TURBO
# JPEG blurs colours far off their palette, so a rainbow must also fit better than these.
_STEADY = (
    cv2.COLORMAP_HOT,
    cv2.COLORMAP_INFERNO,
    cv2.COLORMAP_VIRIDIS,
    cv2.COLORMAP_OCEAN,
    cv2.COLORMAP_PARULA,
)
_LUMA = np.array([LUMA], np.float32)
_GDAL_NODATA = 42113


def photo_strength(photo: Photo) -> Array:
    """As `echo_strength`, and a GeoTIFF's no-data value is missing too."""
    strength = echo_strength(photo.channels())
    tags = cast(dict[int, tuple[int, Any]], photo.metadata.native.get("tiff", {}))
    with contextlib.suppress(KeyError, ValueError, TypeError), np.errstate(over="ignore"):
        missing = (photo.pixels == np.float32(tags[_GDAL_NODATA][1])).all(axis=2)
        return np.where(missing, np.float32(np.nan), strength)
    return strength


def echo_strength(pixels: Array) -> Array:
    """H x W from H x W, or from H x W x 1 to 4 (grey or RGB, then alpha). Transparent is NaN."""
    planes = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or not 1 <= planes <= 4 or pixels.dtype.kind not in "buif":
        raise UsageError(
            "an image must be an array of numbers, H x W or H x W x 1 to 4, "
            f"not {pixels.dtype} {pixels.shape}."
        )
    if pixels.ndim == 2:
        return pixels
    strength = _from_colour(pixels[..., :3]) if planes > 2 and pixels.size else pixels[..., 0]
    return strength if planes % 2 else np.where(pixels[..., -1] > 0, strength, np.float32(np.nan))


def _from_colour(rgb: Array) -> Array:
    every = int(np.sqrt(rgb.size / 3000)) + 1
    sample = np.nan_to_num(rgb[::every, ::every].reshape(-1, 3).astype(np.float32))
    white = 1 if sample.max() <= 1 else 255 if sample.max() <= 255 else 65535
    # Greys are padding and labels; they say nothing of the palette.
    coloured = sample[np.ptp(sample, axis=1) > 0.05 * white] * np.float32(255 / white)
    if 10 * len(coloured) > len(sample):
        off = {name: _nearest(coloured, name)[0].mean() for name in (*_RAINBOWS, *_STEADY)}
        palette = min(off, key=off.__getitem__)
        # Plain blue is also where a rainbow starts, so there has to be some green.
        if palette in _RAINBOWS and off[palette] < 50 and np.percentile(coloured[:, 1], 99) > 64:
            levels = _cube_levels(palette)
            return np.vstack([levels[_cube_index(rows, white)] for rows in _bands(rgb)])
    return np.vstack([cv2.transform(rows.astype(np.float32), _LUMA) for rows in _bands(rgb)])


def _bands(rgb: Array) -> list[Array]:
    return np.array_split(rgb, len(rgb) // 256 + 1)


def _cube_index(rgb: Array, white: float) -> Array:
    cells = np.clip(np.nan_to_num(rgb * np.float32(32 / white)), 0, 31).astype(np.int32)
    return cells[..., 0] << 10 | cells[..., 1] << 5 | cells[..., 2]


@cache
def _cube_levels(palette: int) -> Array:
    """The palette's nearest level to each cell of a 32 x 32 x 32 colour cube."""
    cells = np.indices((32, 32, 32), np.float32).reshape(3, -1).T * 8 + 4
    return _nearest(cells, palette)[1].ravel().astype(np.uint8)


def _nearest(colours: Array, palette: int) -> tuple[Array, Array]:
    """The distance from each float32 colour (0 to 255) to the palette, and the level there."""
    rgb = cv2.applyColorMap(np.arange(256, dtype=np.uint8), palette).reshape(-1, 3)[:, ::-1]
    return cv2.batchDistance(colours, rgb.astype(np.float32), cv2.CV_32F, K=1)
