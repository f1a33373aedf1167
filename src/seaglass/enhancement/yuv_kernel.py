"""Applies a correction to 4:2:0 video without making an RGB frame.

Colour is corrected at the size of the chroma planes, a quarter of the work. Luma keeps its finest
detail, scaled by the correction's mean contrast, and takes the rest from the corrected colours.
"""

from functools import lru_cache

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.enhancement.correction import Correction
from seaglass.enhancement.kernel import CV_DEPTH, Band, cell_positions, share_bands
from seaglass.enhancement.yuv import Planes, YuvFormat

# A band stays near the processor's cache, and below the sizes at which BLAS and OpenCV start
# threads of their own.
_BAND_SAMPLES = 20_000


def correct_planes(
    planes: Planes, yuv: YuvFormat, correction: Correction, strength: float = 1.0, threads: int = 1
) -> None:
    """Restore the planes in place. The result does not depend on the number of threads."""
    luma, blue, red = planes
    height, width = blue.shape
    to_rgb, from_rgb = yuv.to_rgb.astype(np.float32), yuv.from_rgb.astype(np.float32)
    mixing = correction.matrix[:, :3] @ to_rgb
    gain = strength * correction.gain
    offset = gain * (mixing[:, 3] + correction.matrix[:, 3]) + strength * correction.offset
    offset += (1 - strength) * to_rgb[:, 3]
    coarse = np.dstack([gain, offset]).transpose(2, 0, 1).reshape(-1, gain.shape[1])
    fields = cv2.resize(coarse, (width, len(coarse))).reshape(2, 3, -1, width)
    contrast = float((cv2.mean(gain)[:3] * mixing[:, 0]) @ from_rgb[0, :3] + 1 - strength)

    # The scratch rows are Cr, Cb, Y, R, G, B, 1. The half makes the casts of chroma round.
    forward, unchanged = mixing[:, 2::-1].copy(), (1 - strength) * to_rgb[:, 2::-1]
    back = np.column_stack([[-contrast, 0, 0], from_rgb]).astype(np.float32)
    back[1:, -1] += 0.499
    black, white = (luma.dtype.type(round(x)) for x in (from_rgb[0, 3], from_rgb[0].sum()))
    rest = np.empty((height, width), np.float32)
    rows = max(1, _BAND_SAMPLES // width)
    weights = _row_weights(height, len(gain), rows)

    def correct_colour(share: list[Band]) -> None:
        scratch = np.empty((10, rows * width), np.float32)
        scratch[6] = 1
        for top, end in share:
            flat = scratch[:, : (end - top) * width]
            layers = flat.reshape(10, -1, width)
            rgb, field = layers[3:6], layers[7:]
            layers[0], layers[1] = red[top:end], blue[top:end]
            layers[2] = cv2.resize(
                luma[2 * top : 2 * end], (width, end - top), interpolation=cv2.INTER_AREA
            )
            shares, cells = weights[top]
            np.matmul(forward, flat[:3], out=flat[3:6])
            rgb *= np.matmul(shares, fields[0, :, cells], out=field)
            rgb += np.matmul(shares, fields[1, :, cells], out=field)
            if strength != 1:
                flat[3:6] += np.matmul(unchanged, flat[:3], out=flat[7:])
            rgb.clip(0, 1, out=rgb)
            np.matmul(back, flat[2:7], out=flat[7:])
            rest[top:end], blue[top:end], red[top:end] = field

    def correct_luma(share: list[Band]) -> None:
        scratch = np.empty((2, 2 * rows + 4, 2 * width), np.float32)
        for top, end in share:
            first, last = max(top - 1, 0), min(end + 1, height)
            enlarged = scratch[0, : 2 * (last - first)]
            cv2.resize(rest[first:last], enlarged.shape[::-1], enlarged)
            band, own = luma[2 * top : 2 * end], scratch[1, : 2 * (end - top)]
            own[:] = band
            added = enlarged[2 * (top - first) : 2 * (end - first)]
            cv2.addWeighted(own, contrast, added, 1, 0, band, CV_DEPTH[band.dtype])
            band.clip(black, white, out=band)

    bands = [(top, min(top + rows, height)) for top in weights]
    for step in (correct_colour, correct_luma):
        share_bands(step, bands, blue.size, threads)


@lru_cache(maxsize=8)
def _row_weights(height: int, cells: int, rows: int) -> dict[int, tuple[Array, slice]]:
    """By each band's first row: the weights that interpolate a field, and its rows that count."""
    positions = cell_positions(height, cells)
    bands = {}
    for top in range(0, height, rows):
        own = positions[top : top + rows]
        first, end = int(own[0]), int(np.ceil(own[-1])) + 1
        weights = np.maximum(1 - np.abs(own[:, None] - np.arange(first, end)), 0)
        bands[top] = weights.astype(np.float32), slice(first, end)
    return bands
