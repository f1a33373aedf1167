"""What a sonar log holds."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.files import StrPath
from seaglass.sonar.fixes import rough_metres, sort_fixes, steady_clock
from seaglass.sonar.log import Channel, Log, reach_m
from seaglass.sonar.navigation import distance_along, follow
from seaglass.sonar.readers import read_log

_YEAR_S = 365 * 86400


@dataclass(frozen=True)
class ChannelInfo:
    """Pairs are (least, most); None means not recorded."""

    side: str  # "port", "starboard" or "down"
    frequency_khz: float | None
    pings: int
    samples: tuple[float, float] | None
    sample_type: str
    range_m: tuple[float, float] | None


@dataclass(frozen=True)
class NavigationInfo:
    units: str  # "degrees" or "metres"
    bounds: tuple[float, float, float, float]  # west, south, east, north, without wild fixes
    length_m: float
    pings_without_fix: int
    repeated_fixes: int
    wild_fixes: int
    has_heading: bool
    layback_m: tuple[float, float] | None


@dataclass(frozen=True)
class LogInfo:
    path: Path
    format: str
    recorder: str
    start: str | None  # ISO 8601, UTC
    duration_s: float
    channels: list[ChannelInfo]
    navigation: NavigationInfo | None
    altitude_m: tuple[float, float] | None
    other_packets: dict[str, int]
    damaged_bytes: int
    warnings: list[str]


def info(path: StrPath) -> LogInfo:
    """Summarise an XTF, JSF, Humminbird or Lowrance log from its headers."""
    log = read_log(path)
    main = max(log.channels, key=lambda c: (c.side != "down", len(c.pings)), default=None)
    start, duration_s, navigation = None, 0.0, None
    if main is not None:
        clock_s = steady_clock(main.pings["time_s"])
        times = main.pings["time_s"]
        times = times[np.abs(times - np.median(times)) < 30 * 86400]
        if len(times):
            duration_s = round(float(np.ptp(times)), 2)
            if _YEAR_S < times.min() < 200 * _YEAR_S:
                start = datetime.fromtimestamp(times.min(), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        navigation = _navigation(log, main.pings, clock_s)
    return LogInfo(
        path=log.path,
        format=log.format,
        recorder=log.recorder,
        start=start,
        duration_s=duration_s,
        channels=[_channel(channel) for channel in log.channels],
        navigation=navigation,
        altitude_m=_extremes(main.pings["altitude_m"]) if main else None,
        other_packets=dict(log.skipped.packets),
        damaged_bytes=log.skipped.damaged_bytes,
        warnings=log.skipped.warnings(),
    )


def _extremes(values: Array) -> tuple[float, float] | None:
    values = values[np.isfinite(values)]
    return (round(values.min().item(), 2), round(values.max().item(), 2)) if values.any() else None


def _channel(channel: Channel) -> ChannelInfo:
    special = {"ibm32": "IBM float32", "complex16": "complex int16"}
    return ChannelInfo(
        side=channel.side,
        frequency_khz=round(channel.frequency_khz, 1) or None,
        pings=len(channel.pings),
        samples=_extremes(channel.pings["count"]),
        sample_type=special.get(channel.encoding) or np.dtype(channel.encoding).name,
        range_m=_extremes(reach_m(channel.pings)),
    )


def _navigation(log: Log, pings: Array, clock_s: Array) -> NavigationInfo | None:
    xy = rough_metres(pings, log.in_degrees)
    fixes = sort_fixes(xy, clock_s)
    good = pings[np.concatenate(fixes.runs) if fixes.runs else np.isfinite(xy[:, 0])]
    if not len(good):
        return None
    tracks = (follow(xy, clock_s, run, log.latency_s)[1] for run in fixes.runs)
    x, y = good["x"], good["y"]
    return NavigationInfo(
        units="degrees" if log.in_degrees else "metres",
        bounds=(float(x.min()), float(y.min()), float(x.max()), float(y.max())),
        length_m=round(float(sum(distance_along(track)[-1] for track in tracks)), 1),
        pings_without_fix=fixes.missing,
        repeated_fixes=fixes.repeated,
        wild_fixes=fixes.wild,
        has_heading=bool(np.isfinite(pings["heading_deg"]).any()),
        layback_m=_extremes(pings["layback_m"]),
    )
