"""A line's echoes on disk, in ground range and at one cell size, ready to be drawn."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.mapping.lines import Correction, as_columns, from_columns, travel_m
from seaglass.sonar.gain import Gain
from seaglass.sonar.rows import in_parts, swath_rows
from seaglass.sonar.swath import Swath


@dataclass(frozen=True)
class Strip:
    """Rows follow the line; 2 * `columns` cells run from far port to far starboard.

    Values are the square root of normalised amplitude, float16, with NaN missing.
    """

    path: Path
    cell_m: float
    columns: int
    correction: Correction = field(default_factory=Correction)

    def values(self) -> Array:
        return np.memmap(self.path, np.float16, "r").reshape(-1, 2 * self.columns)

    def logged_poses(self) -> Array:
        """A POSE for each row, by the navigation alone."""
        return np.load(self.path.with_suffix(".npy"))

    def poses(self) -> Array:
        return self.correction.apply(self.logged_poses())


def write_strip(
    path: Path, swath: Swath, poses: Array, pings: range, gain: Gain, cell_m: float, scale: float
) -> tuple[Strip, Array]:
    """Write one line of a log, whose every ping is in `poses`. Also gives some of its values."""
    own = poses[pings.start : pings.stop]
    # Pings that fall within one cell are averaged, which also quietens their speckle.
    starts = np.r_[np.flatnonzero(np.diff(travel_m(own) // cell_m, prepend=-1)), len(own)]
    if len(starts) < 3:
        starts = np.array([0, len(own) // 2, len(own)])
    rows = np.add.reduceat(as_columns(own), starts[:-1]) / np.diff(starts)[:, None]
    np.save(path.with_suffix(".npy"), from_columns(rows))
    columns = int(own["reach_m"].max() / cell_m) + 1
    stride = len(rows) * columns // 5000 | 1
    sample = []
    with path.open("wb") as file:
        for part in in_parts(starts + pings.start, columns):
            amplitude = swath_rows(swath, part, cell_m / scale, columns, poses["altitude_m"], gain)
            values = np.sqrt(np.minimum(amplitude, 1e4, out=amplitude), out=amplitude)
            file.write(values.astype(np.float16).data)
            sample.append(values.ravel()[::stride].copy())
    return Strip(path, cell_m, columns), np.concatenate(sample)
