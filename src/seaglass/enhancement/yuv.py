"""How a video's Y, Cb and Cr planes stand for colours."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from seaglass.core.arrays import Array

Planes = tuple[Array, Array, Array]  # Y, Cb, Cr; the last two half as wide and half as high

# The shares of red and blue in luma, by the matrix's number in ITU-T H.273.
_LUMA_SHARES = {
    1: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    6: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
    10: (0.2627, 0.0593),
}


@dataclass(frozen=True)
class YuvFormat:
    """Matrix, transfer and primaries are numbered as in ITU-T H.273; 1 is BT.709."""

    bits: int = 8
    full_range: bool = False
    matrix: int = 1
    transfer: int = 1
    primaries: int = 1

    @cached_property
    def from_rgb(self) -> Array:
        """3 x 4, from [r, g, b, 1] between 0 and 1 to stored numbers."""
        red, blue = _LUMA_SHARES.get(self.matrix, _LUMA_SHARES[1])
        luma = np.array([red, 1 - red - blue, blue])
        rows = [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
        step = 2 ** (self.bits - 8)
        spans = [2**self.bits - 1] * 3 if self.full_range else [219 * step, 224 * step, 224 * step]
        zeros = [0 if self.full_range else 16 * step, 128 * step, 128 * step]
        return np.column_stack([np.diag(spans) @ rows, zeros])

    @cached_property
    def to_rgb(self) -> Array:
        """3 x 4, the inverse."""
        return np.linalg.inv(np.vstack([self.from_rgb, [0, 0, 0, 1]]))[:3]

    def rgb(self, planes: Sequence[Array]) -> Array:
        """Planes of one size as H x W x 3 float32 from 0 to 1."""
        return cv2.transform(cv2.merge(planes).astype(np.float32), self.to_rgb).clip(0, 1)
