"""A made-up seabed in map metres: relief and reflectivity, with rocks, scars and wrecks."""

from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array


@dataclass(frozen=True)
class Seabed:
    """Two float32 grids. Cell (row, column) lies at `origin_m + cell_m * (column, row)`.

    Map points are (east, north), so row 0 is the southern edge. The `add_` methods change the
    grids in place.
    """

    relief_m: Array  # height above the mean level
    reflectivity: Array  # echo amplitude, about 1 for plain sediment
    cell_m: float
    origin_m: tuple[float, float] = (0.0, 0.0)

    def sample(self, east_m: Array, north_m: Array) -> tuple[Array, Array]:
        """Relief and reflectivity at 2-D arrays of map points. The edges continue as mirrors."""
        columns = ((east_m - self.origin_m[0]) / self.cell_m).astype(np.float32)
        rows = ((north_m - self.origin_m[1]) / self.cell_m).astype(np.float32)
        relief, reflectivity = (
            cv2.remap(grid, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            for grid in (self.relief_m, self.reflectivity)
        )
        return relief, reflectivity

    def add_target(
        self,
        east_m: float,
        north_m: float,
        *,
        radius_m: float = 0.4,
        height_m: float = 0.0,
        brightness: float = 8.0,
    ) -> None:
        """A round reflector. With a height it is a rock, and casts a shadow."""
        window, east, north = self._around(east_m, north_m, 3 * radius_m)
        bump = np.exp(-(east**2 + north**2) / radius_m**2)
        self.relief_m[window] += height_m * bump
        self.reflectivity[window] += (brightness - 1) * bump

    def add_wreck(
        self,
        east_m: float,
        north_m: float,
        *,
        length_m: float = 24.0,
        heading_deg: float = 35.0,
        design: int = 0,
    ) -> None:
        """A hull with a pointed bow, ribs, an open hold and a deckhouse off the centre line.

        Each `design` has the same outline, and its own deck.
        """
        vary = np.random.default_rng(design).uniform(-1, 1, 7) * (design != 0)
        window, east, north = self._around(east_m, north_m, 0.6 * length_m)
        sine, cosine = np.sin(np.radians(heading_deg)), np.cos(np.radians(heading_deg))
        fore = (east * sine + north * cosine) / (length_m / 2)
        beam = (east * cosine - north * sine) / (length_m / 8)
        half_width = 1 - np.clip(fore, 0, None) ** 2.5
        hull = (np.abs(beam) < half_width) & (fore > -1)
        rail = hull & (np.abs(beam) > half_width - 0.2)
        ribs = hull & (
            np.sin((22 + 8 * vary[0]) * fore + (9 + 9 * vary[1]) * fore**2 + 3 * vary[2]) > 0.6
        )
        hold = (np.abs(fore - 0.25 - 0.3 * vary[3]) < 0.17) & (
            np.abs(beam + 0.15 + 0.2 * vary[4]) < 0.45
        )
        house = (np.abs(fore + 0.5 + 0.3 * vary[5]) < 0.14) & (
            np.abs(beam - 0.25 + 0.3 * vary[6]) < 0.4
        )
        self.relief_m[window] += length_m / 30 * (hull + 0.2 * rail - 0.6 * hold + 0.7 * house)
        self.reflectivity[window] *= 1 + 0.6 * hull + 1.5 * ((rail | ribs | house) & ~hold)

    def _around(
        self, east_m: float, north_m: float, reach_m: float
    ) -> tuple[tuple[slice, slice], Array, Array]:
        """The cells within reach of a point, and their offsets east and north of it."""
        east = self.origin_m[0] + self.cell_m * np.arange(self.relief_m.shape[1]) - east_m
        north = self.origin_m[1] + self.cell_m * np.arange(self.relief_m.shape[0]) - north_m
        rows, columns = (
            slice(*np.searchsorted(axis, [-reach_m, reach_m])) for axis in (north, east)
        )
        return (rows, columns), east[None, columns], north[rows, None]


def make_seabed(
    width_m: float,
    height_m: float,
    *,
    seed: int = 0,
    cell_m: float = 0.2,
    origin_m: tuple[float, float] = (0.0, 0.0),
    detail: float = 1.0,
    hills_m: float = 0.15,
) -> Seabed:
    """Sediment patches, hummocks, trawl scars and rocks, at most 32,000 cells a side.

    `detail` scales all of those, and 0 gives blank seabed. `hills_m` is the standard deviation
    of the broad relief.
    """
    rng = np.random.default_rng(seed)
    shape = round(height_m / cell_m) + 1, round(width_m / cell_m) + 1
    hectares = width_m * height_m / 1e4

    def noise(wavelength_m: float) -> Array:
        step = max(wavelength_m / cell_m, 1.0)
        coarse = rng.standard_normal([int(side / step) + 2 for side in shape], np.float32)
        fine = cv2.resize(coarse, None, fx=step, fy=step, interpolation=cv2.INTER_CUBIC)
        return fine[: shape[0], : shape[1]]

    scars = np.zeros(shape, np.uint8)
    for _ in range(round(25 * hectares)):
        course = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.02) * np.arange(30)
        steps = 2.0 / cell_m * np.column_stack([np.cos(course), np.sin(course)])
        path = rng.uniform(0, shape[::-1]) + np.cumsum(steps, axis=0) - steps[:15].sum(axis=0)
        depth = int(rng.integers(80, 255))
        cv2.polylines(scars, [(16 * path).astype(np.int32)], False, depth, 1, cv2.LINE_AA, 4)
    grooves = cv2.GaussianBlur(scars.astype(np.float32) / 255, (0, 0), 0.3 / cell_m)

    relief = hills_m * noise(25) + detail * (0.02 * noise(3) + 0.008 * noise(0.9) - 0.2 * grooves)
    patches = 0.12 * np.tanh(3 * noise(14)) + 0.07 * noise(3) + 0.08 * noise(0.8)
    seabed = Seabed(relief, np.exp(detail * (patches - 0.3 * grooves)), cell_m, origin_m)
    for _ in range(round(30 * hectares * detail)):
        east, north = np.add(origin_m, rng.uniform(0, (width_m, height_m)))
        radius = rng.uniform(0.25, 0.7)
        seabed.add_target(east, north, radius_m=radius, height_m=0.5 * radius, brightness=1.7)
    return seabed
