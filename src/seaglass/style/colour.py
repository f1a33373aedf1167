"""Colour control (Gatys et al., "Controlling Perceptual Factors in Neural Style Transfer")."""

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.pixels import LUMA

_Y = np.array(LUMA, np.float32)[:, None]


def luminance(colours: Array) -> Array:
    """The Y of YIQ, shape (..., 1). A change added alike to R, G and B changes Y, not I or Q."""
    return colours if colours.shape[-1] == 1 else colours @ _Y


def with_moments(style: Array, colours: Array) -> Array:
    """`style` (H x W x C) under the affine map that gives it the mean and covariance of `colours`.

    `colours` is N x C. With one channel this matches the mean and the deviation.
    """
    own = style.reshape(-1, style.shape[2])
    matrix = _covariance_power(own, -0.5) @ _covariance_power(colours, 0.5)
    mapped = (style - own.mean(axis=0, dtype=float)) @ matrix + colours.mean(axis=0, dtype=float)
    return mapped.astype(np.float32)


def spread_of(*pictures: Array) -> Array:
    """The C x C matrix that bends a change of colour towards those that these pictures hold."""
    colours = [picture.reshape(-1, picture.shape[-1]) for picture in pictures]
    alike = [each[np.linspace(0, len(each) - 1, 4096).astype(int)] for each in colours]
    return _covariance_power(np.vstack(alike), 0.5).astype(np.float32)


def _covariance_power(colours: Array, power: float) -> Array:
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(colours.T, bias=True)))
    # The floor lets a grey or plain style pass, which has no variance along some axes.
    return axes * np.maximum(variances, 1e-8) ** power @ axes.T
