"""Tells compass error from crabbing, as a ship does by swinging its compass.

A current turns the bow one way going out and the other way coming back. What is left when that
cancels is declination, or a compass mounted askew. Ties cannot show it: between parallel lines it
looks like a shift along the track, and taking it for one would shear the whole map.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_LEAST_DEG = 3.0  # a lopsided hull or towfish really does crab by less, on every course


class Leg(NamedTuple):
    course_deg: float
    apart_deg: float  # the heading less the course
    ranges: float  # its length, in ranges of the sonar


def compass_offset_deg(legs: Sequence[Leg]) -> float:
    """What to add to the heading; 0 if that is small, or if the courses cannot show it."""
    course_deg, apart_deg, ranges = np.reshape(legs, (-1, 3)).T
    course, weights = np.radians(course_deg), np.minimum(ranges, 1)
    terms = np.stack([np.ones(len(course)), np.sin(course), np.cos(course)])
    variance = np.linalg.inv(terms * weights @ terms.T + np.diag([1e-6, 0.01, 0.01]))
    error_deg = (variance @ terms @ (weights * apart_deg))[0]
    is_clear = variance[0, 0] < 1 and abs(error_deg) > _LEAST_DEG
    return round(-float(error_deg), 1) if is_clear else 0.0
