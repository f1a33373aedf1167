"""Small copies of a picture, from which corrections are estimated."""

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.pixels import convert_depth

# Enough pixels to average the noise away. Reading more would only cost time.
_READ_PIXELS = 512 * 512


def shrink(image: Array, width: int, height: int) -> Array:
    """Area-average to `width` x `height`, from an even sample of a large picture's pixels."""
    taps = 2
    while taps**2 * width * height < _READ_PIXELS:
        taps *= 2
    if image.shape[0] * image.shape[1] >= taps**2 * width * height:
        size = (taps * width, taps * height)
        image = cv2.resize(image, size, interpolation=cv2.INTER_NEAREST_EXACT)
        # OpenCV halves several times faster than it quarters.
        while (taps := taps // 2) > 1:
            image = cv2.resize(image, (taps * width, taps * height), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def fill_hidden(small: Array, alpha: Array) -> Array:
    """Replace transparent pixels by visible ones, so that a blank border is not taken for water."""
    height, width = small.shape[:2]
    cover = convert_depth(shrink(alpha, width, height), np.float32)
    visible = cover >= 0.98 * cover.max()
    filled = small.copy()
    drawn = np.random.default_rng(0).integers(visible.sum(), size=(~visible).sum())
    filled[~visible] = small[visible][drawn]
    return filled


def channel_quantiles(rgb: Array, shares: tuple[float, ...]) -> Array:
    """3 x len(shares). For small pictures, sorting is several times faster than np.quantile."""
    planes = rgb.reshape(-1, 3).T.copy()
    planes.sort()
    return planes[:, np.rint(np.multiply(shares, planes.shape[1] - 1)).astype(int)]
