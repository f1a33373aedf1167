"""From logs to lines on one map, with the sonar's gain taken out."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, SeaglassError, UsageError
from seaglass.mapping.compass import Leg, compass_offset_deg
from seaglass.mapping.lines import Line, seabed_xy, swath_edges
from seaglass.mapping.logs import (
    LogTask,
    MappedLog,
    StripTask,
    cut_strips,
    locate_log,
    navigate_log,
)
from seaglass.mapping.options import MosaicOptions
from seaglass.mapping.projection import WGS84, checked_crs, local_crs
from seaglass.mapping.runner import Runner
from seaglass.mapping.strips import Strip
from seaglass.sonar.gain import Gain, Tone, fit_gains

MAX_LOGS = 10_000
MAX_CANVAS_PIXELS = 20_000_000_000
MAX_SWATH_PIXELS = 30_000
MAX_SPREAD_M = 200_000.0  # of a log from the middle of the survey
_MOST_ECHOES = 1_500_000  # that the gains are fitted to
_MATCH_COLUMNS = 250  # on each side, at most; finer detail differs from pass to pass
_ROUND_SIZES = np.outer(10.0 ** np.arange(-3, 3), [1, 1.5, 2, 2.5, 3, 4, 5, 8]).ravel().round(4)


@dataclass(frozen=True)
class Survey:
    """Lines that are ready to match and draw, for as long as `folder` lasts."""

    options: MosaicOptions
    folder: Path
    crs: str
    logs: list[MappedLog]
    failures: list[FileError]  # the logs that were left out
    notes: list[str]  # about the survey as a whole
    lines: list[Line]
    strips: list[Strip]  # of each line, at the mosaic's resolution
    match_strips: list[Strip]  # at a size that the resolution does not affect; none unless aligning
    tone: Tone

    @property
    def resolution_m(self) -> float:
        return self.strips[0].cell_m


def load_survey(
    paths: Sequence[Path], options: MosaicOptions, folder: Path, runner: Runner
) -> Survey:
    """Read logs into `folder`, which every worker must see. Those that fail are left out."""
    if not 0 < len(paths) <= MAX_LOGS:
        raise UsageError(f"A mosaic takes from 1 to {MAX_LOGS:,} logs, not {len(paths):,}.")
    if options.crs is not None:
        options = replace(options, crs=checked_crs(options.crs))
    # Neither the order of the inputs nor where they are kept may change a result.
    root = os.path.commonpath([os.path.abspath(path.parent) for path in paths])
    named = sorted((Path(os.path.relpath(path, root)).as_posix(), path) for path in paths)
    tasks = [LogTask(path, name, options, folder / str(i)) for i, (name, path) in enumerate(named)]

    places = runner.run("reading", locate_log, tasks)
    failures = [place for place in places if isinstance(place, FileError)]
    located = [(t, p) for t, p in zip(tasks, places, strict=True) if not isinstance(p, FileError)]
    _require(located, failures)
    tasks, middle, strays = _one_site(located)
    crs = options.crs or local_crs(*middle)
    tasks = [replace(task, options=replace(options, crs=crs)) for task in tasks]
    outcomes, notes = _navigate(tasks, runner)
    failures += strays + [outcome for outcome in outcomes if isinstance(outcome, FileError)]
    logs = [outcome for outcome in outcomes if isinstance(outcome, MappedLog)]
    _require(logs, failures)

    lines = [line for log in logs for line in log.lines]
    detail_m = float(np.median([log.detail_m for log in logs for _ in log.lines]))
    resolution_m = options.resolution_m or _rounded(detail_m)
    _check_size(lines, resolution_m)
    reaches_m = [line.reach_m for line in lines]
    # Pixels of twice the detail average out some speckle.
    match_m = max(2 * detail_m, np.median(reaches_m) / _MATCH_COLUMNS, max(reaches_m) / 2000)
    match_m = _rounded(match_m)
    matching = options.align and len(lines) > 1
    cells_m = sorted({resolution_m, match_m if matching else resolution_m})
    gains = iter(_gains(logs, float(np.median(reaches_m)) / 4))
    cutting = [StripTask(log, [next(gains) for _ in log.lines], cells_m) for log in logs]
    cut = runner.run("correcting gain", cut_strips, cutting)
    strips, samples = zip(*(pair for own in cut for pair in own[resolution_m]), strict=True)
    match_strips = [strip for own in cut for strip, _ in own[match_m]] if matching else []
    tone = Tone.of(np.concatenate(samples))
    return Survey(
        options, folder, crs, logs, failures, notes, lines, list(strips), match_strips, tone
    )


def _navigate(
    tasks: Sequence[LogTask], runner: Runner
) -> tuple[list[MappedLog | FileError], list[str]]:
    """Navigate every log, and once more those of a sonar whose compass proves to be out."""
    outcomes = runner.run("navigating", navigate_log, tasks)
    members: dict[object, list[int]] = defaultdict(list)
    swings: dict[object, list[Leg]] = defaultdict(list)
    for index, log in enumerate(outcomes):
        if isinstance(log, MappedLog) and log.task.options.heading_offset_deg is None:
            members[log.sonar].append(index)
            swings[log.sonar] += log.swing
    notes = []
    for sonar, own in members.items():
        if offset_deg := compass_offset_deg(swings[sonar]):
            options = replace(tasks[0].options, heading_offset_deg=offset_deg)
            again = [replace(tasks[index], options=options) for index in own]
            turned = runner.run("correcting the compass", navigate_log, again)
            for index, outcome in zip(own, turned, strict=True):
                outcomes[index] = outcome
            notes.append(
                f"The heading is off the course whichever way the lines run, so {offset_deg:+g} "
                "degrees were added to it. If the compass is right, use --heading-offset 0."
            )
    return outcomes, notes


def _require(usable: Sequence[object], failures: Sequence[FileError]) -> None:
    if usable:
        return
    if len(failures) == 1:
        raise failures[0]
    others = f"None of the other {len(failures) - 1:,} logs can be mapped either."
    raise FileError(failures[0].path, f"{failures[0].cause} {others}")


def _one_site(
    located: Sequence[tuple[LogTask, tuple[float, float]]],
) -> tuple[list[LogTask], Array, list[FileError]]:
    """The logs near the most central one, that one's place, and an error for each of the rest."""
    places = np.array([place for _, place in located])
    longitude, latitude = np.radians(places).T
    points = np.cos(latitude) * [np.cos(longitude), np.sin(longitude), np.tan(latitude)]
    middle = places[np.argmax(np.median(points, axis=1) @ points)]
    tasks, strays = [], []
    for task, place in located:
        if (apart_m := WGS84.inv(middle[0], middle[1], *place)[2]) < MAX_SPREAD_M:
            tasks.append(task)
        else:
            cause = f"lies {apart_m / 1000:,.0f} km from the other logs. Mosaic it on its own."
            strays.append(FileError(task.path, cause))
    return tasks, middle, strays


