"""Where the sonar was at each ping, and the survey lines that a log falls into."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from seaglass.core.arrays import Array
from seaglass.mapping.compass import Leg
from seaglass.mapping.options import MosaicOptions
from seaglass.mapping.projection import distortion, to_map
from seaglass.sonar import navigation
from seaglass.sonar.bottom import altitude_of
from seaglass.sonar.fixes import Fixes, rough_metres, sort_fixes, steady_clock
from seaglass.sonar.gain import ground_reach_m
from seaglass.sonar.navigation import axes, distance_along, signed_deg, stretches
from seaglass.sonar.swath import SIDES, Swath

# The sonar at one ping. Distances other than the altitude are map metres; x is NaN if unplaced.
POSE = np.dtype(
    [
        ("xy", "2f8"),
        ("heading_deg", "f8"),  # clockwise from the grid's north, not wrapped at 360
        ("along_m", "f8"),  # distance run since the start of the log
        ("altitude_m", "f8"),
        ("reach_m", "2f8"),  # over the ground, to port and to starboard
        ("ping", "f8"),
    ]
)
_WIDEST_SWEEP_DEG = 120  # of one line, so that it cannot overlap itself


def as_columns(poses: Array) -> Array:
    return np.ascontiguousarray(poses).view(float).reshape(len(poses), -1)


def from_columns(columns: Array) -> Array:
    return np.ascontiguousarray(columns).view(POSE)[:, 0]


def poses_at(poses: Array, wanted: Array, known: Array) -> Array:
    """Interpolate POSE rows, which lie at `known` on some rising scale."""
    return from_columns(np.column_stack([np.interp(wanted, known, c) for c in as_columns(poses).T]))


def seabed_xy(poses: Array, ground_m: Array) -> Array:
    """The map points at distances to starboard of the poses; negative is to port."""
    return poses["xy"] + ground_m[:, None] * axes(poses["heading_deg"])[1]


def swath_edges(poses: Array) -> Array:
    """(2, poses, 2): the far ends of the port and starboard beams."""
    port, starboard = poses["reach_m"].T
    return np.stack([seabed_xy(poses, -port), seabed_xy(poses, starboard)])


@dataclass(frozen=True)
class Correction:
    """A shift and a turn that vary along a line. The default changes nothing."""

    along_m: Array | tuple[float] = (0.0,)
    values: Array | tuple[tuple[float, ...]] = ((0.0, 0.0, 0.0),)  # east, north, degrees

    def apply(self, poses: Array) -> Array:
        moved = poses.copy()
        east, north, turn = (
            np.interp(poses["along_m"], self.along_m, own) for own in np.transpose(self.values)
        )
        moved["xy"] += np.column_stack([east, north])
        moved["heading_deg"] += turn
        return moved


@dataclass(frozen=True)
class Line:
    """An unbroken stretch of one log, between turns."""

    name: str
    log: Path
    pings: range
    stations: Array  # a few POSE rows, close enough to outline the swath
    time_s: tuple[float, float]  # of the first and last ping

    @property
    def reach_m(self) -> float:
        return float(np.median(self.stations["reach_m"].max(axis=1)))

    @property
    def length_m(self) -> float:
        return float(np.ptp(self.stations["along_m"]))


@dataclass(frozen=True)
class Course:
    """One log on the map."""

    poses: Array  # of POSE, for every ping
    lines: list[slice]
    scale: float  # map metres in a true metre
    fixes: Fixes
    swing: list[Leg]  # the lines that are drawn by the logged heading
    notes: list[str]


def navigate(swath: Swath, crs: str, options: MosaicOptions) -> Course:
    """Clean, smooth and offset a log's navigation, and cut it into lines at gaps and turns."""
    pings = swath.pings
    clock_s = steady_clock(pings["time_s"])
    fixes = sort_fixes(rough_metres(pings, swath.log.in_degrees), clock_s)
    xy = np.column_stack([pings["x"], pings["y"]])
    if swath.log.in_degrees:
        xy = to_map(xy, crs)
    altitude_m, notes = altitude_of(swath, always_track=options.track_bottom)
    north_deg, scale = distortion(np.median(xy[np.concatenate(fixes.runs)], axis=0), crs)

    poses = np.zeros(len(pings), POSE)
    poses["xy"], poses["ping"], poses["altitude_m"] = np.nan, np.arange(len(pings)), altitude_m
    reach_m = ground_reach_m(swath, swath.reach_m, altitude_m) * scale
    poses["reach_m"] = reach_m[:, None] * [side in swath.beams for side in SIDES]
    range_m = float(np.median(swath.reach_m)) * scale
    logged_deg = pings["heading_deg"] + north_deg + (options.heading_offset_deg or 0)
    yaw_deg = np.mean([beam.channel.yaw_deg for beam in swath.beams.values()])
    lines, swing, run_m, placed = [], [], 0.0, 0
    for run in fixes.runs:
        own, track, scatter_m = navigation.follow(xy, clock_s, run, swath.log.latency_s)
        own, track = own[own >= placed], track[own >= placed]
        if len(own) < 2:
            continue
        chord_m = max(range_m / 5, 30 * scatter_m)
        compass = navigation.logged_heading_deg(logged_deg[own], clock_s[own])
        track, heading_deg, note = _at_sonar(track, compass, pings[own], chord_m, scale, options)
        notes += note
        poses["xy"][own], poses["heading_deg"][own] = track, heading_deg
        poses["along_m"][own] = run_m + distance_along(track)
        run_m, placed = poses["along_m"][own[-1]] + 1, own[-1] + 1
        parts = _cut(poses[own], range_m, options.keep_turns)
        lines += [slice(int(own[0]) + part.start, int(own[0]) + part.stop) for part in parts]
        if heading_deg is compass:
            course_deg = navigation.course_deg(track, chord_m)
            apart_deg = signed_deg(heading_deg - yaw_deg - course_deg)
            for part in parts:
                ranges = np.ptp(poses["along_m"][own[part]]) / range_m
                swing.append(Leg(np.median(course_deg[part]), np.median(apart_deg[part]), ranges))
    return Course(poses, lines, scale, fixes, swing, list(dict.fromkeys(notes)))


