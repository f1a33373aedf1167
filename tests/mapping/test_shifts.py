import cv2
import numpy as np
import pytest

from seaglass.mapping.shifts import local_shifts, overall_shift, texture

PLACES = np.mgrid[24:170:12, 24:170:12].reshape(2, -1).T
OPPOSITE = np.array([2.0, 0.0])


def seen(seed, look, shift=(0, 0), relief=1.0):
    """The texture of hummocks lit from the left (1) or the right (-1), under speckle."""
    ground = np.random.default_rng(seed).standard_normal((192, 192), np.float32)
    slope = np.gradient(cv2.GaussianBlur(ground, (0, 0), 1.5), axis=1)
    speckle = np.random.default_rng([seed, look + 2]).standard_normal(slope.shape, np.float32)
    value = 1 + 2 * relief * look * np.roll(slope, shift, axis=(1, 0)) + 0.08 * speckle
    return texture(value, np.ones(value.shape, bool))


@pytest.mark.parametrize("look", [1, -1], ids=["same side", "opposite sides"])
def test_the_shift_does_not_depend_on_the_lighting(look):
    across = np.tile([1 - look, 0.0], (len(PLACES), 1))
    shifts = local_shifts(seen(0, 1), seen(0, look, (2, -1)), PLACES, across)
    assert len(shifts.found) > 0.9 * len(PLACES)
    assert np.median(shifts.shift, axis=0) == pytest.approx((2, -1), abs=0.1)


def test_faint_ground_matches_as_a_whole():
    a, b = seen(0, 1, relief=0.12), seen(0, -1, (-17, 9), relief=0.12)
    assert overall_shift(a, b, 40, OPPOSITE) == pytest.approx((-17, 9), abs=1)


@pytest.mark.parametrize("seed", range(1, 6))
def test_different_ground_does_not_match(seed):
    a, b = seen(0, 1), seen(seed, -1)
    assert overall_shift(a, b, 40, OPPOSITE) is None
    assert len(local_shifts(a, b, PLACES, np.tile(OPPOSITE, (len(PLACES), 1))).found) < 6


def test_one_rock_is_not_taken_for_another():
    pictures = 1 + 0.08 * np.random.default_rng(0).standard_normal((2, 192, 192), np.float32)
    for picture, place in zip(pictures, [(60, 60), (80, 50)], strict=True):
        cv2.circle(picture, place, 2, 3, -1)
    a, b = (texture(picture, picture > 0) for picture in pictures)
    assert overall_shift(a, b, 40, OPPOSITE) is None
