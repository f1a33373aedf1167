"""Scores that need no reference. Published code for both disagrees; docs/evaluation.md has ours."""

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.pixels import LUMA

BLOCK_PX = 10
_TRIMMED_SHARE = 0.1


def uiqm(rgb: Array) -> float:
    """Panetta, Gao and Agaian (2016), on H x W x 3 uint8 of at least 10 x 10."""
    return 0.0282 * colourfulness(rgb) + 0.2953 * sharpness(rgb) + 3.5753 * block_contrast(rgb)


def colourfulness(rgb: Array) -> float:
    """UICM: spread about, less distance from grey of, the trimmed mean opponent colour."""
    red, green, blue = rgb.reshape(-1, 3).T.astype(np.float32)
    opponents = np.sort([red - green, (red + green) / 2 - blue])
    trim = int(_TRIMMED_SHARE * len(red))
    means = opponents[:, trim : len(red) - trim].mean(axis=1, dtype=np.float64)
    variance = ((opponents - means[:, None]) ** 2).mean(axis=1).sum()
    return float(0.1586 * np.sqrt(variance) - 0.0268 * np.hypot(*means))


def sharpness(rgb: Array) -> float:
    """UISM: per channel, the mean over blocks of 2 ln(max / min) of Sobel magnitude times value."""
    total = 0.0
    for weight, channel in zip(LUMA, cv2.split(rgb), strict=True):
        slope = np.hypot(*(cv2.Sobel(channel, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))))
        low, high = _block_extremes(slope * channel)
        total += weight * 2 * np.log(high[low > 0] / low[low > 0]).sum() / low.size
    return float(total)


def block_contrast(rgb: Array) -> float:
    """UIConM: the mean over blocks of -m ln m, where m is their Michelson contrast."""
    low, high = _block_extremes(rgb)
    contrast = (high - low)[high > low] / (high + low)[high > low]
    return float(-(contrast * np.log(contrast)).sum() / low.size)


def uciqe(rgb: Array) -> float:
    """Yang and Sowmya (2015), on H x W x 3 uint8, in CIELAB divided by 100."""
    lightness, a, b = cv2.split(cv2.cvtColor(rgb / np.float32(255), cv2.COLOR_RGB2Lab) / 100)
    chroma = np.hypot(a, b)
    saturation = chroma / np.maximum(np.hypot(chroma, lightness), 1e-6)
    dark, bright = np.quantile(lightness, [0.01, 0.99])
    return float(0.4680 * chroma.std() + 0.2745 * (bright - dark) + 0.2576 * saturation.mean())


def _block_extremes(image: Array) -> tuple[Array, Array]:
    """The least and greatest value, over all channels, of each whole block."""
    rows, columns = (side // BLOCK_PX for side in image.shape[:2])
    blocks = image[: rows * BLOCK_PX, : columns * BLOCK_PX].reshape(rows, BLOCK_PX, columns, -1)
    return blocks.min(axis=(1, 3)).astype(float), blocks.max(axis=(1, 3)).astype(float)
