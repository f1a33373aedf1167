"""A made-up survey with known truth: overlapping lines whose navigation drifts."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from pyproj import Geod, Transformer
from scipy.spatial import KDTree

from seaglass.core.arrays import Array
from seaglass.core.files import whole_file
from seaglass.media.tables import write_table
from seaglass.simulation.seabed import Seabed, make_seabed
from seaglass.simulation.sidescan import Sonar, Track, sonify, straight_track
from seaglass.simulation.xtf import ping_headers, write_xtf
from seaglass.sonar.navigation import axes

_START_S = 1_718_020_800  # noon on 10 June 2024
_SPEED_M_S = 2.0
_TARGETS_APART_M = 3.0  # so that each can be told from its neighbours


@dataclass(frozen=True)
class Plan:
    """Lines run north and south in turn, from the origin eastwards. Crossing lines follow."""

    lines: int = 3
    crossing_lines: int = 1
    length_m: float = 160.0
    spacing_m: float = 40.0
    ping_spacing_m: float = 0.2
    altitude_m: float = 7.0
    sonar: Sonar = field(default_factory=Sonar)
    offset_m: float = 5.0  # the most that a line is displaced as a whole, east and north
    drift_m: float = 2.0  # the most that the error then wanders along it
    heading_error_deg: float = 1.5
    compass_error_deg: float = 0.0  # on every line alike, as from magnetic declination
    targets: int = 40
    wreck: bool = False
    detail: float = 1.0  # of the seabed; 0 is blank
    crs: str = "EPSG:32631"
    origin_m: tuple[float, float] = (430_000.0, 6_200_000.0)
    seed: int = 0


@dataclass(frozen=True)
class SimulatedSurvey:
    logs: list[Path]
    contacts: Path  # every sighting of every target
    targets: dict[str, Array]  # true easting and northing, by name


def simulate_survey(folder: Path, plan: Plan, *, overwrite: bool = False) -> SimulatedSurvey:
    """Write one XTF file for each line, and contacts.csv."""
    rng = np.random.default_rng(plan.seed)
    seabed, targets = survey_seabed(plan, rng)
    logs, sightings = [], []
    for index, track in enumerate(_tracks(plan)):
        logs.append(folder / f"line{index + 1:02}.xtf")
        start_s = _START_S + index * (len(track.east_m) * plan.ping_spacing_m / _SPEED_M_S + 300)
        heads = logged_headers(_drifted(track, plan, rng), plan, start_s)
        with whole_file(logs[-1], overwrite=overwrite) as partial:
            write_xtf(partial, ping_blocks(seabed, track, heads, plan, rng), plan.sonar.range_m)
        sightings += [
            (name, logs[-1].name, *seen)
            for name, xy in targets.items()
            if (seen := sighting(seabed, track, xy, plan.sonar))
        ]
    contacts = folder / "contacts.csv"
    header = ["name", "file", "ping", "side", "slant_range_m"]
    write_table(contacts, header, sorted(sightings), overwrite=overwrite)
    return SimulatedSurvey(logs, contacts, {n: xy + plan.origin_m for n, xy in targets.items()})


def survey_seabed(plan: Plan, rng: np.random.Generator) -> tuple[Seabed, dict[str, Array]]:
    """The ground, in metres from the plan's origin, and its point targets."""
    margin_m = plan.sonar.range_m + 5
    width_m = (plan.lines - 1) * plan.spacing_m
    size_m = width_m + 2 * margin_m, plan.length_m + 2 * margin_m
    seabed = make_seabed(
        *size_m, seed=plan.seed, origin_m=(-margin_m, -margin_m), detail=plan.detail
    )
    if plan.wreck:
        seabed.add_wreck(width_m / 2 - 0.45 * plan.spacing_m, 0.3 * plan.length_m)
    low, high = (-0.4 * margin_m, 5), (width_m + 0.4 * margin_m, plan.length_m - 5)
    places = rng.uniform(low, high, (plan.targets, 2))
    crowded = KDTree(places).query_pairs(_TARGETS_APART_M, output_type="ndarray")[:, 1]
    targets = {f"t{i:03}": xy for i, xy in enumerate(np.delete(places, crowded, axis=0))}
    for east_m, north_m in targets.values():
        seabed.add_target(east_m, north_m)
    return seabed, targets


