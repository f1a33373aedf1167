"""Smooths a correction over time, so that it follows the water and the light but not the fish."""

import math

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.enhancement.correction import Correction
from seaglass.enhancement.temporal_scene import Glimpse

_MATRIX_SETTLES_S = 1.0
_FIELDS_SETTLE_S = 0.3
# While the scene stays the same, the picture's mean colour may drift this fast, in levels of 255.
_DRIFT_PER_S = 2.5
_DRIFT_PER_FRAME = 0.12
# A real change of so many levels doubles the drift allowed, or halves the time to settle.
_DRIFT_DOUBLES = 2.0
_PACE_DOUBLES = 6.0


def separated(correction: Correction, small: Array, cells: int) -> Correction:
    """The correction of `small` (float32 RGB), with the whole of its mean effect in the matrix.

    The fields, now `cells` x `cells`, only make places differ from each other.
    """
    gain, offset, colours = (
        cv2.resize(np.ascontiguousarray(values), (cells, cells), interpolation=cv2.INTER_AREA)
        for values in (correction.gain, correction.offset, small)
    )
    mean_gain = np.maximum(_mean(gain), 1e-3)
    matrix = correction.matrix * mean_gain[:, None]
    gain = gain / mean_gain
    shift = _mean((gain - 1) * cv2.transform(colours, matrix) + offset)
    matrix[:, 3] += shift
    return Correction(matrix, gain, offset - gain * shift)


class Smoother:
    """Holds the correction of one shot, and moves it towards the newest estimate.

    The matrix moves only as fast as the scene has really changed. The fields belong to places,
    so they move sooner, or they would trail behind what passes.
    """

    def __init__(self, estimate: Correction, seen: Glimpse, interval_s: float) -> None:
        self.correction = self._goal = estimate
        self.seen = self._settled = seen  # the scene of the goal, and that of the matrix
        self._fields_settle_s = max(_FIELDS_SETTLE_S, interval_s)

    def aim(self, estimate: Correction, seen: Glimpse) -> None:
        self._goal, self.seen = estimate, seen

    def advance(self, elapsed_s: float) -> None:
        now, goal = self.correction, self._goal
        change = self.seen.change_from(self._settled)
        pace = 1 + (change / _PACE_DOUBLES) ** 2
        share = -math.expm1(-pace * elapsed_s / _MATRIX_SETTLES_S)
        gap = goal.matrix - now.matrix
        gap_levels = np.abs(gap[:, :3] @ self.seen.colours.mean(axis=1) + 255 * gap[:, 3]).max()
        allowed = min(_DRIFT_PER_S * elapsed_s, _DRIFT_PER_FRAME)
        allowed *= 1 + (change / _DRIFT_DOUBLES) ** 2
        share = min(share, allowed / max(float(gap_levels), 1e-6))
        local = -math.expm1(-elapsed_s / self._fields_settle_s)
        self._settled = self._settled.towards(self.seen, share)
        self.correction = Correction(
            now.matrix + share * gap,
            now.gain + local * (goal.gain - now.gain),
            now.offset + local * (goal.offset - now.offset),
        )


def _mean(field: Array) -> Array:
    return np.array(cv2.mean(field)[:3], np.float32)
