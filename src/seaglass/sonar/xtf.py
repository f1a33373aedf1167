"""Triton's eXtended Triton Format, revision X41."""

from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.sonar import xtf_layout as xtf
from seaglass.sonar.log import (
    METRES_PER_DEGREE,
    SOUND_SPEED_M_S,
    Channel,
    Log,
    Side,
    Skipped,
    ping_table,
)
from seaglass.sonar.records import Source, fill_positions
from seaglass.sonar.xtf_packets import MAX_CHANNELS, seconds, walk
from seaglass.sonar.xtf_samples import with_floats, with_port_order, with_sign


def read(path: Path) -> Log:
    skipped = Skipped()
    with Source(path, skipped) as source:
        header, infos, start = _file_header(source, path)
        padded = _text(header["version"]) in xtf.PADDING_VERSIONS
        heads, traces, fixes = walk(source, start, infos, skipped, 64 if padded else 1)
    channels = []
    with np.errstate(all="ignore"):  # damaged headers hold any bits
        for index in np.flatnonzero(np.bincount(traces["index"])):
            own = traces[traces["index"] == index]
            ping = heads if len(own) == len(heads) else heads.take(own["packet"])
            channel = _channel(path, header, infos[index], ping, own)
            fill_positions(channel.pings, fixes)
            if infos[index]["sample_format"] == xtf.LEGACY_FORMAT:
                channel = with_floats(channel)
            channels.append(channel if infos[index]["unipolar"] else with_sign(channel))
        in_degrees = not channels or _in_degrees(channels[0].pings, header)
    return Log(
        path,
        "XTF",
        with_port_order(channels),
        skipped,
        in_degrees=in_degrees,
        latency_s=header["latency_ms"] / 1000 if 0 < header["latency_ms"] < 10_000 else 0.0,
        recorder=" ".join(filter(None, map(_text, [header["program"], header["sonar"]]))),
    )


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode("latin-1").strip()


def _file_header(source: Source, path: Path) -> tuple[np.void, Array, int]:
    """The header, its table of sonar channels, and where the packets start."""
    first = source.read(0, 1024)
    if len(first) < 1024 or first[0] != xtf.FILE_FORMAT:
        raise FileError(path, "is not an XTF file: it does not start with an XTF header.")
    header = np.frombuffer(first, xtf.FILE_HEADER, 1)[0]
    sonars = int(header["sonar_channels"])
    if sonars > MAX_CHANNELS:
        raise FileError(path, f"is not an XTF file: its header claims {sonars:,} sonar channels.")
    described = sonars + min(int(header["bathymetry_channels"]), MAX_CHANNELS)
    size = -(-(256 + 128 * described) // 1024) * 1024
    table = source.read(256, size - 256).ljust(size - 256, b"\0")
    return header, np.frombuffer(table, xtf.CHANNEL_INFO, sonars), size


def _channel(path: Path, header: np.void, info: np.void, ping: Array, traces: Array) -> Channel:
    channel, count = traces["head"].view(xtf.PING_CHANNEL), traces["count"]
    # Isis logs half the speed of sound, and other recorders the whole.
    speed = np.where(ping["sound_speed"] < 1000, 2, 1) * ping["sound_speed"]
    half_speed = np.where((speed > 1300) & (speed < 1700), speed, SOUND_SPEED_M_S) / 2
    ground_range = bool(info["correction"] == xtf.GROUND_RANGE)
    span_m = channel["slant_range_m"]
    if ground_range:
        span_m = np.where(channel["ground_range_m"] > 0, channel["ground_range_m"], span_m)
    timed = (channel["duration_s"] > 0) & (~(span_m > 0) | (channel["delay_s"] > 0))
    has_sensor_fix = (ping["x"] != 0) | (ping["y"] != 0)
    from_ship = has_sensor_fix.sum() < 0.1 * np.count_nonzero(ping["ship_x"])
    heading = ping["heading_deg"] if ping["heading_deg"].any() else ping["ship_heading_deg"]
    yaw_deg = info["yaw_deg"] if abs(info["yaw_deg"]) < 45 else 0
    altitude = ping["altitude_m"] if ping["altitude_m"].any() else ping["aux_altitude_m"]
    pings = ping_table(
        number=traces["number"],
        time_s=seconds(ping, 100),
        x=ping["ship_x" if from_ship else "x"],
        y=ping["ship_y" if from_ship else "y"],
        heading_deg=heading + yaw_deg if heading.any() else np.nan,
        altitude_m=altitude,
        layback_m=_layback_m(ping, from_ship),
        forward_m=info["forward_m"] - header["antenna_forward_m"],
        starboard_m=info["starboard_m"] - header["antenna_starboard_m"],
        start_m=np.maximum(channel["delay_s"], 0) * half_speed,
        step_m=np.where(timed, channel["duration_s"] * half_speed, span_m) / count,
        gain=np.where(np.abs(channel["weight"] + 0.0) <= 32, 0.5 ** channel["weight"], 1),
        offset=traces["offset"],
        count=count,
    )
    frequency = float(info["frequency"])
    if not 0 < frequency < 1e7:
        frequency = float(np.median(channel["frequency"]))
    size = int(info["sample_bytes"])
    side = _side(info)
    return Channel(
        path,
        side,
        frequency / 1000 if frequency > 5000 else frequency,  # the format names no unit
        xtf.FLOAT_ENCODINGS.get((int(info["sample_format"]), size), f"<u{size}"),
        pings,
        far_first=side == "port",
        ground_range=ground_range,
        yaw_deg=float(yaw_deg),
    )


def _side(info: np.void) -> Side:
    name = _text(info["name"]).lower()
    if info["kind"] == xtf.PORT or (info["kind"] == 0 and name.startswith("port")):
        return "port"
    if info["kind"] == xtf.STARBOARD or (info["kind"] == 0 and name.startswith(("stb", "star"))):
        return "starboard"
    return "down"


def _layback_m(ping: Array, from_ship: bool) -> Array:
    """The layback that is still to be applied to the logged position."""
    if not (ping["layback_m"].any() or ping["cable_m"].any()):
        return np.zeros(len(ping))
    east, north = ping["x"] - ping["ship_x"], ping["y"] - ping["ship_y"]
    in_degrees = np.abs(ping["y"]) <= 90
    east = np.where(in_degrees, east * np.cos(np.radians(ping["y"])), east)
    apart_m = np.hypot(east, north) * np.where(in_degrees, METRES_PER_DEGREE, 1)
    both = (ping["ship_x"] != 0) & (ping["x"] != 0)
    apart = float(np.median(apart_m[both])) if both.any() and not from_ship else 0.0
    if ping["layback_m"].any():
        # A sensor position well away from the ship's has had its layback applied.
        return ping["layback_m"] * (apart <= np.median(ping["layback_m"]) / 2 or apart < 0.5)
    cable_m = ping["cable_m"] + ping["cable_cm"] / 100
    at_ship = from_ship or (both.any() and apart < 0.5)
    return np.sqrt(np.maximum(cable_m**2 - ping["depth_m"] ** 2, 0)) * at_ship


def _in_degrees(pings: Array, header: np.void) -> bool:
    """Recorders often leave the units field wrong, so the positions themselves decide."""
    fixed = pings[np.isfinite(pings["x"])]
    if not len(fixed):
        return True
    if np.median(np.abs(fixed["x"])) > 360 or np.median(np.abs(fixed["y"])) > 90:
        return False
    if header["units"] == xtf.DEGREES:
        return True
    return all(np.ptp(np.percentile(fixed[axis], [25, 75])) < 0.5 for axis in "xy")
