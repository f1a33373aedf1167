"""A smooth, non-rigid map from A to B, and its robust fit to measured points."""

from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.pose import fit_affine, transform


@dataclass(frozen=True, eq=False)
class Warp:
    """An affine map plus offsets, in pixels of B, on a square grid over A.

    Node (row, column) of `offsets` (rows x columns x 2) lies at
    `origin_px + spacing_px * (column, row)`. Beyond the grid the nearest offset holds.
    """

    affine: Array
    offsets: Array
    origin_px: Array
    spacing_px: float

    @classmethod
    def flat(cls, affine: Array) -> "Warp":
        return cls(affine, np.zeros((1, 1, 2)), np.zeros(2), 1.0)

    @property
    def mirrors(self) -> bool:
        return bool(np.linalg.det(self.affine[:, :2]) < 0)

    def __call__(self, xy: Array) -> Array:
        """Points of A, shape (..., 2), to points of B."""
        nodes, shares = _corners((xy - self.origin_px) / self.spacing_px, self.offsets.shape)
        return transform(self.affine, xy) + _gather(self.offsets, nodes, shares)


def fit_warp(
    points_a: Array,
    points_b: Array,
    weights: Array,
    guess: Array,
    *,
    spacing_px: float,
    tolerance_px: float,
    smooth_nodes: float,
    supple: bool = False,
) -> tuple[Warp, Array]:
    """Fit an affine map, then ever finer offsets, down to a Gaussian of `smooth_nodes`.

    Each stage gives little weight to the points that disagree with the one before, so a patch
    of false points cannot pull the warp to itself. Returns each point's distance from it too.
    """
    trust = weights
    for _ in range(1 if supple else 3):
        affine = fit_affine(points_a, points_b, trust, guess)
        residual = points_b - transform(affine, points_a)
        trust = _reweighted(weights, residual, tolerance_px)

    if supple:
        trust = weights
    origin = points_a.min(axis=0) - 2 * spacing_px
    places = (points_a - origin) / spacing_px
    columns, rows = np.ceil(places.max(axis=0)).astype(int) + 3
    offsets = np.zeros((rows, columns, 2))
    nodes, shares = _corners(places, offsets.shape)
    for widths in _stages(rows, columns, smooth_nodes, supple):
        sums = [
            np.bincount(nodes.ravel(), (shares * value).ravel(), rows * columns)
            for value in (trust * residual[:, 0], trust * residual[:, 1], trust)
        ]
        spread = _blur(np.stack(sums, axis=-1).reshape(rows, columns, 3), widths)
        # The added weight, about that of one point, lets the coarser stage stand in the gaps.
        change = spread[..., :2] / (spread[..., 2:] + weights.mean() / (2 * np.pi * widths.prod()))
        offsets += change
        residual = residual - _gather(change, nodes, shares)
        if not supple or widths.max() == smooth_nodes:
            trust = _reweighted(weights, residual, tolerance_px)
    return Warp(affine, offsets, origin, spacing_px), np.hypot(*residual.T)


def _stages(rows: int, columns: int, finest: float, by_rows: bool) -> Array:
    """Widths (x, y) of the Gaussians, in nodes.

    Sway, surge and yaw move whole pings, so `by_rows` narrows them along the track first. What
    matched at one range then carries to the others.
    """
    octaves = np.arange(max(int(np.log2(max(rows, columns) / 4 / finest)), 0), 0, -1)
    if not by_rows:
        return finest * 2.0 ** np.array([(each, each) for each in [*octaves, 0, 0]])
    across = octaves[finest * 2.0**octaves <= columns / 3].max(initial=0)
    down = [(max(across, each), each) for each in [*octaves, 0]]
    return finest * 2.0 ** np.array([*down, *((each, 0) for each in range(across, -1, -1)), (0, 0)])


def _reweighted(weights: Array, residual: Array, tolerance_px: float) -> Array:
    squared = residual[:, 0] ** 2 + residual[:, 1] ** 2
    scale = max(tolerance_px**2, 2 * float(weights @ np.sqrt(squared) / weights.sum()) ** 2)
    return weights / (1 + squared / scale) ** 2


def _blur(grid: Array, widths: Array) -> Array:
    """A Gaussian of these widths (x, y), whose cost does not grow with them."""
    shrink = np.maximum(widths // 4, 1)
    if shrink.max() < 2:
        return cv2.GaussianBlur(grid, (0, 0), widths[0], None, widths[1], cv2.BORDER_CONSTANT)
    size = grid.shape[1::-1]
    small = cv2.resize(
        grid, np.ceil(size / shrink).astype(int).tolist(), interpolation=cv2.INTER_AREA
    )
    return cv2.resize(_blur(small, widths / shrink), size)


def _corners(places: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The four nodes around each place, as flat indices, and their bilinear shares."""
    rows, columns = shape[:2]
    x = np.clip(np.nan_to_num(places[..., 0]), 0, columns - 1)
    y = np.clip(np.nan_to_num(places[..., 1]), 0, rows - 1)
    left, top = x.astype(np.intp), y.astype(np.intp)
    right, bottom = np.minimum(left + 1, columns - 1), np.minimum(top + 1, rows - 1)
    x, y, top, bottom = x - left, y - top, top * columns, bottom * columns
    return (
        np.stack([top + left, top + right, bottom + left, bottom + right]),
        np.stack([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y]),
    )


def _gather(grid: Array, nodes: Array, shares: Array) -> Array:
    return (grid.reshape(-1, 2).take(nodes, axis=0) * shares[..., None]).sum(axis=0)
