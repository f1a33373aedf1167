"""Pings as rows of an image, with the sonar's gain taken out."""

import numpy as np
from scipy.sparse import csr_array

from seaglass.core.arrays import Array
from seaglass.sonar.gain import Gain
from seaglass.sonar.swath import SIDES, Swath


def swath_rows(
    swath: Swath,
    starts: Array,
    cell_m: float,
    columns: int,
    altitude_m: Array,
    gain: Gain,
    *,
    slant: bool = False,
) -> Array:
    """Normalised amplitude, float32 (rows, 2 * columns), from far port to far starboard.

    Row i is the mean of the pings from starts[i] up to starts[i + 1]. Columns are `cell_m` of
    ground range, or of slant range with the water column left in.
    """
    range_m = (np.arange(columns) + 0.5) * cell_m
    rows = np.arange(len(starts) - 1)
    middle = (starts[:-1] + starts[1:] - 1) // 2
    altitude, reach = altitude_m[middle], swath.reach_m[middle]
    ground_m = range_m
    if slant and not swath.ground_range:
        # The water column takes the gain of the bright seabed beyond nadir, and so stays dark.
        height = altitude[:, None]
        ground_m = np.sqrt(np.maximum(range_m**2 - height**2, (0.7 * height) ** 2))
    halves = []
    for index, side in enumerate(SIDES):
        total, count = np.zeros((2, len(rows), columns), np.float32)
        for pings in swath.blocks(np.arange(starts[0], starts[-1]), columns):
            if slant:
                amplitude = swath.at(side, pings, range_m, cell_m)
            else:
                amplitude = swath.on_ground(side, pings, range_m, altitude_m[pings], cell_m)
            _accumulate(amplitude, np.searchsorted(starts, pings, side="right") - 1, total, count)
        with np.errstate(invalid="ignore"):
            half = gain.normalise(total / count, index, ground_m, altitude, reach)
        halves.append(_bridge(half, count.sum(axis=1) > 0))
    return np.hstack([halves[0][:, ::-1], halves[1]])


def _accumulate(amplitude: Array, row: Array, total: Array, count: Array) -> None:
    known = ~np.isnan(amplitude)
    amplitude[~known] = 0
    # A sparse product sums runs of rows several times faster than add.reduceat.
    shape = (row[-1] - row[0] + 1, len(row))
    gather = csr_array((np.ones(len(row), np.float32), (row - row[0], np.arange(len(row)))), shape)
    total[row[0] : row[-1] + 1] += gather @ amplitude
    count[row[0] : row[-1] + 1] += gather @ known.astype(np.float32)


def _bridge(half: Array, heard: Array) -> Array:
    """Fill a row that one side lost from a row close by."""
    if heard.any() and not heard.all():
        lost, kept = np.flatnonzero(~heard), np.flatnonzero(heard)
        nearest = kept[np.interp(lost, kept, np.arange(len(kept))).round().astype(int)]
        close = np.abs(nearest - lost) <= 2
        half[lost[close]] = half[nearest[close]]
    return half


def in_parts(starts: Array, columns: int) -> list[Array]:
    """Split `starts` so that swath_rows makes about a million values at a time."""
    size = max(1, (1 << 19) // columns)
    return [starts[first : first + size + 1] for first in range(0, len(starts) - 1, size)]
