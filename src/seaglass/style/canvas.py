"""A sonar image in its own unit, and the same from 0 to 1 as the backbone wants it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError
from seaglass.core.pixels import convert_depth
from seaglass.matching.scene import Scene
from seaglass.metrics.style_quality import StyleQuality, style_quality
from seaglass.style.colour import luminance
from seaglass.style.textures import SMALLEST_PX

MOST_PIXELS = 100_000_000
_SHADOW_SHARE = 0.45  # of the median brightness


@dataclass(frozen=True, eq=False)
class Area:
    """A part of an image that has a style of its own."""

    mask: Array | None  # H x W, bool; None for the acoustic shadows
    style: Array | None  # None to leave it as it is


@dataclass(frozen=True, eq=False)
class Region:
    mask: Array  # H x W, bool
    style: Array  # RGB from 0 to 1, of any size


class Canvas:
    def __init__(self, image: Array, strength: Array, eight_bit: bool) -> None:
        """`image` is H x W x 1 or 3, and `strength` its echo strength, with NaN as missing."""
        if problem := self.size_problem(image.shape):
            raise UsageError(f"the image {problem}")
        self.image = image
        # Padding and the water column must not gain a texture, which could then be matched.
        self.usable = Scene(strength).usable
        with np.errstate(over="ignore"):
            unit = np.nan_to_num(image.astype(np.float32), copy=False, nan=-np.inf)
            black, self.span = 0.0, 255.0
            if not eight_bit and self.usable.any():
                # Logs, decibels and 16-bit files seldom fill their type's range.
                sample = unit[self.usable][:: self.usable.size // 100_003 + 1]
                low, high = np.percentile(sample, [0.1, 99.9]).tolist()
                black = min(low, 0)
                self.span = high - black or 1.0
            unit -= black
            unit /= self.span
        self.unit = np.clip(unit, 0, 1, out=unit)

    @staticmethod
    def size_problem(shape: tuple[int, ...]) -> str:
        height, width = shape[:2]
        if min(height, width) >= SMALLEST_PX and height * width <= MOST_PIXELS:
            return ""
        return (
            f"is {width:,} x {height:,} px. Restyling needs {SMALLEST_PX} px a side, "
            f"and takes at most {MOST_PIXELS // 10**6} megapixels."
        )

    def regions(self, areas: Sequence[Area], style: Array) -> list[Region]:
        """Earlier areas lie on top of later ones, and `style` takes what they leave."""
        left, regions = self.usable, []
        for area in areas:
            mask = self._shadows() if area.mask is None else area.mask
            if area.style is not None:
                regions.append(Region(mask & left, area.style))
            left = left & ~mask
        return [*regions, Region(left, style)]

    def _shadows(self) -> Array:
        smooth = cv2.GaussianBlur(luminance(self.unit), (0, 0), 2)
        return smooth < (_SHADOW_SHARE * np.median(smooth[self.usable]) if self.usable.any() else 0)

    def changed(self, change: Array) -> Array:
        """The image in its own type and unit, after a change to `unit`."""
        values = self.image + self.span * change
        if self.image.dtype.kind in "iu":
            limits = np.iinfo(self.image.dtype)
            values = np.rint(values, out=values).clip(limits.min, limits.max, out=values)
        return values.astype(self.image.dtype, copy=False)

    def quality(self, change: Array) -> StyleQuality:
        restyled = convert_depth(self.unit + change, np.uint8)
        original = np.broadcast_to(convert_depth(self.unit, np.uint8), restyled.shape)
        return style_quality(restyled, np.ascontiguousarray(original))
