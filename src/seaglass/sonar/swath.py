"""The port and starboard channels of one frequency, joined ping by ping."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import median_filter

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.sonar.log import PING, Channel, Log, Side, reach_m

SIDES: tuple[Side, Side] = ("port", "starboard")


@dataclass(frozen=True)
class Beam:
    """One side of a swath."""

    channel: Channel
    rows: Array  # the channel's row for each ping of the swath; -1 where it has none
    padded: bool  # long runs of zeros are missing data, not shadow

    def at(self, pings: Array, range_m: Array, cell_m: float) -> Array:
        """Amplitude at `range_m`, (pings, columns) or (columns,), averaged over about `cell_m`."""
        rows = self.rows[pings]
        table, samples = self.channel.pings[rows], self.channel.samples(rows)
        if self.padded:
            _blank_padding(samples)
        samples[rows < 0] = np.nan
        merged = int(np.clip(cell_m / np.median(table["step_m"]) + 0.3, 1, samples.shape[1]))
        if merged > 1:
            width = samples.shape[1] // merged
            whole = samples[:, : width * merged]
            samples = cv2.resize(whole, (width, len(rows)), interpolation=cv2.INTER_AREA)
        per_metre = (1 / (merged * table["step_m"][:, None])).astype(np.float32)
        place = (range_m.astype(np.float32) - table["start_m"][:, None]) * per_metre
        count = (table["count"] // merged)[:, None].astype(np.float32)
        outside = (place < 0) | (place > count)
        place = np.clip(place - 0.5, 0, np.maximum(count - 1.01, 0), out=place)
        left = place.astype(np.int32)
        place -= left
        left += np.arange(len(rows), dtype=np.int32)[:, None] * samples.shape[1]
        near, far = samples.take(left), samples.take(left + 1, mode="clip")
        amplitude = near + (far - near) * place
        amplitude[outside] = np.nan
        return amplitude


def _blank_padding(samples: Array) -> None:
    """Zeros that reach either end of a ping, or span a twelfth of it, become NaN."""
    span = samples.shape[1] // 12 | 1
    empty = np.pad(~(samples > 0), ((0, 0), (span, span)), constant_values=True)
    runs = cv2.morphologyEx(empty.view(np.uint8), cv2.MORPH_OPEN, np.ones((1, span), np.uint8))
    samples[runs[:, span:-span] > 0] = np.nan


def _is_padded(samples: Array) -> bool:
    """A true echo of zero is the tail of a spread of faint ones; padding stands alone."""
    heard = samples[samples > 0]
    if not len(heard):
        return True
    faint = np.count_nonzero(heard < 0.1 * np.median(heard))
    return bool(np.count_nonzero(samples == 0) >= 10 * faint)


@dataclass(frozen=True)
class Swath:
    log: Log
    beams: dict[Side, Beam]
    pings: Array  # of PING: the navigation of each ping
    reach_m: Array  # (pings,) the range setting, free of one-ping glitches
    has_range: bool  # else every range is nominal

    @property
    def frequency_khz(self) -> float:
        return max(beam.channel.frequency_khz for beam in self.beams.values())

    @property
    def step_m(self) -> float:
        return float(np.median(self.pings["step_m"]))

    @property
    def ground_range(self) -> bool:
        return any(beam.channel.ground_range for beam in self.beams.values())

    def blocks(self, pings: Array, columns: int) -> list[Array]:
        """`pings` in parts that are small enough to hold, at `columns` values each."""
        size = min(beam.channel.block_pings for beam in self.beams.values())
        size = max(1, min(size, (1 << 20) // columns))
        return np.array_split(pings, -(-len(pings) // size))

    def at(self, side: Side, pings: Array, range_m: Array, cell_m: float) -> Array:
        """As Beam.at, with NaN for a side that was not recorded."""
        columns = range_m.shape[-1]
        if side not in self.beams:
            return np.full((len(pings), columns), np.nan, np.float32)
        range_m = np.broadcast_to(range_m, (len(pings), columns))
        parts = self.blocks(np.arange(len(pings)), columns)
        return np.vstack([self.beams[side].at(pings[p], range_m[p], cell_m) for p in parts])

    def on_ground(
        self, side: Side, pings: Array, ground_m: Array, altitude_m: Array, cell_m: float
    ) -> Array:
        """Amplitude at distances from the track, over a flat seabed, (pings, columns)."""
        height = np.zeros(1) if self.ground_range else altitude_m
        squared = np.square(ground_m, dtype=np.float32) + np.float32(height[:, None] ** 2)
        return self.at(side, pings, np.sqrt(squared), cell_m)


def swath_of(channels: list[Channel], log: Log) -> Swath:
    """Join channels by ping number. A down-looking channel can stand alone."""
    numbers = np.unique(np.concatenate([channel.pings["number"] for channel in channels]))
    pings, reach, beams = np.zeros(len(numbers), PING), np.zeros(len(numbers)), {}
    has_range = all(np.isfinite(channel.pings["step_m"]).all() for channel in channels)
    for channel in channels:
        if np.isnan(channel.pings["step_m"]).all():
            # No range was logged. A nominal one still lets the pings be drawn.
            channel = replace(channel, pings=channel.pings.copy())
            channel.pings["step_m"] = 0.05
        places = np.searchsorted(numbers, channel.pings["number"])
        rows = np.full(len(numbers), -1)
        rows[places] = np.arange(len(places))
        pings[places] = channel.pings
        reach[places] = np.maximum(reach[places], reach_m(channel.pings))
        beams[channel.side] = Beam(channel, rows, _is_padded(channel.glimpse()))
    if len(beams) == 2:
        # The two transducers sit either side of the point that is navigated.
        offsets = [np.median(beam.channel.pings["starboard_m"]) for beam in beams.values()]
        pings["starboard_m"] = np.mean(offsets)
    return Swath(log, beams, pings, median_filter(reach, 5, mode="mirror"), has_range)


def frequency_pairs(log: Log) -> list[list[Channel]]:
    """The side-scan channels, grouped by frequency, lowest first."""
    ordered = sorted(log.channels, key=lambda channel: channel.frequency_khz)
    port, starboard = ([c for c in ordered if c.side == side] for side in SIDES)
    fewer, more = sorted([port, starboard], key=len)
    pairs = [[channel] for channel in more]
    for channel in fewer:
        # The two sides of one sonar may differ a little in frequency.
        alone = (pair for pair in pairs if len(pair) == 1)
        min(alone, key=lambda p: abs(p[0].frequency_khz - channel.frequency_khz)).append(channel)
    return pairs


def side_scan(log: Log, frequency_khz: float | None = None) -> Swath:
    """The swath at a frequency. By default: of those that cover most ground, the highest."""
    pairs = frequency_pairs(log)
    if not pairs:
        if log.channels:
            cause = 'has down-looking channels only. Use "seaglass waterfall" to see them.'
        else:
            cause = f"holds no side-scan pings, only packets of: {', '.join(log.skipped.packets)}."
        raise FileError(log.path, cause)
    return swath_of(choose(pairs, log, frequency_khz), log)


def choose(groups: list[list[Channel]], log: Log, frequency_khz: float | None) -> list[Channel]:
    """The group of channels nearest to a frequency, or the default group."""
    offered = np.array([group[0].frequency_khz for group in groups])
    if frequency_khz is None:
        cover = np.array([sum(map(_cover, group)) for group in groups])
        return groups[np.flatnonzero(cover >= 0.9 * cover.max())[-1]]
    nearest = int(np.argmin(np.abs(offered - frequency_khz)))
    if abs(offered[nearest] - frequency_khz) > 0.25 * frequency_khz:
        names = " and ".join(f"{khz:g} kHz" if khz else "an unnamed one" for khz in offered)
        raise FileError(log.path, f"has no channel near {frequency_khz:g} kHz. It has {names}.")
    return groups[nearest]


def _cover(channel: Channel) -> float:
    is_heard = np.nansum(channel.glimpse()) > 0
    return float(np.nan_to_num(np.median(reach_m(channel.pings))) * len(channel.pings) * is_heard)
