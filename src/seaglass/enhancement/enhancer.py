"""Restores one picture: look at a small copy, estimate a correction, apply it to every pixel."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError
from seaglass.core.files import StrPath
from seaglass.core.pixels import WHITE, convert_depth
from seaglass.core.version import __version__
from seaglass.enhancement.correction import Correction
from seaglass.enhancement.kernel import apply_correction
from seaglass.enhancement.methods import METHODS
from seaglass.enhancement.restorer import ColourSpace, PixelRestorer, Restorer
from seaglass.enhancement.shared import SharedCorrection, SharedRestorer
from seaglass.enhancement.thumbnail import fill_hidden, shrink

MAX_STRENGTH = 1.5


@dataclass(frozen=True)
class EnhanceOptions:
    method: str = "fast"
    strength: float = 1.0
    model: StrPath | None = None
    # For methods that compute pixels: they see about this many squared, or every pixel.
    working_size: int | Literal["native"] | None = None
    correction: SharedCorrection | None = None  # from `fit_set`; it takes the place of a method

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UsageError(f'there is no method "{self.method}". Use {", ".join(METHODS)}.')
        if not 0 <= self.strength <= MAX_STRENGTH:
            raise UsageError(f"strength must be from 0 to {MAX_STRENGTH}, not {self.strength}.")
        size = self.working_size
        if size not in (None, "native") and not (isinstance(size, int) and size >= 16):
            raise UsageError(f'the working size must be "native" or at least 16, not {size}.')
        if self.correction and (self.method != EnhanceOptions.method or self.model or size):
            raise UsageError("a saved correction takes no method, model or working size.")

    @property
    def label(self) -> str:
        """The method, with whatever differs from its defaults."""
        changed = [f.name for f in fields(self)[1:] if getattr(self, f.name) != f.default]
        return " ".join([self.method, *(f"{name}={getattr(self, name)}" for name in changed)])


class Enhancer:
    """A loaded method. It keeps nothing between pictures, and threads may share it."""

    def __init__(self, options: EnhanceOptions, restorer: Restorer | None = None) -> None:
        """`restorer` takes the place of the method that `options` names."""
        self.options = options
        model = None if options.model is None else Path(options.model)
        if options.correction:
            restorer = SharedRestorer(options.correction)
        self.restorer = restorer or METHODS[options.method].load(model)
        if options.working_size:
            if not isinstance(self.restorer, PixelRestorer):
                raise UsageError(f"{options.method} takes no working size.")
            size = math.inf if options.working_size == "native" else options.working_size
            self.restorer.working_pixels = size**2
        # What an output says about how it was made.
        self.record = {
            "Version": __version__,
            "Method": "consistent" if options.correction else options.method,
            "Model": self.restorer.model or "none",
            "Strength": f"{options.strength:g}",
        } | ({"WorkingSize": str(side)} if (side := options.working_size) else {})

    def estimate(
        self, rgb: Array, *, alpha: Array | None = None, space: ColourSpace | None = None
    ) -> Correction:
        """The correction, at full strength, for H x W x 3 pixels."""
        small = shrink(rgb, *self.restorer.working_size(rgb.shape[1], rgb.shape[0]))
        if alpha is not None:
            small = fill_hidden(small, alpha)
        return self.restorer.estimate_in(space, small) if space else self.restorer.estimate(small)

    def __call__(
        self,
        pixels: Array,
        *,
        alpha: Array | None = None,
        space: ColourSpace | None = None,
        in_place: bool = False,
        threads: int | None = None,
    ) -> Array:
        """Restore H x W x 3 (RGB) or x 1 (grey). `in_place` allows the input to be reused."""
        _check_pixels(pixels)
        strength = self.options.strength
        if strength == 0:
            return pixels if in_place else pixels.copy()
        if pixels.shape[2] == 1:
            rgb = self(pixels.repeat(3, axis=2), alpha=alpha, in_place=True, threads=threads)
            return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None]
        size = (pixels.shape[1], pixels.shape[0])
        plain = alpha is None and space is None and self.restorer.working_size(*size) == size
        if plain and isinstance(self.restorer, PixelRestorer):
            source = convert_depth(pixels, np.float32)
            mixed = source + np.float32(strength) * (self.restorer.restore(source) - source)
            return convert_depth(mixed.clip(0, 1), pixels.dtype)
        correction = self.estimate(pixels, alpha=alpha, space=space)
        out = pixels if in_place and pixels.flags.carray else None
        return apply_correction(pixels, correction, strength, out=out, threads=threads)


def enhance(
    rgb: Array,
    method: str = "fast",
    strength: float = 1.0,
    model: StrPath | None = None,
    *,
    correction: SharedCorrection | None = None,
) -> Array:
    """Restore colour and contrast. The same shape and type come back; `rgb` is not changed.

    `rgb` is H x W x 3 in sRGB (not OpenCV's BGR): uint8, uint16, or float32 from 0 to 1.
    Grey (H x W) and RGBA work too. `strength` runs from 0 (unchanged) to 1.5, and `model`
    is a file from `seaglass train`. A set's `correction` takes the place of the method.
    """
    enhancer = Enhancer(EnhanceOptions(method, strength, model, correction=correction))
    rgb = np.asarray(rgb)
    if rgb.ndim == 2:
        return enhancer(rgb[..., None])[..., 0]
    if rgb.ndim == 3 and rgb.shape[2] == 4:
        return np.dstack([enhancer(rgb[..., :3], alpha=rgb[..., 3]), rgb[..., 3]])
    return enhancer(rgb)


def _check_pixels(pixels: Array) -> None:
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3) or pixels.size == 0:
        raise UsageError(f"pixels must be height x width x 3, not {pixels.shape}.")
    if pixels.dtype not in WHITE:
        raise UsageError(f"pixels must be uint8, uint16 or float32, not {pixels.dtype}.")
    # A little overshoot is normal after resampling. NaN fails both comparisons.
    if pixels.dtype.kind == "f" and not (pixels.min() >= -0.5 and pixels.max() <= 1.5):
        found = f"{pixels.min():g} to {pixels.max():g}"
        raise UsageError(f"floating-point pixels must run from 0 to 1, not {found}.")
