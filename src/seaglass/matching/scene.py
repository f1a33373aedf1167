"""One image made ready for matching: its usable pixels, and its texture at any sampling."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.masks import remove_interference, seabed_mask
from seaglass.matching.whitening import whiten

_KEPT_SAMPLES = 5e6  # in the views that a scene remembers


class Sampled:
    """An image that has a sample every `step` (x, y) pixels of its scene."""

    step: Array

    def to_pixels(self, samples: Array) -> Array:
        return (samples + 0.5) * self.step - 0.5

    def to_samples(self, pixels: Array) -> Array:
        return (pixels + 0.5) / self.step - 0.5


@dataclass(frozen=True, eq=False)
class View(Sampled):
    """A scene sampled every `step` (x, y) pixels. Its arrays are float32, and 0 where unusable."""

    relief: Array  # log amplitude, less its local mean
    usable: Array  # 0 or 1
    step: Array

    @cached_property
    def texture(self) -> Array:
        """What is correlated: free of gain, stripes and dominant directions, of unit variance."""
        texture = self._levelled(self.relief)
        for axis in (0, 1):
            count = self.usable.sum(axis, keepdims=True)
            texture -= self.usable * (texture.sum(axis, keepdims=True) / (count + 8))
        return self._levelled(whiten(texture) * self.usable)

    @property
    def is_oversampled(self) -> bool:
        """Whether neighbours are alike both ways, as in an enlarged image with no finer detail."""
        relief = self.relief
        alike = min((relief[1:] * relief[:-1]).sum(), (relief[:, 1:] * relief[:, :-1]).sum())
        return bool(alike > 0.55 * (relief * relief).sum())

    def _levelled(self, values: Array) -> Array:
        power = cv2.blur(values * values, (13, 13)) / (cv2.blur(self.usable, (13, 13)) + 1e-3)
        power = cv2.blur(np.maximum(power, 0), (5, 5))
        return np.clip(values / np.sqrt(power + (0.02 * power.mean() + 1e-12)), -3, 3)

    def clear(self, radius: int, share: float) -> Array:
        """The samples around which at least this share of a patch is usable."""
        return cv2.blur(self.usable, (2 * radius + 1,) * 2, borderType=cv2.BORDER_CONSTANT) > share

    def probes(self, count: int, radius: int) -> Array:
        """Up to `count` pixels (x, y), well spread, around which there is most to recognise."""
        clear = self.clear(radius, 0.75)
        spacing = 0.7 * np.sqrt(np.count_nonzero(clear) / count)
        # Smoothing keeps speckle, which is strongest in shadows, from passing for detail.
        smooth = cv2.GaussianBlur(self.relief, (0, 0), 1.0)
        corners = cv2.goodFeaturesToTrack(
            smooth, count, 1e-4, spacing, mask=clear.view(np.uint8), blockSize=radius
        )
        return np.empty((0, 2)) if corners is None else self.to_pixels(corners.reshape(-1, 2))


class Scene:
    """A 2-D image of echo strength, in any unit, with NaN as missing."""

    def __init__(self, image: Array, mask: Array | None = None) -> None:
        with np.errstate(over="ignore"):
            amplitude = np.array(image, np.float32, order="C")
        present = np.isfinite(amplitude)
        if mask is not None:
            present &= mask != 0
        if image.dtype.kind in "if":
            _to_amplitude(amplitude, present)
        amplitude[~present] = 0
        remove_interference(amplitude)
        self.shape: tuple[int, int] = amplitude.shape
        self.usable = seabed_mask(amplitude, present)
        amplitude *= self.usable
        self.area = int(np.count_nonzero(self.usable))
        self._halvings = [(amplitude, self.usable.astype(np.float32))]
        self._views: dict[tuple[int, int], View] = {}

    def view(self, step_x: float, step_y: float | None = None) -> View:
        """Steps are rounded to a sixth of an octave, so that near requests share one view."""
        key = round(6 * np.log2(step_x)), round(6 * np.log2(step_y or step_x))
        view = self._views.pop(key, None) or self._make_view(2 ** (np.array(key) / 6))
        while sum(kept.usable.size for kept in self._views.values()) > _KEPT_SAMPLES:
            del self._views[next(iter(self._views))]  # the one unused for longest
        self._views[key] = view
        return view

    def averaged(self, step: Array) -> tuple[Array, Array]:
        """Mean amplitude over cells of about `step` (x, y) pixels, and which cells are usable."""
        level = max(int(np.log2(step.min())), 0)
        while len(self._halvings) <= level:
            finer = self._halvings[-1]
            self._halvings.append(_resized(finer, np.array(finer[0].shape[::-1]) / 2))
        total, share = _resized(self._halvings[level], self.shape[::-1] / step)
        usable = (share > 0.7).astype(np.float32)
        return total / np.maximum(share, 0.7) * usable, usable

    def _make_view(self, step: Array) -> View:
        amplitude, usable = self.averaged(step)
        # The floor keeps the noise in shadows from outweighing the seabed.
        logged = np.log1p(amplitude / (0.5 * amplitude.sum() / max(usable.sum(), 1) + 1e-30))
        # The mean is over usable samples only, so that the edge of a mask leaves no outline.
        total, weight = (cv2.GaussianBlur(layer, (11, 11), 2.0) for layer in (logged, usable))
        relief = (logged - total / (weight + 1e-6)) * usable
        return View(relief, usable, np.divide(self.shape, usable.shape)[::-1])


def _to_amplitude(values: Array, present: Array) -> None:
    """In place: bring any unit, decibels included, to 0 and up, and drop markers such as -9999."""
    every = values.size // 20_000 | 1
    sample = values.ravel()[::every][present.ravel()[::every]].astype(float)
    sample = sample[(sample > sample.min(initial=np.inf)) & (sample < sample.max(initial=-np.inf))]
    if not sample.size:
        values[:] = values > values.min(initial=np.inf, where=present)
        return
    low, high = np.percentile(sample, [0.1, 99.9]).tolist()
    floor = min(low, 0)
    span = high - floor or 1.0
    present &= (values > floor - 3 * span) & (values < floor + 1000 * span)
    np.clip(values, floor, floor + 10 * span, out=values)
    values -= floor
    values /= span


def _resized(layers: tuple[Array, Array], size: Array) -> tuple[Array, Array]:
    width, height = np.maximum(np.rint(size), 1).astype(int)
    first, second = (cv2.resize(x, (width, height), interpolation=cv2.INTER_AREA) for x in layers)
    return first, second
