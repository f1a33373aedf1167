"""Walks the packets of an XTF file, many at a time."""

import re
import struct
from collections import Counter

import numpy as np

from seaglass.core.arrays import Array
from seaglass.sonar import xtf_layout as xtf
from seaglass.sonar.log import MAX_SAMPLES, Skipped
from seaglass.sonar.records import Framing, Source

_START = struct.Struct("<HBxH4xI")  # magic number, packet type, channels, bytes
MAX_CHANNELS = 64
# One channel of one ping packet.
_TRACE = np.dtype(
    [("head", "V64"), *((name, "i8") for name in ("packet", "number", "index", "offset", "count"))]
)


def _size_of(data: bytes, at: int) -> int:
    magic, kind, channels, size = _START.unpack_from(data, at)
    if magic != xtf.MAGIC:
        return 0
    if kind == xtf.SONAR:
        return size if channels <= MAX_CHANNELS and size >= 256 + 64 * channels else 0
    return size if size >= _START.size else 0


_FRAMING = Framing(256, re.compile(rb"\xce\xfa.{11}[\0-\4]", re.DOTALL), _size_of)


def walk(
    source: Source, start: int, infos: Array, skipped: Skipped, padding: int
) -> tuple[Array, ...]:
    """The ping headers, their _TRACE rows, and the fixes of any navigation packets.

    Each channel of a ping takes a multiple of `padding` bytes.
    """
    heads, traces, fixes = [np.zeros(0, "V256")], [np.zeros(0, _TRACE)], [np.zeros((0, 3))]
    packets = 0
    for base, data, bounds in source.batches(_FRAMING, start):
        starts, ends = np.array(bounds[:-1]), np.array(bounds[1:])
        kinds, channels = (np.frombuffer(data, np.uint8)[starts + at] for at in (2, 4))
        is_ping = (kinds == xtf.SONAR) & (channels > 0)
        for kind, count in Counter(kinds[~is_ping].tolist()).items():
            skipped.packets[xtf.PACKET_NAMES.get(kind, f"type {kind}")] += count
            if kind in xtf.FIXES:
                fields, ticks_per_second = xtf.FIXES[kind]
                fix = _gather(data, starts[kinds == kind], 64).view(fields)
                fixes.append(np.column_stack([seconds(fix, ticks_per_second), fix["x"], fix["y"]]))
        if not is_ping.any():
            continue
        pings = starts[is_ping], ends[is_ping], channels[is_ping]
        found, sound = _traces(data, *pings, infos, padding, numbered=True)
        if not sound.any():
            # Not every recorder numbers its channels from 0, or at all.
            found, sound = _traces(data, *pings, infos, padding, numbered=False)
        for first, end in zip(pings[0][~sound].tolist(), pings[1][~sound].tolist(), strict=True):
            source.damaged(base + first, end - first)
        found["packet"] += packets
        found["offset"] += base
        heads.append(_gather(data, pings[0], 256))
        traces.append(found)
        packets += len(sound)
    ping_heads, all_traces = np.concatenate(heads).view(xtf.PING), np.concatenate(traces)
    all_traces["number"] = _numbers(ping_heads, all_traces)[all_traces["packet"]]
    return ping_heads, all_traces, np.concatenate(fixes)


def _gather(data: bytes, starts: Array, size: int) -> Array:
    """The `size` bytes at each of `starts`."""
    windows = np.ndarray(len(data) - size + 1, f"V{size}", data, strides=1)
    return windows[np.minimum(starts, len(windows) - 1)]


def _traces(
    data: bytes,
    starts: Array,
    ends: Array,
    channels: Array,
    infos: Array,
    padding: int,
    *,
    numbered: bool,
) -> tuple[Array, Array]:
    """_TRACE rows for the packets that hold what they declare, and which packets those are."""
    traces = np.zeros((len(starts), channels.max()), _TRACE)
    sound, at = channels <= len(infos), starts + 256
    seen = np.zeros(len(starts), np.uint64)
    for position, trace in enumerate(traces.T[: len(infos)]):
        trace["head"] = raw = _gather(data, at, 64)
        head, present = raw.view(xtf.PING_CHANNEL), channels > position
        named = head["index"] if numbered else np.full(len(starts), position)
        index = np.minimum(named, len(infos) - 1)
        # Early recorders give the count in the file header. A channel that is off has no range.
        legacy = infos["legacy_samples"][index] * (head["slant_range_m"] != 0)
        count = np.where(head["samples"], head["samples"], legacy).astype(int) * present
        trace["index"], trace["offset"], trace["count"] = index, at + 64, count
        size, bit = infos["sample_bytes"][index], np.uint64(1) << index.astype(np.uint64)
        at = at + 64 + count * size
        fits = (at <= ends) & (count <= MAX_SAMPLES) & ((size == 1) | (size == 2) | (size == 4))
        sound &= ~present | (fits & (named == index) & (seen & bit == 0))
        seen |= bit
        at += (starts - at) % padding
    traces["packet"] = np.arange(len(starts))[:, None]
    return traces[sound[:, None] & (traces["count"] > 0)], sound


def _numbers(heads: Array, traces: Array) -> Array:
    """The ping of each packet. Some recorders give each channel of a ping its own packet."""
    if np.diff(heads["number"]).all():
        return np.arange(len(heads))
    channels = np.zeros(len(heads), np.uint64)
    np.bitwise_or.at(channels, traces["packet"], np.uint64(1) << traces["index"].astype(np.uint64))
    numbers, number, stamp, seen = [], -1, -1, 0
    for own_stamp, own in zip(heads["number"].tolist(), channels.tolist(), strict=True):
        if own_stamp != stamp or seen & own:
            number, stamp, seen = number + 1, own_stamp, 0
        seen |= own
        numbers.append(number)
    return np.array(numbers, int)


def seconds(heads: Array, ticks_per_second: float) -> Array:
    year, month = heads["year"].astype(int), heads["month"].astype(int)
    dated = (year >= 1970) & (year < 2200) & (month >= 1) & (month <= 12)
    months = np.where(dated, (year - 1970) * 12 + month - 1, 0).astype("datetime64[M]")
    days = months.astype("datetime64[D]").astype(float) + heads["day"] - 1
    clock = heads["hour"] * 3600.0 + heads["minute"] * 60.0 + heads["second"]
    return np.where(dated, days * 86400, 0) + clock + heads["ticks"] / ticks_per_second
