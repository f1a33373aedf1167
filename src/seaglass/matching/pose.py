"""Affine maps between images, and what a caller may already know of one."""

from dataclasses import dataclass, field

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError


def transform(affine: Array, xy: Array) -> Array:
    """Apply a 2 x 3 map to points of shape (..., 2)."""
    return xy @ affine[:, :2].T + affine[:, 2]


def invert(affine: Array) -> Array:
    linear = np.linalg.inv(affine[:, :2])
    return through(linear, affine[:, 2], np.zeros(2))


def through(linear: Array, point_a: Array, point_b: Array) -> Array:
    """The 2 x 3 map with this 2 x 2 part that takes `point_a` to `point_b`."""
    return np.column_stack([linear, point_b - linear @ point_a])


def turn(degrees: float) -> Array:
    """The 2 x 2 rotation, clockwise on the screen."""
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cosine, -sine], [sine, cosine]])


def shear(sway: float) -> Array:
    """The 2 x 2 map of a sonar that slips sideways by `sway` pixels each ping."""
    return np.array([[1, sway], [0, 1]])


def turn_of(linear: Array) -> float:
    """Degrees, from -180 to 180, of the rotation nearest to a map, after any mirroring of x."""
    (xx, xy), (yx, yy) = linear[:, :2] * (np.sign(np.linalg.det(linear[:, :2])), 1)
    return float(np.degrees(np.arctan2(yx - xy, xx + yy)))


def scale_of(affine: Array) -> float:
    return float(np.sqrt(abs(np.linalg.det(affine[:, :2]))))


def is_plausible(affine: Array, *, mirrored: bool = False) -> bool:
    """Whether two sonar images could be so related, with room to spare."""
    if not np.isfinite(affine).all() or (np.linalg.det(affine[:, :2]) < 0) != mirrored:
        return False
    most, least = np.linalg.svd(affine[:, :2], compute_uv=False)
    return bool(least > 0.3 and most < min(3.3, 3 * least))


def pixel_grid(columns: Array, rows: Array) -> Array:
    """Every (x, y), shape (rows, columns, 2)."""
    return np.stack(np.meshgrid(columns, rows), axis=-1)


def inside(xy: Array, shape: tuple[int, ...]) -> Array:
    """Which points (..., 2) fall on an image of this (height, width)."""
    x, y = xy[..., 0], xy[..., 1]
    return (x >= -0.5) & (x < shape[1] - 0.5) & (y >= -0.5) & (y < shape[0] - 0.5)


def near(points: Array, others: Array, cell_px: float) -> Array:
    """Which points (N x 2) share a cell of a square grid with one of the others."""
    cells, taken = (np.floor(xy / cell_px) @ (1, 1j) for xy in (points, others))
    return np.isin(cells, taken)


def fit_affine(
    points_a: Array, points_b: Array, weights: Array, guess: Array, firm_px: float = 4.0
) -> Array:
    """Weighted least squares. `guess` holds along any line where points spread under `firm_px`."""
    total = weights.sum()
    centre_a, centre_b = weights @ points_a / total, weights @ points_b / total
    from_a, from_b = points_a - centre_a, points_b - centre_b
    weighted = from_a.T * weights / total
    hold = firm_px**2
    linear = np.linalg.solve(
        weighted @ from_a + hold * np.eye(2), weighted @ from_b + hold * guess[:, :2].T
    )
    return through(linear.T, centre_a, centre_b)


@dataclass(frozen=True, eq=False)
class Prior:
    """A rough pose. Only matches that agree with it are sought, and only those are reported.

    `affine` (2 x 3) takes pixels of A to pixels of B, and may mirror. The truth lies within
    `max_shift_px` of it, in pixels of A (None: anywhere), within `max_turn_deg` of its rotation,
    and within about 15% of its scale.
    """

    affine: Array = field(default_factory=lambda: np.eye(2, 3))
    max_shift_px: float | None = None
    max_turn_deg: float = 10.0

    def __post_init__(self) -> None:
        affine = np.array(self.affine, float)
        if affine.shape != (2, 3) or not np.isfinite(affine).all():
            raise UsageError("a prior's affine map must be 2 x 3 finite numbers.")
        stretches = np.linalg.svd(affine[:, :2], compute_uv=False)
        if not 1 / 8 <= stretches[1] <= stretches[0] <= 8:
            raise UsageError("a prior's scale must lie between 1/8 and 8.")
        if self.max_shift_px is not None and not 0 < self.max_shift_px < np.inf:
            raise UsageError("a prior's largest shift must be a positive number of pixels.")
        if not 0 <= self.max_turn_deg <= 180:
            raise UsageError("a prior's largest turn must lie between 0 and 180 degrees.")
        object.__setattr__(self, "affine", affine)

    def shifts(self, points_a: Array, points_b: Array) -> Array:
        """How far, in pixels of A, each pair of points is from this pose."""
        return np.linalg.norm(transform(invert(self.affine), points_b) - points_a, axis=1)

    def allows(self, points_a: Array, points_b: Array, affine: Array) -> bool:
        """Whether a fitted map and its points agree, give or take the error of the fit."""
        extra = np.linalg.solve(self.affine[:, :2], affine[:, :2])
        if np.linalg.det(extra) <= 0 or not 0.8 < scale_of(extra) < 1.25:
            return False
        shifts = self.shifts(points_a, points_b)
        near = self.max_shift_px is None or np.median(shifts) <= self.max_shift_px + 2
        return bool(near) and abs(turn_of(extra)) <= self.max_turn_deg + 2