def _rounded(size_m: float) -> float:
    return float(_ROUND_SIZES[np.abs(np.log(_ROUND_SIZES / size_m)).argmin()])


def _check_size(lines: Sequence[Line], resolution_m: float) -> None:
    edges = np.concatenate([swath_edges(line.stations).reshape(-1, 2) for line in lines])
    width_m, height_m = np.ptp(edges, axis=0)
    swath_m = 2 * max(line.stations["reach_m"].max() for line in lines)
    finest_m = max(np.sqrt(width_m * height_m / MAX_CANVAS_PIXELS), swath_m / MAX_SWATH_PIXELS)
    if resolution_m < finest_m:
        raise SeaglassError(
            f"The logs span {width_m:,.0f} x {height_m:,.0f} m, with a swath of {swath_m:,.0f} m: "
            f"too much for pixels of {resolution_m:g} m. Mosaic each site on its own, or use "
            f"--resolution {_rounded(1.3 * finest_m):g}."
        )


def _gains(logs: Sequence[MappedLog], patch_m: float) -> list[Gain]:
    """Each line's gain, levelled against the others on squares of seabed of side `patch_m`."""
    share = max(_MOST_ECHOES // sum(len(log.lines) for log in logs), 1000)
    rng = np.random.default_rng(0)
    echoes, sonars, patches = [], [], []
    for log in logs:
        poses = log.poses()
        for index in range(len(log.lines)):
            own = rng.permutation(log.echoes(index))[:share].copy()
            east, north = (seabed_xy(poses[own["ping"]], own["ground_m"]) // patch_m).T
            echoes.append(own)
            sonars.append(log.sonar)
            patches.append((east.astype(np.int64) << 32) + north.astype(np.int64))
    return fit_gains(echoes, sonars, patches)
