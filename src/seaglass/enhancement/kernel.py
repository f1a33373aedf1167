"""Applies a correction to every pixel, in cache-sized bands on threads."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.limits import usable_cores
from seaglass.core.pixels import WHITE
from seaglass.enhancement.correction import Correction

# A band stays near the processor's cache, and below the size at which BLAS starts threads.
_BAND_VALUES = 240_000
_PIXELS_PER_THREAD = 250_000
CV_DEPTH = {np.dtype(np.uint8): cv2.CV_8U, np.dtype(np.uint16): cv2.CV_16U}


def apply_correction(
    rgb: Array,
    correction: Correction,
    strength: float = 1.0,
    *,
    out: Array | None = None,
    threads: int | None = None,
) -> Array:
    """Restore H x W x 3 pixels of any supported type. `out` is C-contiguous, and may be `rgb`.

    The pixels do not depend on the number of threads.
    """
    height, width = rgb.shape[:2]
    result = np.empty(rgb.shape, rgb.dtype) if out is None else out
    white = np.float32(WHITE[rgb.dtype])
    matrix = correction.matrix * np.array([1, 1, 1, white], np.float32)
    fields = np.stack(
        [correction.gain * np.float32(strength), correction.offset * white * strength]
    )
    if fields.shape[1] == 1:
        fields = fields.repeat(2, axis=1)

    # Within a band all rows lie between the same two field rows, so that interpolating them
    # is one small matrix product.
    cells = fields.shape[1]
    position = cell_positions(height, cells)
    upper = np.minimum(position.astype(int), cells - 2)
    weights = np.column_stack([upper + 1 - position, position - upper]).astype(np.float32)
    most_rows = max(1, _BAND_VALUES // (3 * width))
    edges = [0, *(np.flatnonzero(np.diff(upper)) + 1).tolist(), height]
    bands = [
        (top, min(top + most_rows, end))
        for start, end in pairwise(edges)
        for top in range(start, end, most_rows)
    ]

    def run(share: list[tuple[int, int]]) -> None:
        first, last = upper[share[0][0]], upper[share[-1][0]] + 1
        gains, offsets = (
            cv2.resize(field[first : last + 1], (width, last + 1 - first)).reshape(-1, 3 * width)
            for field in fields
        )
        scratch = np.empty((2, max(end - top for top, end in share), 3 * width), np.float32)
        for top, end in share:
            rows, cell = end - top, upper[top] - first
            source, target = rgb[top:end], result[top:end].reshape(rows, -1)
            field, values = scratch[:, :rows]
            np.copyto(field.reshape(rows, -1, 3), source)
            cv2.transform(field.reshape(rows, -1, 3), matrix, values.reshape(rows, -1, 3))
            values *= np.matmul(weights[top:end], gains[cell : cell + 2], out=field)
            if strength != 1:
                np.copyto(field.reshape(rows, -1, 3), source)
                cv2.scaleAdd(field, 1 - strength, values, values)
            np.matmul(weights[top:end], offsets[cell : cell + 2], out=field)
            if rgb.dtype in CV_DEPTH:
                cv2.add(values, field, target, dtype=CV_DEPTH[rgb.dtype])
            else:
                np.add(values, field, out=target).clip(0, 1, out=target)

    count = max(1, min(threads or usable_cores(), height * width // _PIXELS_PER_THREAD, len(bands)))
    own, *others = (
        bands[i * len(bands) // count : (i + 1) * len(bands) // count] for i in range(count)
    )
    with ThreadPoolExecutor(count) as pool:
        helpers = pool.map(run, others)
        run(own)
        list(helpers)
    return result


def cell_positions(height: int, cells: int) -> Array:
    """Where each row of a picture lies among the rows of a field."""
    return ((np.arange(height) + 0.5) * cells / height - 0.5).clip(0, cells - 1)
