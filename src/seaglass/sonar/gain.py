"""Empirical gain normalisation: what the sonar adds to the picture, learnt from the survey.

Log amplitude is modelled as a sum: the beam pattern (by angle), the loss left after the
recorder's own gain (by range), the fade of each range setting, each line's level, and the seabed.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from seaglass.core.arrays import Array
from seaglass.sonar.log import MAX_RANGE_M, spread
from seaglass.sonar.swath import SIDES, Swath

# One echo. `ground_m` is negative to port.
ECHO = np.dtype(
    [("ping", "i4"), *((name, "f4") for name in ("ground_m", "altitude_m", "reach_m", "level"))]
)
_BINS = (90, 256, 24)  # angle, range, fraction of the range setting
_OUTLIER = 1.0  # in log amplitude: shadows and targets pull no harder than this


def sample_echoes(swath: Swath, pings: Array, altitude_m: Array, cell_m: float) -> Array:
    """ECHO rows from all over the seabed that `pings` cover. `altitude_m` is for every ping."""
    pings = pings[spread(len(pings), 160)]
    altitude, reach = altitude_m[pings], swath.reach_m[pings]
    # Each ping is sampled at other places, so that together they leave no gaps.
    fractions = (np.arange(128) + (np.arange(len(pings))[:, None] * 0.618) % 1) / 128
    ground = fractions * ground_reach_m(swath, reach, altitude)[:, None]
    echoes = np.zeros((2, *ground.shape), ECHO)
    for side, sign, part in zip(SIDES, (-1, 1), echoes, strict=True):
        part["ping"], part["ground_m"] = pings[:, None], sign * ground
        part["altitude_m"], part["reach_m"] = altitude[:, None], reach[:, None]
        with np.errstate(divide="ignore"):
            part["level"] = np.log(swath.on_ground(side, pings, ground, altitude, cell_m))
    return echoes[np.isfinite(echoes["level"])]


def ground_reach_m(swath: Swath, reach_m: Array, altitude_m: Array) -> Array:
    return reach_m if swath.ground_range else np.sqrt(np.maximum(reach_m**2 - altitude_m**2, 0))


def _setting(reach_m: Array) -> Array:
    return np.round(np.log(reach_m) * 12).astype(int)


def _places(ground_m: Array, altitude_m: Array, reach_m: Array) -> list[Array]:
    """Where an echo falls in each of the three tables, in bins."""
    slant_m = np.maximum(np.hypot(ground_m, altitude_m), 0.5)
    shares = (
        np.arctan2(np.abs(ground_m), altitude_m) / (np.pi / 2),
        np.log(2 * slant_m) / np.log(2 * MAX_RANGE_M),
        slant_m / reach_m,
    )
    return [np.clip(share, 0, 1) * (bins - 1) for share, bins in zip(shares, _BINS, strict=True)]


@dataclass(frozen=True)
class Gain:
    """The model for one line. The first axis of each table is the side, port first."""

    beam: Array  # (2, angles)
    loss: Array  # (2, ranges)
    settings: Array  # (settings,) sorted
    fade: Array  # (2, settings, fractions), with the line's level added

    def normalise(
        self, amplitude: Array, side: int, ground_m: Array, altitude_m: Array, reach_m: Array
    ) -> Array:
        """Amplitude over what a plain seabed would give. `ground_m` is (columns,) or 2-D."""
        rows, columns = amplitude.shape
        # The model is smooth, so a few hundred columns of it are enough.
        ground_m = np.atleast_2d(ground_m).astype(np.float32)
        size = (min(columns, 320), len(ground_m))
        ground_m = cv2.resize(ground_m, size, interpolation=cv2.INTER_LINEAR)
        angle, slant, fraction = _places(ground_m, altitude_m[:, None], reach_m[:, None])
        setting = np.abs(self.settings - _setting(reach_m)[:, None]).argmin(axis=1)
        tables = self.beam[side], self.loss[side], self.fade[side].ravel()
        places = angle, slant, fraction + setting[:, None] * _BINS[2]
        level = sum(np.interp(p, np.arange(len(t)), t) for p, t in zip(places, tables, strict=True))
        return amplitude * cv2.resize(np.exp(-level, dtype=np.float32), (columns, rows))


def fit_gains(
    lines: Sequence[Array], sonars: Sequence[Hashable], cells: Sequence[Array] | None = None
) -> list[Gain]:
    """A Gain for each line, from its ECHO rows. Lines of one sonar share their patterns.

    `cells` numbers the patch of seabed under each echo. Lines are levelled where they share it.
    """
    echoes = np.concatenate(lines)
    line = np.repeat(np.arange(len(lines)), [len(own) for own in lines])
    kinds = {sonar: index for index, sonar in enumerate(dict.fromkeys(sonars))}
    sonar = np.array([kinds[name] for name in sonars])
    settings, setting = np.unique(_setting(echoes["reach_m"]), return_inverse=True)
    side = (echoes["ground_m"] > 0).astype(int)
    transducer = sonar[line] * 2 + side
    run = (line * 2 + side) * len(settings) + setting  # one side of one line at one setting

    rows = transducer, transducer, transducer * len(settings) + setting
    tables = [
        np.zeros((len(kinds) * 2 * n, bins))
        for n, bins in zip((1, 1, len(settings)), _BINS, strict=True)
    ]
    places = _places(echoes["ground_m"], echoes["altitude_m"], echoes["reach_m"])
    entries = [r * b + p.round().astype(int) for r, b, p in zip(rows, _BINS, places, strict=True)]
    levels = np.zeros(len(lines) * 2 * len(settings))
    left = echoes["level"].astype(float)
    for turn in range(8):
        limit = np.inf if turn < 2 else _OUTLIER
        levels += (step := _means(run, np.clip(left, -limit, limit), len(levels)))
        left -= step[run]
        for table, entry in zip(tables, entries, strict=True):
            table += (step := _smooth_means(entry, np.clip(left, -limit, limit), table.shape))
            left -= step.ravel()[entry]
    if cells is not None:
        levels += _overlap_levels(left, run, np.concatenate(cells), len(levels))

    beam, loss = (table.reshape(len(kinds), 2, -1) for table in tables[:2])
    fade = tables[2].reshape(len(kinds), 2, len(settings), -1)
    gains = []
    for own, kind, level in zip(lines, sonar, levels.reshape(len(lines), 2, -1), strict=True):
        used = np.flatnonzero(np.isin(settings, _setting(own["reach_m"])))
        own_fade = (fade[kind] + level[..., None])[:, used]
        gains.append(Gain(beam[kind], loss[kind], settings[used], own_fade))
    return gains


def _means(group: Array, values: Array, groups: int) -> Array:
    return np.bincount(group, values, groups) / np.maximum(np.bincount(group, None, groups), 1)


def _smooth_means(entry: Array, values: Array, shape: tuple[int, ...]) -> Array:
    """The mean in each bin of a table, leaning on its neighbours where it has few values."""
    sums, counts = (
        np.bincount(entry, weights, shape[0] * shape[1]).reshape(shape).astype(float)
        for weights in (values, None)
    )

    def blur(table: Array) -> Array:
        near, wide = (gaussian_filter1d(table, bins, mode="constant") for bins in (0.8, 6))
        return near + 1e-3 * wide

    return blur(sums) / (blur(counts) + 1e-9)


def _overlap_levels(left: Array, run: Array, cells: Array, runs: int) -> Array:
    """Offsets that make runs agree on shared seabed, so that a line over mud stays dark."""
    cell = np.unique(cells, return_inverse=True)[1]
    visits, visit = np.unique(cell * runs + run, return_inverse=True)
    cell, run = np.divmod(visits, runs)
    weight = np.bincount(visit).astype(float)
    seen = _means(visit, np.clip(left, -2 * _OUTLIER, 2 * _OUTLIER), len(visits))
    offsets = np.zeros(runs)
    for _ in range(200):
        seabed = np.bincount(cell, weight * (seen - offsets[run])) / np.bincount(cell, weight)
        # The slight shrinkage stops small errors from adding up across a wide survey.
        held = 1.005 * np.bincount(run, weight, runs) + 1e-9
        offsets = np.bincount(run, weight * (seen - seabed[cell]), runs) / held
    return offsets


@dataclass(frozen=True)
class Tone:
    """Maps the square root of normalised amplitude to grey levels."""

    middle: float
    spread: float

    @classmethod
    def of(cls, values: Array) -> "Tone":
        values = values[np.isfinite(values)]
        if not len(values):
            return cls(1.0, 1.0)
        low, middle, high = np.percentile(values.astype(np.float32), [2, 50, 98])
        return cls(float(middle), max(float(high - low), 0.05 * float(middle), 1e-6))

    def grey(self, values: Array) -> Array:
        """uint8 from 1 to 255, and 0 for NaN."""
        level = 0.43 + (values.astype(np.float32) - self.middle) * (0.72 / self.spread)
        # A soft shoulder keeps the shape of bright targets.
        excess = np.maximum(level - 0.7, 0)
        level += 0.3 * excess / (0.3 + excess) - excess
        return np.nan_to_num(np.clip(level, 0, 1) * 254 + 1.5).astype(np.uint8)
