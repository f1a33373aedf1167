"""Simulated passes for the matching tests."""

from functools import cache

import numpy as np

from seaglass.simulation.sidescan_pairs import simulate_pair

passes = cache(simulate_pair)


def grey(image):
    return np.clip(image * 130, 1, 255).astype(np.uint8)


def tie_errors(found, in_a, in_b):
    assert found, found.reason
    return np.linalg.norm(found.a_to_b(in_a) - in_b, axis=1)


def inlier_errors(found, pair):
    true = pair.b.to_pixels(pair.a.to_map(found.points_a))
    return np.linalg.norm(found.points_b - true, axis=1)
