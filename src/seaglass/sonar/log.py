"""What every reader gives: channels of pings, and an account of what was skipped."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.sonar.readers import unreadable

Side = Literal["port", "starboard", "down"]

MAX_SAMPLES = 1 << 20  # in one ping of one channel
MAX_RANGE_M = 30_000.0
BLOCK_SAMPLES = 1 << 19  # held in memory at once
SOUND_SPEED_M_S = 1500.0
METRES_PER_DEGREE = 111_200.0  # of latitude, roughly

# One ping of one channel. NaN stands for "not recorded".
PING = np.dtype(
    [
        ("number", "i8"),  # rises through the log, and is shared by the two sides of a ping
        ("time_s", "f8"),  # since 1970, UTC; since some other moment if the log has no date
        ("x", "f8"),  # longitude or easting
        ("y", "f8"),  # latitude or northing
        ("heading_deg", "f4"),  # clockwise from north
        ("altitude_m", "f4"),  # above the seabed
        ("layback_m", "f4"),  # how far the sonar trails the position
        ("forward_m", "f4"),  # from the antenna to the sonar, or to its tow point
        ("starboard_m", "f4"),
        ("start_m", "f4"),  # range of the near edge of the first sample
        ("step_m", "f8"),  # range covered by one sample
        ("gain", "f4"),  # turns stored samples into amplitudes
        ("offset", "i8"),  # of the samples in the file, in bytes
        ("count", "i4"),  # of samples
    ]
)
_UNKNOWN = dict.fromkeys(["time_s", "x", "y", "heading_deg", "altitude_m"], np.nan)
# Encodings that NumPy lacks, and the types that hold their bits.
_STORED_AS = {"ibm32": "<u4", "complex16": "<i4"}


def ping_table(**columns: Any) -> Array:
    """PING rows from a reader's columns, with impossible values marked as not recorded."""
    pings = np.zeros(len(columns["offset"]), PING)
    for name, values in (_UNKNOWN | {"gain": 1} | columns).items():
        pings[name] = values
    no_fix = ~np.isfinite(pings["x"] + pings["y"]) | ((pings["x"] == 0) & (pings["y"] == 0))
    pings["x"][no_fix] = pings["y"][no_fix] = np.nan
    pings["heading_deg"][~(np.abs(pings["heading_deg"]) <= 720)] = np.nan
    pings["altitude_m"][~((pings["altitude_m"] > 0) & (pings["altitude_m"] < MAX_RANGE_M))] = np.nan
    for name in ("layback_m", "forward_m", "starboard_m", "start_m"):
        pings[name][~(np.abs(pings[name]) < MAX_RANGE_M)] = 0
    span_m = pings["step_m"] * pings["count"]
    ranged = (span_m > 0.01) & (span_m < MAX_RANGE_M)
    pings["step_m"][~ranged] = np.median(pings["step_m"][ranged]) if ranged.any() else np.nan
    return pings


def reach_m(pings: Array) -> Array:
    """The range at which each ping ends."""
    return pings["start_m"] + pings["step_m"] * pings["count"]


def spread(total: int, most: int) -> Array:
    """Up to `most` indices, evenly spread below `total`."""
    return np.linspace(0, total - 1, min(total, most)).round().astype(int)