def _tracks(plan: Plan) -> Iterator[Track]:
    width_m, beyond_m = (plan.lines - 1) * plan.spacing_m, 0.8 * plan.sonar.range_m
    courses = [
        ((line * plan.spacing_m, line % 2 * plan.length_m), line % 2 * 180, plan.length_m)
        for line in range(plan.lines)
    ]
    for north_m in np.linspace(0, plan.length_m, plan.crossing_lines + 2)[1:-1]:
        courses.append(((-beyond_m, north_m), 85, width_m + 2 * beyond_m))
    for index, (start_m, heading_deg, length_m) in enumerate(courses):
        yield straight_track(
            start_m,
            heading_deg,
            round(length_m / plan.ping_spacing_m),
            spacing_m=plan.ping_spacing_m,
            altitude_m=plan.altitude_m,
            wander=1,
            seed=1000 * plan.seed + index,
        )


def _drifted(track: Track, plan: Plan, rng: np.random.Generator) -> Track:
    """The track that the navigation reports."""
    run_m = np.arange(len(track.east_m))[:, None] * plan.ping_spacing_m

    def error(fixed: float, wandering: float) -> Array:
        waves = np.sin(2 * np.pi * (run_m / rng.uniform(150, 600, 2) + rng.random(2)))
        return rng.uniform(-fixed, fixed) + wandering * waves.mean(axis=1)

    return replace(
        track,
        east_m=track.east_m + error(plan.offset_m, plan.drift_m),
        north_m=track.north_m + error(plan.offset_m, plan.drift_m),
        heading_deg=track.heading_deg
        + plan.compass_error_deg
        + error(plan.heading_error_deg, plan.heading_error_deg / 3),
    )


def logged_headers(track: Track, plan: Plan, start_s: float = _START_S) -> Array:
    """XTF ping headers for a track on the plan's grid, in degrees and with true headings."""
    to_degrees = Transformer.from_crs(plan.crs, "EPSG:4326", always_xy=True).transform
    xy = np.column_stack([track.east_m, track.north_m]) + plan.origin_m
    here, ahead = to_degrees(*xy.T), to_degrees(*(xy + axes(track.heading_deg)[0]).T)
    return ping_headers(
        start_s + np.arange(len(xy)) * plan.ping_spacing_m / _SPEED_M_S,
        x=here[0],
        y=here[1],
        heading_deg=Geod(ellps="WGS84").inv(*here, *ahead)[0] % 360,
        altitude_m=track.altitude_m,
    )


def ping_blocks(
    seabed: Seabed, track: Track, heads: Array, plan: Plan, rng: np.random.Generator
) -> Iterator[tuple[Array, Array, Array]]:
    """Blocks for `write_xtf`. The altimeter sees the hills, and each side has its own gain."""
    heads = heads.copy()
    port_gain, starboard_gain = rng.uniform(0.7, 1.3, 2)
    for start in range(0, len(heads), 512):
        pings = slice(start, start + 512)
        part = Track(*(values[pings] for values in vars(track).values()))
        relief_m = seabed.sample(part.east_m[None], part.north_m[None])[0][0]
        heads["altitude_m"][pings] -= relief_m * (heads["altitude_m"][pings] > 0)
        port, starboard = sonify(seabed, part, plan.sonar, seed=int(rng.integers(2**32)))
        yield heads[pings], port * port_gain, starboard * starboard_gain


def sighting(
    seabed: Seabed, track: Track, xy: Array, sonar: Sonar
) -> tuple[int, str, float] | None:
    """The ping, side and slant range at which a point shows; None if too near or too far."""
    offsets = xy - np.column_stack([track.east_m, track.north_m])
    along, across = ((offsets * axis).sum(axis=1) for axis in axes(track.heading_deg))
    ping = int(np.abs(along).argmin())
    height_m = track.altitude_m[ping] - seabed.sample(*xy[:, None, None])[0].item()
    slant_m = float(np.hypot(across[ping], height_m))
    if 0 < ping < len(along) - 1 and 1.4 * height_m < slant_m < 0.97 * sonar.range_m:
        return ping, "starboard" if across[ping] > 0 else "port", round(slant_m, 3)
    return None
