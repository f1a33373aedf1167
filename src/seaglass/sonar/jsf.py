"""EdgeTech's JSF, revision 1.20: message 80, the older 82, and fixes from 2002, 2090 and 2091."""

import re
import struct
from collections import defaultdict
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.sonar.log import (
    MAX_SAMPLES,
    SOUND_SPEED_M_S,
    Channel,
    Log,
    Side,
    Skipped,
    ping_table,
)
from seaglass.sonar.records import Framing, Source, fill_positions, layout

_START = struct.Struct("<HBxHxBB3xI")  # marker, protocol, type, subsystem, channel, bytes
_TRACE, _OLD_TRACE, _NMEA = 80, 82, 2002
_SITUATIONS = (2090, 2091)
_SITUATION = struct.Struct("<ii4xI12xdd")  # seconds, milliseconds, validity, latitude, longitude
_HEADERS = {
    _TRACE: layout(
        240,
        time_s=(0, "<i4"),
        first_sample=(4, "<u4"),
        number=(8, "<u4"),
        high_bits=(16, "<u2"),
        interval_fraction=(18, "u1"),
        valid=(30, "<u2"),
        aft_cm=(36, "<i2"),
        starboard_cm=(38, "<i2"),
        x=(80, "<i4"),
        y=(84, "<i4"),
        units=(88, "<i2"),
        interval_ns=(116, "<u4"),
        start_dahz=(126, "<u2"),
        end_dahz=(128, "<u2"),
        depth_mm=(136, "<i4"),
        altitude_mm=(144, "<i4"),
        sound_speed=(148, "<f4"),
        year=(156, "<i2"),
        day=(158, "<i2"),
        weight=(168, "<i2"),
        heading=(172, "<u2"),
        today_ms=(200, "<u4"),
        layback_m=(228, "<f4"),
        cable_dm=(236, "<u2"),
    ),
    _OLD_TRACE: layout(
        80,
        number=(4, "<u4"),
        interval_ns=(16, "<u4"),
        first_sample=(20, "<u4"),
        weight=(24, "<i2"),
        today_ms=(40, "<u4"),
        year=(44, "<i2"),
        day=(46, "<u2"),
        heading=(54, "<u2"),
        altitude_mm=(72, "<i4"),
    ),
}
# By data format: encoding, and bytes in a sample. Formats over 255 are compressed.
_ENCODINGS = {0: ("<u2", 2), 1: ("complex16", 4), 2: ("<i2", 2), 9: ("complex16", 4)}
_DEGREES = 2
_UNIT_SIZES = {1: 1e-3, _DEGREES: 1 / 600_000, 3: 0.1, 4: 0.01}
_POSITION, _HEADING, _ALTITUDE, _CABLE, _AT_SONAR = (1 << bit for bit in (0, 3, 6, 11, 13))
_FIX = re.compile(
    rb"\$..(?:GGA(?!(?:,[^,]*){5},0,),[^,]*|RMC,[^,]*,A|GLL(?!(?:,[^,]*){5},V))"  # if valid
    rb",(\d\d)(\d\d\.?\d*),([NS]),(\d{3})(\d\d\.?\d*),([EW])"
)


def _size_of(data: bytes, at: int) -> int:
    marker, *_, size = _START.unpack_from(data, at)
    return _START.size + size if marker == 0x1601 else 0


_FRAMING = Framing(256, re.compile(rb"\x01\x16.{13}[\0-\3]", re.DOTALL), _size_of)


