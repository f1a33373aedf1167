"""Writes simulated pings as XTF, revision X41."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.sonar import xtf_layout as xtf
from seaglass.sonar.log import SOUND_SPEED_M_S

_FREQUENCY_KHZ = 450
_FULL_SCALE = 16.0  # the amplitude of the largest 16-bit sample


def ping_headers(time_s: Array, **fields: Array | float) -> Array:
    """Ping headers at times since 1970. `fields` are those of `xtf_layout.PING`."""
    heads = np.zeros(len(time_s), xtf.PING)
    ticks = np.round(time_s * 100).astype(np.int64)
    days = (ticks // 8_640_000).astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    heads["year"], heads["month"] = np.divmod(months.astype(int), 12) + np.array([[1970], [1]])
    heads["day"] = (days - months).astype(int) + 1
    clock = np.unravel_index(ticks % 8_640_000, (24, 60, 60, 100))
    heads["hour"], heads["minute"], heads["second"], heads["ticks"] = clock
    heads["magic"], heads["channels"], heads["number"] = xtf.MAGIC, 2, np.arange(len(heads))
    heads["sound_speed"] = SOUND_SPEED_M_S / 2
    for name, values in fields.items():
        heads[name] = values
    return heads


def write_xtf(
    path: Path,
    blocks: Iterable[tuple[Array, Array, Array]],
    range_m: float,
    *,
    in_degrees: bool = True,
) -> None:
    """Each block is ping headers, then port and starboard amplitudes, (pings, near to far)."""
    with path.open("wb") as file:
        file.write(_file_header(in_degrees))
        for heads, port, starboard in blocks:
            trace = np.dtype([("head", xtf.PING_CHANNEL), ("samples", "<u2", port.shape[1])])
            packets = np.zeros(len(heads), [("head", xtf.PING), ("traces", trace, 2)])
            packets["head"] = heads
            packets["head"]["size"] = packets.itemsize
            channel = packets["traces"]["head"]
            channel["index"], channel["samples"] = (0, 1), port.shape[1]
            channel["slant_range_m"], channel["frequency"] = range_m, _FREQUENCY_KHZ
            channel["duration_s"] = 2 * range_m / SOUND_SPEED_M_S
            amplitude = np.stack([port[:, ::-1], starboard], axis=1)
            packets["traces"]["samples"] = np.clip(amplitude / _FULL_SCALE, 0, 1) * 65535
            file.write(packets.view(np.uint8).data)


def _file_header(in_degrees: bool) -> bytes:
    header, channels = np.zeros(1, xtf.FILE_HEADER), np.zeros(6, xtf.CHANNEL_INFO)
    header["format"], header["system"], header["sonar_channels"] = xtf.FILE_FORMAT, 1, 2
    header["program"], header["sonar"] = b"Seaglass", b"simulator"
    header["version"] = b"223"  # the least at which readers take each ping's own sample count
    header["units"] = xtf.DEGREES if in_degrees else 0
    sides = channels[:2]
    sides["kind"], sides["name"] = (xtf.PORT, xtf.STARBOARD), (b"Port", b"Starboard")
    sides["index"], sides["correction"] = (0, 1), xtf.SLANT_RANGE
    sides["frequency"] = _FREQUENCY_KHZ
    sides["unipolar"], sides["sample_bytes"] = 1, 2
    sides["legacy_samples"] = 1024  # unused, but the format warns that 0 crashes some viewers
    return header.tobytes() + channels.tobytes()
