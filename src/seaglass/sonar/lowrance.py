"""Navico's SL2 and SL3, as Lowrance, Simrad and B&G units write them.

There is no published specification. The layout is that described by sllib and PINGVerter.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.sonar.log import Channel, Log, Side, Skipped, ping_table
from seaglass.sonar.records import Framing, Source, layout

_FOOT_M = 0.3048
_RADIUS_M = 6356752.3142  # positions are Mercator metres on a sphere of the polar radius
_LEFT, _RIGHT, _BOTH = 3, 4, 5  # beams; lower numbers look down, and higher ones are not images
_HAS_HEADING = 0x100
_FREQUENCIES_KHZ = (200, 50, 83, 455, 800, 38, 28, 170, 120, 50, 35)
_YEAR_2000_S = 946_684_800


@dataclass(frozen=True)
class _Version:
    header: np.dtype
    sizes: struct.Struct  # frame bytes, beam, samples
    limits_at: int
    marker: re.Pattern[bytes]

    def size_of(self, data: bytes, at: int) -> int:
        """Frames carry no magic number, so their fields have to make sense together."""
        size, beam, count = self.sizes.unpack_from(data, at)
        near_ft, far_ft = struct.unpack_from("<ff", data, at + self.limits_at)
        if beam > _BOTH:
            return size if beam < 32 and size >= 128 and count <= size else 0
        sound = 0 <= size - self.header.itemsize - count < 1024 and count > 1
        return size if sound and -1e5 < near_ft <= far_ft < 1e5 else 0


def _header(size: int, limits: int, frequency: int, created: int, depth: int, x: int) -> np.dtype:
    return layout(
        size,
        index=(limits - 4, "<u4"),
        near_ft=(limits, "<f4"),
        far_ft=(limits + 4, "<f4"),
        frequency=(frequency, "u1"),
        created_s=(created, "<i4"),
        depth_ft=(depth, "<f4"),
        x=(x, "<i4"),
        y=(x + 4, "<i4"),
        heading=(x + 20, "<f4"),
        flags=(x + 24, "<u2"),
        time_ms=(x + 32, "<u4"),
    )


_VERSIONS = {
    2: _Version(
        _header(144, limits=40, frequency=53, created=60, depth=64, x=108),
        struct.Struct("<28xH2xHH"),
        40,
        re.compile(rb".{28}(?!\0\0).{4}[\0-\5]\0(?!\0\0).{5}\0", re.DOTALL),
    ),
    3: _Version(
        _header(168, limits=20, frequency=52, created=40, depth=48, x=92),
        struct.Struct("<8xH2xH30xH"),
        20,
        re.compile(rb".{8}(?!\0\0).{4}[\0-\5]\0.{5}\0.{24}(?!\0\0)..\0\0", re.DOTALL),
    ),
}


def read(path: Path) -> Log:
    skipped = Skipped()
    heads: dict[int, bytearray] = defaultdict(bytearray)
    places = defaultdict(list)
    created_s = None
    with Source(path, skipped) as source:
        number = int.from_bytes(source.read(0, 2), "little")
        if number not in _VERSIONS:
            raise FileError(path, "is not a Lowrance SL2 or SL3 log: it lacks their header.")
        version = _VERSIONS[number]
        length = version.header.itemsize
        for offset, _, head in source.records(Framing(length, version.marker, version.size_of), 8):
            _, beam, count = version.sizes.unpack_from(head)
            if created_s is None:
                created_s = int(np.frombuffer(head, version.header)["created_s"][0])
            if beam > _BOTH:
                skipped.packets[f"beam {beam}"] += 1
                continue
            heads[beam] += head
            places[beam].append((offset + length, count))
    # Only the first frame has the date, and then only if the unit knew it.
    start_s = created_s if created_s and created_s > _YEAR_2000_S else 0
    channels: list[Channel] = []
    with np.errstate(all="ignore"):  # damaged headers hold any bits
        for beam in sorted(heads):
            if beam not in (_LEFT, _RIGHT) or _BOTH not in heads:
                rows = np.frombuffer(heads[beam], version.header)
                channels += _channels(path, beam, rows, np.array(places[beam]), start_s)
    return Log(path, f"Lowrance SL{number}", channels, skipped)


def _channels(path: Path, beam: int, rows: Array, places: Array, start_s: int) -> Iterator[Channel]:
    offset, count = places.T
    near_m, far_m = rows["near_ft"] * _FOOT_M, rows["far_ft"] * _FOOT_M
    step_m = (far_m - near_m) / count
    code = int(np.median(rows["frequency"]))
    khz = _FREQUENCIES_KHZ[code] if code < len(_FREQUENCIES_KHZ) else 0
    if beam >= 2 and khz < 455:
        khz = 0  # imaging beams often carry the code of the plain sounder

    def channel(side: Side, first: Array | int, samples: Array, start_m: Array | int) -> Channel:
        pings = ping_table(
            number=rows["index"] if beam in (_LEFT, _RIGHT) else np.arange(len(rows)),
            time_s=start_s + rows["time_ms"] / 1000,
            x=np.degrees(rows["x"] / _RADIUS_M),
            y=np.degrees(2 * np.arctan(np.exp(rows["y"] / _RADIUS_M)) - np.pi / 2),
            heading_deg=np.where(rows["flags"] & _HAS_HEADING, np.degrees(rows["heading"]), np.nan),
            altitude_m=rows["depth_ft"] * _FOOT_M,
            start_m=start_m,
            step_m=step_m,
            offset=offset + first,
            count=samples,
        )
        far_first = side == "port" and bool(np.median(near_m) < 0 or beam == _BOTH)
        return Channel(path, side, khz, "u1", pings, far_first=far_first)

    if beam == _BOTH:
        # One row runs from far port, at a negative range, to far starboard.
        step_m = np.where(near_m < 0, step_m, 2 * step_m)
        share = np.where(near_m < 0, np.nan_to_num(near_m / (near_m - far_m), nan=0.5), 0.5)
        port = np.clip((count * share).round(), 1, count - 1).astype(int)
        yield channel("port", 0, port, 0)
        yield channel("starboard", port, count - port, 0)
    else:
        sides: dict[int, Side] = {_LEFT: "port", _RIGHT: "starboard"}
        yield channel(sides.get(beam, "down"), 0, count, np.minimum(abs(near_m), abs(far_m)))
