"""The steps that each take one log: find it on the globe, navigate it, and cut it into strips."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.mapping.compass import Leg
from seaglass.mapping.lines import Line, navigate, stations_of
from seaglass.mapping.options import MosaicOptions
from seaglass.mapping.projection import to_lonlat
from seaglass.mapping.strips import Strip, write_strip
from seaglass.sonar.fixes import rough_metres, sort_fixes, steady_clock
from seaglass.sonar.gain import Gain, sample_echoes
from seaglass.sonar.readers import read_log
from seaglass.sonar.swath import Swath, side_scan

_UNMAPPED = 'Use "seaglass waterfall" for an unmapped image.'


@dataclass(frozen=True)
class LogTask:
    path: Path
    name: str  # the path below the folder that holds the whole survey
    options: MosaicOptions
    stem: Path  # of this log's working files

    def swath(self) -> Swath:
        return side_scan(read_log(self.path), self.options.frequency_khz)


@dataclass(frozen=True)
class MappedLog:
    """What is kept in memory of a log. Its poses and echoes are in the working folder."""

    task: LogTask
    lines: list[Line]
    sonar: tuple[str, str, int]  # logs that agree in this share a beam pattern
    pings: int
    detail_m: float  # about what the sonar resolves
    scale: float  # map metres in a true metre
    ground_range: bool
    swing: list[Leg]
    facts: dict[str, object]  # for the report
    notes: list[str]

    def poses(self) -> Array:
        """A POSE for every ping, by the navigation alone."""
        return np.load(f"{self.task.stem}-poses.npy")

    def echoes(self, line: int) -> Array:
        return np.load(f"{self.task.stem}-echoes-{line}.npy")


def locate_log(task: LogTask) -> tuple[float, float] | FileError:
    """The longitude and latitude of the middle of a log, or why it cannot be mapped."""
    try:
        swath = task.swath()
    except FileError as error:
        return error
    pings, in_degrees = swath.pings, swath.log.in_degrees
    xy = rough_metres(pings, in_degrees)
    runs = sort_fixes(xy, steady_clock(pings["time_s"])).runs
    if np.isnan(xy).all():
        return FileError(task.path, f"none of its {len(pings):,} pings has a position. {_UNMAPPED}")
    if not runs:
        return FileError(task.path, f"its position never changes. {_UNMAPPED}")
    if not swath.has_range:
        return FileError(task.path, f"records no range. {_UNMAPPED}")
    longest = max(runs, key=len)
    x, y = pings[["x", "y"]][longest[len(longest) // 2]].tolist()
    if in_degrees:
        return x, y
    where = f"its positions are in metres (near {x:.0f}, {y:.0f})"
    if task.options.crs is None:
        return FileError(task.path, f"{where}. Name their grid, as in --crs EPSG:32632.")
    longitude, latitude = to_lonlat(np.array([[x, y]]), task.options.crs)[0].tolist()
    if not np.isfinite(longitude + latitude):
        return FileError(task.path, f"{where}, which is outside {task.options.crs}.")
    return longitude, latitude


def navigate_log(task: LogTask) -> MappedLog | FileError:
    """Place every ping on the map that `task.options.crs` names, and sample the echoes."""
    try:
        return _navigated(task, task.swath())
    except FileError as error:
        return error


def _navigated(task: LogTask, swath: Swath) -> MappedLog:
    course = navigate(swath, str(task.options.crs), task.options)
    poses, time_s = course.poses, swath.pings["time_s"]
    if not course.lines:
        raise FileError(task.path, "has no straight stretch to map. Try --keep-turns.")
    spacing_m = np.median(np.concatenate([np.diff(poses["along_m"][own]) for own in course.lines]))
    # Pings are usually farther apart than samples. A pixel between the two loses little of either.
    detail_m = np.sqrt(swath.step_m * max(spacing_m, swath.step_m))
    detail_m = max(detail_m, np.median(swath.reach_m) / 1500)
    lines: list[Line] = []
    for own in course.lines:
        pings = range(own.start, own.stop)
        echoes = sample_echoes(swath, np.array(pings), poses["altitude_m"], detail_m)
        if len(echoes) and poses["reach_m"][own].max() > 0:
            np.save(f"{task.stem}-echoes-{len(lines)}.npy", echoes)
            ends_s = float(time_s[pings[0]]), float(time_s[pings[-1]])
            name = f"{task.name}#{len(lines) + 1}"
            lines.append(Line(name, task.path, pings, stations_of(poses[own]), ends_s))
    if not lines:
        raise FileError(task.path, "has side-scan pings, but their samples are all zero.")
    np.save(f"{task.stem}-poses.npy", poses)

    log, fixes = swath.log, course.fixes
    mapped = sum(len(line.pings) for line in lines)
    unplaced = int(np.isnan(poses["xy"][:, 0]).sum())
    notes = log.skipped.warnings() + course.notes
    for count, note in [
        (fixes.wild, "wild fixes were ignored"),
        (unplaced, "pings have no position, and were left out"),
        (len(poses) - mapped - unplaced, "pings in turns or short stretches were left out"),
    ]:
        notes += [f"{count:,} {note}"] * (count > 0)
    facts: dict[str, object] = {
        "format": log.format,
        "frequency_khz": swath.frequency_khz or None,
        "pings": len(poses),
        "pings_mapped": mapped,
        "pings_without_position": unplaced,
        "fixes": {"missing": fixes.missing, "repeated": fixes.repeated, "wild": fixes.wild},
        "heading_offset_deg": (task.options.heading_offset_deg or 0) if course.swing else None,
        "damaged_bytes": log.skipped.damaged_bytes,
        "other_packets": dict(log.skipped.packets),
    }
    sonar = log.format, log.recorder, round(swath.frequency_khz)
    return MappedLog(
        task,
        lines,
        sonar,
        len(poses),
        float(detail_m),
        course.scale,
        swath.ground_range,
        course.swing,
        facts,
        notes,
    )


@dataclass(frozen=True)
class StripTask:
    log: MappedLog
    gains: list[Gain]  # for each line
    cells_m: list[float]


def cut_strips(task: StripTask) -> dict[float, list[tuple[Strip, Array]]]:
    """By cell size, the strip of each line of a log, and some of its values."""
    log = task.log
    swath, poses = log.task.swath(), log.poses()
    if len(swath.pings) < log.pings:
        raise FileError(log.task.path, "became shorter while it was being read.")
    strips: dict[float, list[tuple[Strip, Array]]] = {cell_m: [] for cell_m in task.cells_m}
    for index, (line, gain) in enumerate(zip(log.lines, task.gains, strict=True)):
        for level, cell_m in enumerate(task.cells_m):
            path = Path(f"{log.task.stem}-strip-{index}-{level}.f16")
            strip = write_strip(path, swath, poses, line.pings, gain, cell_m, log.scale)
            strips[cell_m].append(strip)
    return strips
