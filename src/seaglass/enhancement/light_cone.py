"""Measures a lamp's light cone: what stays in one place while the seabed passes by."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.polynomial import legendre

from seaglass.core.arrays import Array

LEAST_FRAMES = 8
_CELLS = 32
# Enough for two or three lamps, and too few to follow a rock.
_DEGREE = 8
_MOST_GAIN = 3.0
# Below a few levels of 255, a channel holds noise and shows nothing of the lamp.
_NOISE_LEVELS = 4.0


def cone_gain(samples: Sequence[Array]) -> Array:
    """The 32 x 32 x 3 gain that lights the samples (H x W x 3 uint8) evenly."""
    cells = [cv2.resize(s, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA) for s in samples]
    logs = np.log(np.stack(cells) + _NOISE_LEVELS)
    # Each frame has its own exposure and height above the seabed.
    level = logs.mean((1, 2), keepdims=True)
    usual = np.exp(np.median(logs - level, axis=0) + np.median(level, axis=0))
    light = np.log(np.maximum(usual - _NOISE_LEVELS, _NOISE_LEVELS)).reshape(-1, 3)

    x, y = np.indices((_CELLS, _CELLS)).reshape(2, -1) * 2 / (_CELLS - 1) - 1
    orders = np.indices((_DEGREE + 1,) * 2).sum(0).ravel()
    basis = legendre.legvander2d(x, y, [_DEGREE] * 2)[:, orders <= _DEGREE]
    smooth = basis @ np.linalg.lstsq(basis, light)[0]
    gain = np.exp(np.quantile(smooth, 0.75, axis=0) - smooth)
    # Where the lamp does not reach, the colour of the gain is kept as its size is capped.
    gain /= np.maximum(gain.mean(1, keepdims=True) / _MOST_GAIN, 1)
    return gain.reshape(_CELLS, _CELLS, 3)


def evenly_lit(rgb: Array, gain: Array) -> Array:
    """`rgb`, uint8, without the cone."""
    return cv2.multiply(rgb, cv2.resize(gain, rgb.shape[1::-1]), dtype=cv2.CV_8U)
