"""Tells how much a scene has really changed, from tiny copies of its frames."""

from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array

_CELLS = (32, 18)
_COUNT = _CELLS[0] * _CELLS[1]
_RANKS = (np.array([0.1, 0.3, 0.5, 0.7, 0.9]) * _COUNT).astype(int)
# A cut changes (places, colours) by this many levels, plus a multiple of what motion has been.
_CUT_LEVELS = np.array([4.0, 4.0])
_CUT_OVER_MOTION = 2.5
_MOTION_MEMORY = 0.85


def cells(picture: Array) -> Array:
    """32 x 18 means of 64 pixels each, which costs the same at any size."""
    for factor in (4, 2, 1):
        picture = cv2.resize(picture, (factor * _CELLS[0], factor * _CELLS[1]))
    return picture


@dataclass(frozen=True, eq=False)
class Glimpse:
    """A frame in a few numbers, in levels of 255."""

    places: Array  # 3 x cells
    colours: Array  # 3 x quantiles

    @classmethod
    def of(cls, rgb: Array) -> "Glimpse":
        """From a picture's `cells`, as RGB from 0 to 1."""
        places = np.multiply(rgb.reshape(-1, 3).T, 255, order="C")
        return cls(places, np.sort(places)[:, _RANKS])

    def distances(self, other: "Glimpse") -> Array:
        """(How much places differ, how much the colours do wherever they are).

        An object that covers under a quarter of the picture leaves the first alone, and a moving
        camera the second.
        """
        moved = np.sort(np.abs(self.places - other.places).max(axis=0))[_COUNT * 3 // 4]
        return np.array(
            [moved, np.abs(self.colours - other.colours).sum(axis=1).max() / len(_RANKS)]
        )

    def change_from(self, other: "Glimpse") -> float:
        """Levels of change that neither a passing object nor a moving camera explains."""
        return float(self.distances(other).min())

    def towards(self, other: "Glimpse", share: float) -> "Glimpse":
        return Glimpse(
            self.places + share * (other.places - self.places),
            self.colours + share * (other.colours - self.colours),
        )


class CutDetector:
    """A cut is a jump between two frames far beyond the recent ones. So is a lamp switched on."""

    def __init__(self, first: Glimpse) -> None:
        self._last = first
        self._motion = _CUT_LEVELS.copy()

    def __call__(self, glimpse: Glimpse) -> bool:
        jump = glimpse.distances(self._last)
        limit = _CUT_LEVELS + _CUT_OVER_MOTION * self._motion
        self._last = glimpse
        self._motion = np.maximum(_MOTION_MEMORY * self._motion, np.minimum(jump, limit))
        return bool((jump > limit).any())
