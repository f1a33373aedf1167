"""The three pixel types, and conversion between them."""

import numpy as np
from numpy.typing import DTypeLike

from seaglass.core.arrays import Array

WHITE: dict[np.dtype, float] = {
    np.dtype(np.uint8): 255.0,
    np.dtype(np.uint16): 65535.0,
    np.dtype(np.float32): 1.0,
}
LUMA = (0.299, 0.587, 0.114)  # the shares of red, green and blue, by ITU-R BT.601


def convert_depth(pixels: Array, dtype: DTypeLike) -> Array:
    """The same picture as uint8, uint16 or float32 (0 to 1). No copy if it is that already."""
    target = np.dtype(dtype)
    if pixels.dtype == target:
        return pixels
    scaled = np.multiply(pixels, WHITE[target] / WHITE[pixels.dtype], dtype=np.float32)
    if target.kind == "f":
        return scaled
    return np.rint(scaled.clip(0, WHITE[target], out=scaled), out=scaled).astype(target)
