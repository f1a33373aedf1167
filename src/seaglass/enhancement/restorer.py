"""What every enhancement method provides."""

from abc import ABC, abstractmethod
from typing import Protocol

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError
from seaglass.core.pixels import convert_depth
from seaglass.enhancement.correction import Correction, fit_correction
from seaglass.enhancement.kernel import apply_correction


class ColourSpace(Protocol):
    """How stored numbers that are not sRGB relate to it, on H x W x 3 uint8."""

    def to_srgb(self, rgb: Array) -> Array: ...
    def from_srgb(self, rgb: Array) -> Array: ...


class Restorer(ABC):
    model: str | None = None  # names the weights, where there are any

    @abstractmethod
    def working_size(self, width: int, height: int) -> tuple[int, int]:
        """The (width, height) at which this method looks at a picture."""

    @abstractmethod
    def estimate(self, small: Array) -> Correction:
        """The correction for RGB pixels, of any supported type, at the working size."""

    def estimate_in(self, space: ColourSpace, small: Array) -> Correction:
        """Methods know sRGB. Only the change is carried back, so wider colours are not clipped."""
        seen = space.to_srgb(convert_depth(small, np.uint8))
        wanted = apply_correction(seen, self.estimate(seen))
        before, after = (convert_depth(space.from_srgb(x), np.float32) for x in (seen, wanted))
        source = convert_depth(small, np.float32)
        return fit_correction(source, source + after - before, PixelRestorer.cell_px)


class PixelRestorer(Restorer):
    """A method that computes pixels. Past its working size, a fitted correction carries them."""

    working_pixels: float
    most_pixels: int
    cell_px = 4

    @abstractmethod
    def restore(self, rgb: Array) -> Array:
        """H x W x 3 float32 from 0 to 1, in and out."""

    def working_size(self, width: int, height: int) -> tuple[int, int]:
        scale = min(1, (self.working_pixels / (width * height)) ** 0.5)
        if min(self.working_pixels, width * height) > self.most_pixels:
            raise UsageError(
                f"this method works on at most {self.most_pixels / 1e6:g} megapixels at once. "
                f"Use a working size of {int(self.most_pixels**0.5)} or less."
            )
        return max(1, round(width * scale)), max(1, round(height * scale))

    def estimate(self, small: Array) -> Correction:
        source = convert_depth(small, np.float32)
        return fit_correction(source, self.restore(source), self.cell_px)
