"""Scores against a reference, equal to scikit-image's defaults on 8-bit RGB."""

import cv2
import numpy as np

from seaglass.core.arrays import Array

# Identical pictures would score infinity, and one such picture would own the mean.
MAX_PSNR_DB = 60.0
SSIM_WINDOW_PX = 7


def psnr(result: Array, reference: Array) -> float:
    """Peak signal-to-noise ratio in dB over all channels of two uint8 pictures, at most 60."""
    return min(MAX_PSNR_DB, cv2.PSNR(result, reference))


def ssim(result: Array, reference: Array) -> float:
    """Structural similarity (Wang et al., 2004) of two uint8 pictures, H x W x C.

    Uniform 7 x 7 windows that lie wholly inside, sample covariance, mean over channels.
    """
    border, count = SSIM_WINDOW_PX // 2, SSIM_WINDOW_PX**2
    unbiased = count / (count - 1)
    dark, flat = (0.01 * 255) ** 2, (0.03 * 255) ** 2

    def local(values: Array) -> Array:
        return cv2.blur(values, (SSIM_WINDOW_PX,) * 2)[border:-border, border:-border]

    scores = []
    for channel in range(result.shape[2]):
        a, b = (image[..., channel].astype(np.float32) for image in (result, reference))
        mean_a, mean_b = local(a), local(b)
        squares, product = mean_a * mean_a + mean_b * mean_b, mean_a * mean_b
        variances = unbiased * (local(a * a + b * b) - squares)
        covariance = unbiased * (local(a * b) - product)
        similarity = (2 * product + dark) * (2 * covariance + flat)
        scores.append((similarity / ((squares + dark) * (variances + flat))).mean(dtype=np.float64))
    return float(np.mean(scores))
