"""How finely two images are sampled, and how a large view is cut into tiles.

A step is the number of pixels of A in a sample; a scale, the pixels of B in a pixel of A.
"""

from itertools import pairwise, product

import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.blocks import CELL, Window
from seaglass.matching.scene import Scene, View

TILE = 40 * CELL  # samples a side, at most
_QUICK_SAMPLES = 60_000
_MOST_SAMPLES = 3e6  # no finer view is made


def views_for(a: Scene, b: Scene, affine: Array, step: float) -> tuple[View, View]:
    """A at `step`, and B at the sampling that shows the same detail."""
    return a.view(step), b.view(*(step * np.linalg.norm(affine[:, :2], axis=1)))


def _finest_step(a: Scene, b: Scene, scale: float) -> float:
    """Two pixels, which average out some speckle, unless an image is too small to spare them."""
    smaller = min(a.area * scale, b.area / scale)
    return float(max(np.clip(np.sqrt(smaller) / 80, 1, 2) / np.sqrt(scale), 1, 1 / scale))


def first_step(a: Scene, b: Scene, scale: float) -> float:
    """A step at which a stretch of the smaller image, up to twice as long as wide, is quick."""
    area_a, area_b = (min(scene.area, 2 * min(scene.shape) ** 2) for scene in (a, b))
    step, finest = (
        np.sqrt(min(area_a, area_b / scale**2) / _QUICK_SAMPLES),
        _finest_step(a, b, scale),
    )
    return float(step) if step > 1.2 * finest else finest


def affordable_step(a: Scene, b: Scene, scale: float) -> float:
    """The finest step that is worth its memory."""
    return max(float(np.sqrt(max(a.usable.size, b.usable.size / scale**2) / _MOST_SAMPLES)), 1.0)


def finer_steps(a: Scene, b: Scene, scale: float, step: float) -> list[float]:
    """Steps below this one, about an octave apart, down to the finest that is affordable."""
    finest = max(_finest_step(a, b, scale), affordable_step(a, b, scale))
    levels = max(int(np.ceil(np.log2(step / finest) - 0.25)), 0)
    return list(np.geomspace(step, finest, levels + 1)[1:])


def tiles(view: View) -> list[Window]:
    """Windows of nearly equal size, on one grid of cells, that hold something usable."""
    sides = []
    for length in view.usable.shape:
        edges = np.linspace(0, length // CELL, -(-length // TILE) + 1).astype(int) * CELL
        sides.append([slice(*pair) for pair in pairwise(edges.tolist())])
    return [(rows, cols) for rows, cols in product(*sides) if view.usable[rows, cols].any()]


def tile_around(view: View, point_px: Array) -> Window:
    starts = np.minimum(
        view.to_samples(point_px)[::-1] - TILE / 2, np.subtract(view.usable.shape, TILE)
    )
    top, left = np.maximum(starts, 0).astype(int).tolist()
    return slice(top, top + TILE), slice(left, left + TILE)
