"""Multi-scale fusion, which needs no weights.

Ancuti, Ancuti, Haber and Bekaert, CVPR 2012, with the red compensation of their 2018 paper.
"""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError
from seaglass.enhancement.restorer import PixelRestorer
from seaglass.enhancement.thumbnail import channel_quantiles

_RED_COMPENSATION = 0.75
_CLIPPED_SHARE = 0.005
_MOST_GAIN = 3.5
_MOST_FALSE_RED = 0.005
_EQUALISER_LIMIT = 1.0
_EXPOSURE_SIGMA = 0.25
_COARSEST_PX = 8

Pixels = Any  # a NumPy array or, in training, a torch tensor


class Fusion(PixelRestorer):
    working_pixels = 600_000
    most_pixels = 50_000_000

    def __init__(self, model: Path | None = None) -> None:
        if model is not None:
            raise UsageError("fusion has no weights, so it takes no model.")

    def restore(self, rgb: Array) -> Array:
        balanced = white_balance(rgb)
        equalised = equalise(balanced)
        weight = weight_map(balanced)
        return blend(balanced, equalised, weight / (weight + weight_map(equalised))).clip(0, 1)


def white_balance(rgb: Array) -> Array:
    """Rebuild weak red and blue from green, then stretch each channel about a common grey."""
    sample = (slice(None, None, max(1, round((rgb.size / 200_000) ** 0.5))),) * 2
    means = np.array(cv2.mean(rgb)[:3])
    shortfall = (_RED_COMPENSATION * np.maximum(means[1] - means, 0)).astype(np.float32)
    rebuilt = rgb + shortfall * (1 - rgb) * rgb[..., 1:2]
    low, high = channel_quantiles(rebuilt[sample], (_CLIPPED_SHARE, 1 - _CLIPPED_SHARE)).T
    gain = 1 / np.maximum(high - low, 1 / _MOST_GAIN)
    # Where the gain is capped, the unused range is shared out so that brightness is kept.
    middle = np.mean(low + high) / 2
    offset = (1 - gain * (high - low)) * middle - gain * low
    balanced = cv2.transform(rebuilt, np.column_stack([np.diag(gain), offset])).clip(0, 1)
    redness = float(false_red(rgb[sample], balanced[sample]).mean())
    if redness > _MOST_FALSE_RED:
        excess = (balanced[..., 0] - balanced[..., 1]).clip(min=0)
        balanced[..., 0] -= (1 - (_MOST_FALSE_RED / redness) ** 0.6) * excess
    return balanced


def false_red(raw: Pixels, restored: Pixels) -> Pixels:
    """Per pixel, how red `restored` is where the camera saw little red. Channels come last.

    Deep down, the red channel shows what is near rather than what is red.
    """
    starved = (4 * (0.8 - raw[..., 0] / (raw[..., 1] + 0.02))).clip(0, 1)
    return starved * (restored[..., 0] - restored[..., 1] - 0.04).clip(min=0)


def equalise(rgb: Array) -> Array:
    """The second input: denoised, with its lightness equalised locally (CLAHE)."""
    lab = cv2.cvtColor(cv2.bilateralFilter(rgb, 3, 0.04, 1), cv2.COLOR_RGB2Lab)
    levels = np.rint(lab[..., 0] * 2.55).astype(np.uint8)
    equalised = cv2.createCLAHE(_EQUALISER_LIMIT, (4, 4)).apply(levels)
    # Adding the change, not taking the 8-bit result, keeps a 16-bit picture's fine steps.
    lab[..., 0] += (equalised - levels.astype(np.float32)) / 2.55
    return cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)


def weight_map(rgb: Array) -> Array:
    """Laplacian contrast + local contrast + saliency + exposedness, shape H x W."""
    lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab) / np.float32(100)
    smooth = cv2.GaussianBlur(lab, (5, 5), 0)  # the binomial kernel 1 4 6 4 1
    lightness = np.ascontiguousarray(lab[..., 0])
    laplacian = np.abs(cv2.Laplacian(lightness, cv2.CV_32F))
    local = np.abs(lightness - smooth[..., 0])
    from_mean = smooth - np.array(cv2.mean(lab)[:3], np.float32)
    saliency = np.sqrt(np.einsum("ijk,ijk->ij", from_mean, from_mean))
    exposedness = np.exp((lightness - 0.5) ** 2 / np.float32(-2 * _EXPOSURE_SIGMA**2))
    return laplacian + local + saliency + exposedness


def blend(first: Array, second: Array, share: Array) -> Array:
    """Mix two pictures level by level in a Laplacian pyramid; `share` (H x W) is the first's."""
    return second + _weighted_levels(first - second, share)


def _weighted_levels(image: Array, weight: Array) -> Array:
    if min(weight.shape) <= _COARSEST_PX:
        return image * weight[..., None]
    size, coarse = weight.shape[::-1], cv2.pyrDown(image)
    detail = image - cv2.pyrUp(coarse, dstsize=size)
    rest = _weighted_levels(coarse, cv2.pyrDown(weight))
    return detail * weight[..., None] + cv2.pyrUp(rest, dstsize=size)