@dataclass(frozen=True)
class Channel:
    """The pings of one beam."""

    path: Path
    side: Side
    frequency_khz: float  # 0 if not recorded
    encoding: str  # a NumPy type, "ibm32" or "complex16"
    pings: Array  # of PING
    far_first: bool = False  # how the samples are stored
    ground_range: bool = False  # the recorder has already removed the water column
    yaw_deg: float = 0.0  # of the transducer's mounting; the pings' headings include it

    def samples(self, rows: Array | slice) -> Array:
        """Amplitudes, float32 (pings, samples), nearest first; NaN past the end of a ping."""
        pings = self.pings[rows]
        counts = pings["count"]
        width = int(counts.max(initial=1))
        try:
            stored = self._stored(pings["offset"], counts, width)
        except OSError as error:
            raise unreadable(self.path, error) from error
        amplitude = _amplitude(stored[:, ::-1] if self.far_first else stored, self.encoding)
        if (pings["gain"] != 1).any():
            amplitude *= pings["gain"][:, None]
        if (counts < width).any():
            amplitude[np.arange(width) >= counts[:, None]] = np.nan
        return amplitude

    def _stored(self, offsets: Array, counts: Array, width: int) -> Array:
        """Rows of `width` samples as the file has them, with the near ends lined up."""
        kind = np.dtype(_STORED_AS.get(self.encoding, self.encoding))
        size, row = kind.itemsize, width * kind.itemsize
        first, span = int(offsets.min()), int(np.ptp(offsets)) + row
        with self.path.open("rb") as file:

            def fill(space: Array, offset: int) -> None:
                file.seek(offset)
                if file.readinto(space.data) != len(space):
                    raise FileError(self.path, "became shorter while it was being read.")

            if (counts == width).all() and span < len(offsets) * min(6 * row, row + 8192):
                # One read of the whole stretch is cheaper than one for each ping.
                fill(stretch := np.empty(span, np.uint8), first)
                strides = np.diff(offsets)
                if len(strides) and strides[0] > 0 and (strides == strides[0]).all():
                    return np.ndarray((len(offsets), width), kind, stretch, 0, (strides[0], size))
                stored = sliding_window_view(stretch, row)[offsets - first]
            else:
                stored = np.zeros((len(offsets), row), np.uint8)
                for space, offset, length in zip(stored, offsets, counts * size, strict=True):
                    fill(space[-length:] if self.far_first else space[:length], offset)
        return stored.view(kind)

    @property
    def block_pings(self) -> int:
        """How many pings to take at once."""
        return max(1, BLOCK_SAMPLES // int(self.pings["count"].max()))

    def blocks(self) -> Iterator[tuple[Array, Array]]:
        """Stream the channel as (PING rows, their samples), in bounded memory."""
        size = self.block_pings
        for start in range(0, len(self.pings), size):
            rows = slice(start, start + size)
            yield self.pings[rows], self.samples(rows)

    @property
    def glimpsed(self) -> Array:
        """A few rows from all through the log."""
        return spread(len(self.pings), min(32, self.block_pings))

    def glimpse(self) -> Array:
        return self.samples(self.glimpsed)


def _amplitude(stored: Array, encoding: str) -> Array:
    if encoding == "complex16":
        return np.hypot(stored.astype(np.int16), stored >> 16, dtype=np.float32)
    if encoding == "ibm32":
        stored = (stored & 0xFFFFFF) * 16.0 ** (((stored >> 24) & 0x7F).astype(int) - 70)
    if stored.dtype.kind == "u":
        return stored.astype(np.float32)
    with np.errstate(all="ignore"):
        amplitude = np.abs(stored.astype(np.float32))
        amplitude[~(amplitude < 1e20)] = np.nan
    return amplitude


@dataclass
class Skipped:
    """What a reader passed over."""

    damage: list[tuple[str, int, int]] = field(default_factory=list)  # file, first byte, bytes
    packets: Counter[str] = field(default_factory=Counter)  # sound, but of no use here

    @property
    def damaged_bytes(self) -> int:
        return sum(length for *_, length in self.damage)

    def warnings(self) -> list[str]:
        if not self.damage:
            return []
        name, first, _ = min(self.damage)
        places = "1 place" if len(self.damage) == 1 else f"{len(self.damage):,} places"
        return [
            f"skipped {self.damaged_bytes:,} damaged or cut bytes in {places}, "
            f"starting at byte {first:,} of {name}"
        ]


@dataclass(frozen=True)
class Log:
    path: Path
    format: str
    channels: list[Channel]
    skipped: Skipped
    in_degrees: bool = True  # else positions are metres, on a grid that the log does not name
    latency_s: float = 0.0  # the age of a fix when it was logged
    recorder: str = ""

    def __post_init__(self) -> None:
        if not self.channels and self.skipped.packets.total() < 2:
            raise FileError(
                self.path, f"holds no {self.format} pings. It is empty, or another kind of file."
            )
