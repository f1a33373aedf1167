"""Small copies of a picture, from which corrections are estimated."""

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.pixels import convert_depth

VIEW_PX = 128
QUANTILES = (0.002, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 0.998)
_RANKS = np.rint(np.multiply(QUANTILES, VIEW_PX**2 - 1)).astype(int)


def shrink(image: Array, width: int, height: int) -> Array:
    """Area-average to `width` x `height`, reading at most 16 pixels for each that is made."""
    if image.shape[0] * image.shape[1] >= 16 * width * height:
        image = cv2.resize(image, (4 * width, 4 * height), interpolation=cv2.INTER_NEAREST_EXACT)
        # OpenCV halves several times faster than it quarters.
        image = cv2.resize(image, (2 * width, 2 * height), interpolation=cv2.INTER_AREA)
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


def network_inputs(rgb: Array) -> tuple[Array, Array]:
    """What the `fast` network sees: a 3 x 128 x 128 view from 0 to 1, and its 3 x 9 quantiles."""
    planes = np.ascontiguousarray(shrink(rgb, VIEW_PX, VIEW_PX).transpose(2, 0, 1))
    view = convert_depth(planes, np.float32)
    return view, np.sort(view.reshape(3, -1))[:, _RANKS]