def _at_sonar(
    track: Array,
    compass: Array | None,
    pings: Array,
    chord_m: float,
    scale: float,
    options: MosaicOptions,
) -> tuple[Array, Array, list[str]]:
    """From the antenna's track to the sonar's track and heading."""

    def logged(name: str, given: float | None) -> Array:
        values = pings[name] if given is None else np.full(len(pings), given)
        steady = median_filter(values.astype(float), 9, mode="mirror")[:, None]
        count = np.arange(len(pings), dtype=float)
        # A cable counter ticks in steps, which the towfish does not follow.
        return (
            scale * navigation.smooth(steady, count, count, 100)
            if np.ptp(steady)
            else scale * steady
        )

    forward_m, starboard_m = options.offset_m or (None, None)
    layback_m = logged("layback_m", options.layback_m)[:, 0]
    vessel_deg = navigation.course_deg(track, chord_m)
    if compass is not None and not layback_m.any():
        vessel_deg = _heading(compass, vessel_deg, options)[0]
    ahead, abeam = axes(vessel_deg)
    track = track + ahead * logged("forward_m", forward_m)
    track += abeam * logged("starboard_m", starboard_m)
    notes = []
    if layback_m.any():
        track = navigation.trail(track, layback_m)
        notes.append(f"a layback of {np.median(layback_m) / scale:.1f} m was applied")
    heading_deg, note = _heading(compass, navigation.course_deg(track, chord_m), options)
    return track, heading_deg, notes + note


def _heading(
    compass: Array | None, course: Array, options: MosaicOptions
) -> tuple[Array, list[str]]:
    if options.heading == "course":
        return course, []
    if compass is None:
        return course, ["it has no heading, so the course over the ground was used"]
    apart = float(np.median(np.abs(signed_deg(compass - course))))
    is_stuck = np.ptp(compass) < 1e-3 and np.ptp(np.percentile(course, [5, 95])) > 30
    if options.heading == "auto" and (apart > 35 or is_stuck):
        return course, [
            "its heading does not fit its track, so the course over the ground was used"
        ]
    if apart > 10:
        return compass, [
            f"its heading is {apart:.0f} degrees off its course; if that is compass error and "
            "not crabbing, use --heading-offset or --heading course"
        ]
    return compass, []


def _cut(poses: Array, range_m: float, keep_turns: bool) -> list[slice]:
    """The lines in an unbroken run of pings."""
    along, heading = poses["along_m"], poses["heading_deg"]
    usable = np.ones(len(poses), bool)
    if not keep_turns:
        usable = ~navigation.turns(poses["xy"], heading, range_m)
    shortest_m = 0 if usable.all() else range_m / 4
    # Pings are not stretched over a gap where many were lost.
    steps = np.diff(along)
    gaps = np.flatnonzero(steps > max(range_m / 10, 8 * np.median(steps))) + 1
    lines = []
    for stretch in stretches(usable):
        inner = gaps[(gaps > stretch.start) & (gaps < stretch.stop)].tolist()
        for start, stop in zip([stretch.start, *inner], [*inner, stretch.stop], strict=True):
            if along[stop - 1] - along[start] > shortest_m:
                parts = within_sweep(heading[start:stop], _WIDEST_SWEEP_DEG, stop - start)
                lines += [slice(start + part.start, start + part.stop) for part in parts]
    return lines


def within_sweep(heading_deg: Array, sweep_deg: float, longest: int) -> list[slice]:
    """Split into parts of two rows or more, within each of which the heading varies little."""
    parts, start = [], 0
    while start < len(heading_deg):
        stop = min(start + longest, len(heading_deg))
        # Looking ahead by growing steps keeps the work linear.
        span = 64
        while start + span < stop and np.ptp(heading_deg[start : start + span]) <= sweep_deg:
            span *= 4
        ahead = heading_deg[start : min(start + span, stop)]
        swept = np.maximum.accumulate(ahead) - np.minimum.accumulate(ahead)
        stop = start + max(int(np.searchsorted(swept, sweep_deg, side="right")), 2)
        stop = len(heading_deg) if stop > len(heading_deg) - 2 else stop
        parts.append(slice(start, stop))
        start = stop
    return parts


def stations_of(poses: Array) -> Array:
    """Poses close enough together, in distance and in heading, to outline a swath."""
    progress = travel_m(poses)
    count = int(progress[-1] / (poses["reach_m"].max() / 12 + 1e-3)) + 2
    return poses_at(poses, np.linspace(0, progress[-1], min(count, len(poses) + 1)), progress)


def travel_m(poses: Array) -> Array:
    """How much new ground the swath has swept by each ping, by moving or by swinging."""
    swung = np.abs(np.diff(np.radians(poses["heading_deg"]))) * poses["reach_m"][1:].max(axis=1) / 2
    return np.r_[0, np.cumsum(np.maximum(np.diff(poses["along_m"]), swung))]
