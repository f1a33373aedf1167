"""A correction: a few thousand numbers that say how to restore a picture of any size."""

from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array

# Local variance below this (about 3 levels of 255, squared) says little about the local gain.
_FLAT_VARIANCE = 1.5e-4


@dataclass(frozen=True, eq=False)
class Correction:
    """restored = gain(x, y) * (matrix @ [r, g, b, 1]) + offset(x, y), on values from 0 to 1.

    The fields cover the whole picture and are interpolated bilinearly between cell centres.
    Being linear in each pixel, a correction cannot invent detail or move it.
    """

    matrix: Array  # 3 x 4, float32
    gain: Array  # rows x columns x 3, float32
    offset: Array  # the same shape

    @classmethod
    def uniform(cls, matrix: Array) -> "Correction":
        """One that treats every place alike."""
        ones = np.ones((1, 1, 3), np.float32)
        return cls(matrix.astype(np.float32), ones, np.zeros_like(ones))

    @classmethod
    def from_planes(cls, matrix: Array, gain: Array, offset: Array) -> "Correction":
        """From fields with the channel first, as networks give them."""
        return cls(matrix, gain.transpose(1, 2, 0), offset.transpose(1, 2, 0))


def fit_matrix(source: Array, target: Array, ridge: float = 1e-6) -> Array:
    """The 3 x 4 matrix that best turns `source` into `target`, both ... x 3 from 0 to 1."""
    colours = source.reshape(-1, 3).astype(np.float64)
    design = np.column_stack([colours, np.ones(len(colours))])
    change = target.reshape(-1, 3) - colours
    # The ridge holds directions in which the picture has no colour at the identity.
    held = np.diag([ridge, ridge, ridge, 0]) * len(colours)
    solved = np.linalg.solve(design.T @ design + held, design.T @ change)
    return (np.eye(3, 4) + solved.T).astype(np.float32)


def fit_correction(source: Array, target: Array, cell_px: int) -> Correction:
    """The correction that best turns `source` into `target`, both H x W x 3 float32 from 0 to 1.

    It carries a result from a working size to full size, like a guided filter (He et al., 2010).
    """
    height, width = source.shape[:2]
    grid = (max(1, round(width / cell_px)), max(1, round(height / cell_px)))
    step = max(1, round((height * width / 20_000) ** 0.5))
    matrix = fit_matrix(source[::step, ::step], target[::step, ::step])
    guide = cv2.transform(source, matrix)

    def cell_means(values: Array) -> Array:
        return cv2.resize(values, grid, interpolation=cv2.INTER_AREA)

    def nearby(values: Array) -> Array:
        return cv2.GaussianBlur(cell_means(values), (3, 3), 0)

    mean_guide, mean_target = nearby(guide), nearby(target)
    variance = nearby(guide * guide) - mean_guide * mean_guide
    covariance = nearby(guide * target) - mean_guide * mean_target
    gain = np.maximum((covariance + _FLAT_VARIANCE) / (variance + _FLAT_VARIANCE), 0)
    offset = cell_means(target - guide * cv2.resize(gain, (width, height)))
    return Correction(matrix, gain, offset)