def read(path: Path) -> Log:
    skipped = Skipped()
    heads: dict[tuple[int, int, Side, str], bytearray] = defaultdict(bytearray)
    places = defaultdict(list)
    latest: dict[int, tuple[int, bytes, set[Side]]] = {}
    fixes, situations = [], []
    with Source(path, skipped) as source:
        for offset, size, head in source.records(_FRAMING):
            _, _, kind, subsystem, beam, _ = _START.unpack_from(head)
            body, side = head[_START.size : size], _side(subsystem, beam)
            if kind == _NMEA:
                fixes += _nmea_fix(body)
            elif kind in _SITUATIONS:
                situations += _situation_fix(body)
            if kind not in _HEADERS or side is None:
                skipped.packets["NMEA" if kind == _NMEA else f"type {kind}"] += 1
                continue
            length = _HEADERS[kind].itemsize
            data_format, count, stamp = _trace(kind, head[_START.size :])
            if data_format not in _ENCODINGS:
                skipped.packets["compressed ping"] += 1
                continue
            encoding, sample_bytes = _ENCODINGS[data_format]
            if not 0 < count <= min(MAX_SAMPLES, (size - _START.size - length) // sample_bytes):
                source.damaged(offset, size)
                continue
            number, last_stamp, seen = latest.get(subsystem, (-1, b"", set()))
            if stamp != last_stamp or side in seen:
                number, seen = number + 1, set()
            latest[subsystem] = number, stamp, seen | {side}
            key = subsystem, kind, side, encoding
            heads[key] += body[:length]
            places[key].append((number, offset + _START.size + length, count))
    channels, in_degrees = [], True
    for key in sorted(heads):
        _, kind, side, encoding = key
        rows = np.frombuffer(heads[key], _HEADERS[kind])
        with np.errstate(all="ignore"):  # damaged headers hold any bits
            pings = _pings(rows, np.array(places[key]), kind)
        if kind == _TRACE and np.isfinite(pings["x"]).any():
            in_degrees = np.median(rows["units"][np.isfinite(pings["x"])]) == _DEGREES
        fill_positions(pings, np.reshape(situations or fixes, (-1, 3)))
        frequency = _frequency_khz(rows) if kind == _TRACE else 0.0
        channels.append(Channel(path, side, frequency, encoding, pings))
    return Log(path, "JSF", channels, skipped, in_degrees=bool(in_degrees))


def _side(subsystem: int, beam: int) -> Side | None:
    if 20 <= subsystem < 30 and beam < 2:
        return "starboard" if beam else "port"
    return "down" if subsystem == beam == 0 else None


def _trace(kind: int, body: bytes) -> tuple[int, int, bytes]:
    """Data format, number of samples, and the bytes of the ping number."""
    if kind == _OLD_TRACE:
        count, data_format = struct.unpack_from("<I20xH", body, 12)
        return data_format, count, body[4:8]
    high_bits, data_format, count = struct.unpack_from("<H16xH78xH", body, 16)
    return data_format, count + ((high_bits >> 8 & 15) << 16), body[8:12]


def _nmea_fix(body: bytes) -> list[tuple[float, float, float]]:
    if not (found := _FIX.search(body, 12)):
        return []
    seconds, milliseconds = struct.unpack_from("<ii", body)
    latitude = (int(found[1]) + float(found[2]) / 60) * (1 if found[3] == b"N" else -1)
    longitude = (int(found[4]) + float(found[5]) / 60) * (1 if found[6] == b"E" else -1)
    return [(seconds + milliseconds / 1000, longitude, latitude)]


def _situation_fix(body: bytes) -> list[tuple[float, float, float]]:
    if len(body) < _SITUATION.size:
        return []
    seconds, milliseconds, valid, latitude, longitude = _SITUATION.unpack_from(body)
    return [(seconds + milliseconds / 1000, longitude, latitude)] if valid & 6 == 6 else []


def _frequency_khz(rows: Array) -> float:
    high_bits = rows["high_bits"].astype(int)
    start = rows["start_dahz"] + ((high_bits & 15) << 16)
    end = rows["end_dahz"] + ((high_bits >> 4 & 15) << 16)
    return float(np.median(start + end)) / 200


def _pings(rows: Array, places: Array, kind: int) -> Array:
    years = (np.clip(rows["year"], 1970, 2200).astype(int) - 1970).astype("datetime64[Y]")
    days = years.astype("datetime64[D]").astype(float) + rows["day"] - 1
    columns = {
        "time_s": days * 86400 + rows["today_ms"] / 1000,
        "heading_deg": rows["heading"] / 60 if rows["heading"].any() else np.nan,
        "altitude_m": rows["altitude_mm"] / 1000,
        "step_m": rows["interval_ns"] * 1e-9 * SOUND_SPEED_M_S / 2,
    }
    if kind == _TRACE:
        columns |= _navigation(rows, columns["time_s"])
    return ping_table(
        **columns,
        number=places[:, 0],
        start_m=rows["first_sample"] * columns["step_m"],
        gain=0.5 ** np.clip(rows["weight"], -32, 32),
        offset=places[:, 1],
        count=places[:, 2],
    )


def _navigation(rows: Array, calendar_s: Array) -> dict[str, Array]:
    """The columns that message 80 adds, or gives more exactly."""

    def valid(flag: int, values: Array) -> Array:
        # Early recorders set no flags, and leave absent values at 0.
        known = rows["valid"] & flag != 0 if rows["valid"].any() else values != 0
        return np.where(known, values, np.nan)

    unit = np.select([rows["units"] == code for code in _UNIT_SIZES], list(_UNIT_SIZES.values()))
    speed = rows["sound_speed"]
    speed = np.where((speed > 1300) & (speed < 1700), speed, SOUND_SPEED_M_S)
    cable_m = np.nan_to_num(valid(_CABLE, rows["cable_dm"] / 10))
    layback_m = np.sqrt(np.maximum(cable_m**2 - (rows["depth_mm"] / 1000) ** 2, 0))
    at_antenna = rows["valid"] & _AT_SONAR == 0
    return {
        "time_s": np.where(
            rows["time_s"] > 0, rows["time_s"] + rows["today_ms"] % 1000 / 1000, calendar_s
        ),
        "x": valid(_POSITION, rows["x"] * unit),
        "y": valid(_POSITION, rows["y"] * unit),
        "heading_deg": valid(_HEADING, rows["heading"] / 100),
        "altitude_m": valid(_ALTITUDE, rows["altitude_mm"] / 1000),
        "layback_m": (rows["layback_m"] if rows["layback_m"].any() else layback_m) * at_antenna,
        "forward_m": rows["aft_cm"] / -100 * at_antenna,
        "starboard_m": rows["starboard_cm"] / 100 * at_antenna,
        "step_m": (rows["interval_ns"] + rows["interval_fraction"] / 256) * 1e-9 * speed / 2,
    }
