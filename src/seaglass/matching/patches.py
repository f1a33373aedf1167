"""What TFeat sees: a despeckled image, the keypoints on it, and patches cut around them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.scene import Sampled, Scene

PATCH = 32  # samples a side
_MOST_AT_ONCE = 1000  # OpenCV's maps have under 32,768 rows
_SPECKLE_SAMPLES, _GAIN_SAMPLES, _CONTRAST_SAMPLES = 0.6, 4.0, 8.0

Detector = Callable[[], cv2.Feature2D]


def cut_patches(image: Array, centres: Array, frames: Array) -> Array:
    """N x 32 x 32 float32 from a float32 image, with 0 beyond its edges.

    `centres` is N x 2. `frames`, 2 x 2 or N x 2 x 2, takes a step in the patch to one in the image.
    """
    ticks = np.arange(PATCH, dtype=np.float32) - (PATCH - 1) / 2
    grid = np.stack([*np.meshgrid(ticks, ticks), np.ones((PATCH, PATCH), np.float32)])
    maps = np.dstack([np.broadcast_to(frames, (len(centres), 2, 2)), centres]).astype(np.float32)
    patches = np.empty((len(centres), PATCH, PATCH), np.float32)
    for start in range(0, len(centres), _MOST_AT_ONCE):
        part = slice(start, start + _MOST_AT_ONCE)
        x, y = (maps[part, axis] @ grid.reshape(3, -1) for axis in (0, 1))
        patches[part] = cv2.remap(image, x, y, cv2.INTER_LINEAR).reshape(-1, PATCH, PATCH)
    return patches


@cache
def sonar_sift() -> cv2.Feature2D:
    """Faint blobs count, and so do points along scars and ridges, which SIFT would drop."""
    return cv2.SIFT.create(contrastThreshold=0.01, edgeThreshold=40)


@cache
def sonar_brisk() -> cv2.Feature2D:
    """One octave, since scales are searched one by one."""
    return cv2.xfeatures2d.BRISK.create(thresh=12, octaves=0)


@dataclass(frozen=True, eq=False)
class Despeckled(Sampled):
    """Log amplitude, band-passed to unit local contrast: float32, and 0 where unusable."""

    values: Array
    usable: Array
    step: Array  # pixels (x, y) of the scene in a sample

    @classmethod
    def of(cls, scene: Scene, step: Array) -> "Despeckled":
        amplitude, usable = scene.averaged(step)

        def local_mean(values: Array, sigma: float) -> Array:
            total, weight = (cv2.GaussianBlur(x, (0, 0), sigma) for x in (values, usable))
            return total / (weight + 1e-6) * usable

        level = float(amplitude.sum() / max(usable.sum(), 1))
        logged = np.log1p(amplitude / (0.3 * level + 1e-30))
        band = local_mean(logged, _SPECKLE_SAMPLES) - local_mean(logged, _GAIN_SAMPLES)
        for axis in 0, 1:  # stripes, from the gain of a ping or of a range
            band -= usable * band.sum(axis, keepdims=True) / (usable.sum(axis, keepdims=True) + 16)
        power = local_mean(band * band, _CONTRAST_SAMPLES)
        values = np.clip(band / np.sqrt(power + (0.05 * power.mean() + 1e-12)), -4, 4)
        return cls(values, usable, np.divide(scene.shape, usable.shape)[::-1])

    def keypoints(self, detector: Detector) -> Array:
        """N x 2 samples, so ordered that any first few are both strong and well spread."""
        grey = cv2.convertScaleAbs(cv2.GaussianBlur(self.values, (0, 0), 0.8), None, 40, 128)
        mask = cv2.erode(self.usable.astype(np.uint8), np.ones((5, 5), np.uint8))
        found = np.array([(*k.pt, -k.response) for k in detector().detect(grey, mask)])
        if not len(found):
            return np.empty((0, 2))
        points = found[np.lexsort(found.T), :2]
        # A point's rank is the number of ever coarser grids in which it is the best of its cell.
        rank = np.zeros(len(points))
        for cell in 3, 6, 12, 24:
            rank[np.unique(points // cell @ (1, 1j), return_index=True)[1]] += 1
        return points[np.argsort(-rank, kind="stable")[: np.count_nonzero(rank)]]
