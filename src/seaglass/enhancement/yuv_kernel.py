"""Applies a correction to 4:2:0 video without making an RGB frame.

Colour is corrected at the size of the chroma planes, a quarter of the work. Luma keeps its finest
detail, scaled by the correction's mean contrast, and takes the rest from the corrected colours.
"""

from functools import lru_cache

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.enhancement.correction import Correction
from seaglass.enhancement.kernel import CV_DEPTH, cell_positions
from seaglass.enhancement.yuv import Planes, YuvFormat

# A band stays near the processor's cache, and below the sizes at which BLAS and OpenCV start
# threads, which would take more from the encoder than they give.
_BAND_SAMPLES = 20_000
_LEAST_CONTRAST = 0.05


def correct_planes(
    planes: Planes, yuv: YuvFormat, correction: Correction, strength: float = 1.0
) -> None:
    """Restore the planes in place."""
    job = _Job(planes, yuv, correction, strength)
    # Luma follows one band behind, since it needs the colours of the rows on both sides.
    for top in job.bands:
        job.correct_colour(top)
        if top:
            job.correct_luma(top - job.rows)
    job.correct_luma(top)


class _Job:
    """One frame. Rows are counted in the chroma planes."""

    def __init__(
        self, planes: Planes, yuv: YuvFormat, correction: Correction, strength: float
    ) -> None:
        self._planes, self._from_rgb = planes, yuv.from_rgb.tolist()
        height, width = planes[1].shape
        to_rgb = yuv.to_rgb.astype(np.float32)
        mixing = correction.matrix[:, :3] @ to_rgb
        self._mixing = mixing[:, :3].copy()
        self._unchanged = None if strength == 1 else (1 - strength) * to_rgb[:, :3]

        # Every constant term goes into the offsets.
        coarse = np.empty((2, 3, *correction.gain.shape[:2]), np.float32)
        gain = np.multiply(correction.gain.transpose(2, 0, 1), strength, out=coarse[0])
        coarse[1] = (strength * correction.offset).transpose(2, 0, 1)
        coarse[1] += gain * (mixing[:, 3:] + correction.matrix[:, 3:])[..., None]
        coarse[1] += (1 - strength) * to_rgb[:, 3:, None]
        cells = gain.shape[1]
        self._gain, self._offset = wide = np.empty((2, 3, cells, width), np.float32)
        for index in np.ndindex(2, 3):
            cv2.resize(coarse[index], (width, cells), wide[index])

        weights = self._from_rgb[0][:3]
        contrast = float(gain.mean((1, 2)) * mixing[:, 0] @ weights) + 1 - strength
        self._contrast = max(contrast, _LEAST_CONTRAST)
        self._largest = 2**yuv.bits - 1
        self._depth = CV_DEPTH[planes[0].dtype]
        self.rows = max(1, _BAND_SAMPLES // width)
        self.bands = _row_weights(height, cells, self.rows)
        self._scratch = np.empty(max(9 * self.rows, 4 * self.rows + 8) * width, np.float32)
        self._rest = np.empty((height, width), np.float32)  # what luma lacks, over the contrast

    def correct_colour(self, top: int) -> None:
        rows = slice(top, top + self.rows)
        luma, cb, cr = self._planes[0], self._planes[1][rows], self._planes[2][rows]
        flat = self._scratch[: 9 * cb.size].reshape(3, 3, -1)
        stored, rgb, field = flat.reshape(3, 3, *cb.shape)
        stored[0] = cv2.resize(luma[2 * top : 2 * rows.stop], cb.shape[::-1])
        stored[1], stored[2] = cb, cr

        shares, nearby = self.bands[top]
        np.matmul(self._mixing, flat[0], out=flat[1])
        rgb *= np.matmul(shares, self._gain[:, nearby], out=field)
        rgb += np.matmul(shares, self._offset[:, nearby], out=field)
        if self._unchanged is not None:
            flat[1] += np.matmul(self._unchanged, flat[0], out=flat[2])
        cv2.threshold(flat[1], 0, 0, cv2.THRESH_TOZERO, flat[1])
        cv2.threshold(flat[1], 1, 0, cv2.THRESH_TRUNC, flat[1])

        (*weights, black), to_cb, to_cr = self._from_rgb
        span, y = sum(weights), field[0]
        cv2.addWeighted(rgb[0], weights[0], rgb[1], weights[1], 0, y)
        cv2.scaleAdd(rgb[2], weights[2], y, y)
        for plane, row, channel in ((cb, to_cb, 2), (cr, to_cr, 0)):
            scale = row[channel] / (span - weights[channel])
            # The thousandth keeps full-range blue and red from rounding past the largest number.
            cv2.addWeighted(
                rgb[channel], span * scale, y, -scale, row[3] - 1e-3, plane, self._depth
            )
        cv2.addWeighted(
            y, 1 / self._contrast, stored[0], -1, black / self._contrast, self._rest[rows]
        )

    def correct_luma(self, top: int) -> None:
        band, first = self._planes[0][2 * top : 2 * (top + self.rows)], max(top - 1, 0)
        rest = self._rest[first : top + self.rows + 1]
        enlarged = cv2.pyrUp(rest, self._scratch[: 4 * rest.size].reshape(2 * len(rest), -1))
        values = enlarged[2 * (top - first) :][: len(band)]
        cv2.accumulate(band, values)
        if self._depth == cv2.CV_8U:  # a quicker way to the same
            cv2.threshold(values, 0, 0, cv2.THRESH_TOZERO, values)
            cv2.convertScaleAbs(values, band, self._contrast)
        else:
            cv2.addWeighted(values, self._contrast, values, 0, 0, band, self._depth)
            cv2.threshold(band, self._largest, 0, cv2.THRESH_TRUNC, band)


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
