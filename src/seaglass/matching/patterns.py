"""Regular patterns of the sonar or the screen, which two unrelated images can share."""

from dataclasses import replace

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.blocks import CELL, REACH, Blocks, Window, join, measure
from seaglass.matching.growth import Fit
from seaglass.matching.scene import View

_SELF_ALIKE = 0.06  # the autocorrelation from which a period is tried
_DECOYS = np.array([(13, 17), (-17, 13)])  # shifts in samples, well beyond the reach of a block
USUAL_CHANCE = 0.004  # evidence for each block, between unrelated speckled images


def is_periodic(a: View, b: View, fit: Fit, window: Window) -> bool:
    """Whether a fit holds one period along too, as on another sounder's interference."""
    period = _period(a.texture[window] * _matched(a, fit, window))
    shifts = [] if period is None else [period, -period]
    return any(_moved(a, b, fit, window, shift).proof > 0.4 * fit.proof for shift in shifts)


def luck(a: View, b: View, fit: Fit, window: Window) -> float:
    """How many times the usual proof these two views give by chance, from 1 up.

    Enlarged images have few independent samples, on a lattice, and so many clear blocks under
    any warp. Proof needs clear blocks with clear neighbours, hence the square.
    """
    decoys = join([_moved(a, b, fit, window, shift) for shift in _DECOYS])
    # The added blocks keep one stray peak from counting for much in a small overlap.
    return max(float(decoys.evidence.sum()) / (len(decoys) + 100) / USUAL_CHANCE, 1.0) ** 2


def _moved(a: View, b: View, fit: Fit, window: Window, shift: Array) -> Blocks:
    affine = fit.warp.affine.copy()
    affine[:, 2] += affine[:, :2] @ (shift * a.step)
    return measure(a, b, replace(fit.warp, affine=affine), window)


def _matched(view: View, fit: Fit, window: Window) -> Array:
    """A mask of the window, 1 on the ground of the inliers."""
    matched = np.zeros(view.usable[window].shape, np.uint8)
    x, y = (view.to_samples(fit.inliers.points_a) - (window[1].start, window[0].start)).T
    matched[y.astype(int), x.astype(int)] = 1
    return cv2.dilate(matched, np.ones((2 * CELL + 1,) * 2, np.uint8))


def _period(texture: Array) -> Array | None:
    """The shift (x, y), beyond the reach of a block, under which a texture most repeats itself."""
    size = [cv2.getOptimalDFTSize(side * 5 // 4) for side in texture.shape]
    padded = np.zeros(size, np.float32)
    padded[: texture.shape[0], : texture.shape[1]] = texture
    spectrum = cv2.dft(padded)
    power = cv2.mulSpectrums(spectrum, spectrum, 0, conjB=True)
    alike = np.fft.fftshift(cv2.idft(power, flags=cv2.DFT_REAL_OUTPUT))
    row, column = np.array(size) // 2
    whole, reach = alike[row, column], 2 * REACH
    alike[row - reach : row + reach + 1, column - reach : column + reach + 1] = 0
    _, most, _, place = cv2.minMaxLoc(alike)
    return np.subtract(place, (column, row)) if most > _SELF_ALIKE * whole else None
