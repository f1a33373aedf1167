"""Humminbird recordings: R00001.DAT, and one .SON file for each beam in the folder R00001.

There is no published specification. The layout is that described by PINGMapper and PyHum.
"""

import re
import struct
from collections import defaultdict
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.sonar.log import MAX_SAMPLES, Channel, Log, Side, Skipped, ping_table
from seaglass.sonar.readers import beam_files, recording_of
from seaglass.sonar.records import Framing, Source

# A header is a run of tagged fields, which differs from model to model. A tag from 0x80 up has
# four bytes of value, a lower one has one byte, and 0xA0, the number of samples, comes last.
_HEADER = re.compile(
    rb"\xc0\xde\xab\x21(?:[\x80-\x9f\xa1-\xff].{4}|[\x22-\x7f].){4,60}\xa0(.{4})\x21", re.DOTALL
)
_HEAD_BYTES = 320
_TIME, _X, _Y, _HEADING, _DEPTH, _BEAM, _FREQUENCY = 0x81, 0x82, 0x83, 0x84, 0x87, 0x50, 0x92
_TAGS = (_TIME, _X, _Y, _HEADING, _DEPTH, _BEAM, _FREQUENCY)
_SIDES: dict[int, Side] = {2: "port", 3: "starboard"}
# Ranges are not recorded. This interval gives the range that the unit was set to.
_SAMPLE_INTERVAL_S = 26e-6
_FRESH_WATER_M_S, _SALT_WATER_M_S = 1463.0, 1500.0
# Positions are Mercator metres on the International 1924 ellipsoid.
_RADIUS_M, _AXIS_RATIO_SQUARED = 6378388.0, 1.0067642927


def _size_of(data: bytes, at: int) -> int:
    found = _HEADER.match(data, at, at + _HEAD_BYTES)
    count = int.from_bytes(found[1]) if found else 0
    return found.end() - at + count if found and 0 < count <= MAX_SAMPLES else 0


_FRAMING = Framing(_HEAD_BYTES, _HEADER, _size_of)


def read(path: Path) -> Log:
    if path.suffix.lower() == ".son":
        path = recording_of(path)
    has_summary = path.suffix.lower() == ".dat"
    start_s, speed = _summary(path) if has_summary else (0, _FRESH_WATER_M_S)
    folder = path.with_suffix("") if has_summary else path.parent
    if not (files := beam_files(folder)):
        raise FileError(
            path,
            f"has no pings of its own. Copy the folder {folder.name}, of .SON files, beside it.",
        )
    skipped, channels = Skipped(), []
    for file in files:
        for beam, rows in sorted(_walk(file, skipped).items()):
            channels.append(_channel(file, beam, np.array(rows), start_s, speed))
    return Log(path, "Humminbird", _paired(channels), skipped)


def _summary(path: Path) -> tuple[int, float]:
    """When the recording began, and the speed of sound that the unit assumed."""
    with path.open("rb") as file:
        data = file.read(1024)
    if len(data) < 48 or data[0] not in (0xC1, 0xC2, 0xC3):
        raise FileError(path, "is not a Humminbird recording: it lacks the .DAT header.")
    if b"<Version=" in data:  # an Onix, whose summary has no date
        start_s, is_salt = 0, data[1] in (1, 2)
    elif len(data) == 64:
        start_s, is_salt = int.from_bytes(data[20:24], "big"), data[1] in (1, 2)
    else:
        start_s, is_salt = int.from_bytes(data[20:24], "little"), data[1] in (2, 3)
    return start_s, _SALT_WATER_M_S if is_salt else _FRESH_WATER_M_S


def _walk(file: Path, skipped: Skipped) -> dict[int, list[list[int]]]:
    """By beam, for each ping: the values of _TAGS, the offset of its samples and their count."""
    beams = defaultdict(list)
    with Source(file, skipped) as source:
        for offset, size, head in source.records(_FRAMING):
            fields, at = {}, 4
            while (tag := head[at]) != 0xA0:
                wide = tag >= 0x80
                fields[tag] = struct.unpack_from(">i", head, at + 1)[0] if wide else head[at + 1]
                at += 5 if wide else 2
            values = [fields.get(tag, 0) for tag in _TAGS]
            beams[fields.get(_BEAM, 0)].append([*values, offset + at + 6, size - at - 6])
    return beams


def _channel(file: Path, beam: int, rows: Array, start_s: int, speed: float) -> Channel:
    time_ms, x, y, heading, depth_dm, _, frequency, offset, count = rows.T
    spherical = 2 * np.arctan(np.exp(y / _RADIUS_M)) - np.pi / 2
    pings = ping_table(
        number=np.arange(len(rows)),
        time_s=start_s + time_ms / 1000,
        x=np.degrees(x / _RADIUS_M),
        y=np.degrees(np.arctan(np.tan(spherical) * _AXIS_RATIO_SQUARED)),
        # The high half of the field says whether the low half is valid.
        heading_deg=np.where(heading >> 16, (heading & 0xFFFF) / 10, np.nan),
        altitude_m=depth_dm / 10,
        step_m=speed * _SAMPLE_INTERVAL_S / 2,
        offset=offset,
        count=count,
    )
    typical = float(np.median(frequency))
    khz = typical / 1000 if typical > 5000 else typical
    return Channel(file, _SIDES.get(beam, "down"), khz, "u1", pings)


def _paired(channels: list[Channel]) -> list[Channel]:
    """Number the side beams by time, since either file may have lost pings."""
    sides = [channel for channel in channels if channel.side != "down"]
    if not sides:
        return channels
    times = np.concatenate([channel.pings["time_s"] for channel in sides])
    together_s = 0.4 * np.median(np.diff(sides[0].pings["time_s"], prepend=0))
    if not together_s > 0:
        return channels
    order = np.argsort(times, kind="stable")
    numbers = np.empty(len(times), int)
    numbers[order] = np.cumsum(np.diff(times[order], prepend=times[order[0]]) > together_s)
    ends = np.cumsum([len(channel.pings) for channel in sides])
    for channel, own in zip(sides, np.split(numbers, ends[:-1]), strict=True):
        channel.pings["number"] = own
    return channels
