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
_DRIFT_PER_FRAME = 0.08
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

    The matrix moves only as fast as the scene has really changed. The fields belong to places, so
    they also follow a moving camera, and sooner, or they would trail behind what they lighten.
    """

    def __init__(self, estimate: Correction, seen: Glimpse, interval_s: float) -> None:
        self.correction = estimate
        self._matrix_scene = self._fields_scene = seen  # what each part has caught up with
        self._fields_settle_s = max(_FIELDS_SETTLE_S, interval_s)
        self.aim(estimate, seen)

    def aim(self, estimate: Correction, seen: Glimpse) -> None:
        self._goal, self.seen = estimate, seen
        self._colour = np.append(seen.colours.mean(axis=1), 255)

    def advance(self, elapsed_s: float) -> None:
        now, goal = self.correction, self._goal
        matrix, gain, offset = (
            goal.matrix - now.matrix,
            goal.gain - now.gain,
            goal.offset - now.offset,
        )

        change = self.seen.change_from(self._matrix_scene)
        settle_s = _MATRIX_SETTLES_S / (1 + (change / _PACE_DOUBLES) ** 2)
        overall = _share(np.abs(matrix @ self._colour).max(), change, elapsed_s, settle_s)
        self._matrix_scene = self._matrix_scene.towards(self.seen, overall)

        moved = self.seen.distances(self._fields_scene)[0]
        effect = cv2.transform(gain, np.diag(now.matrix @ self._colour)) + 255 * offset
        local = _share(_mean(np.abs(effect)).max(), moved, elapsed_s, self._fields_settle_s)
        self._fields_scene = self._fields_scene.towards(self.seen, local)

        self.correction = Correction(
            now.matrix + overall * matrix, now.gain + local * gain, now.offset + local * offset
        )


def _share(gap_levels: float, change_levels: float, elapsed_s: float, settle_s: float) -> float:
    """How much of a gap to close in one frame."""
    drift = min(_DRIFT_PER_S * elapsed_s, _DRIFT_PER_FRAME)
    allowed = drift * (1 + (change_levels / _DRIFT_DOUBLES) ** 2)
    return float(min(-math.expm1(-elapsed_s / settle_s), allowed / max(gap_levels, 1e-6)))


def _mean(field: Array) -> Array:
    return np.array(cv2.mean(field)[:3], np.float32)
