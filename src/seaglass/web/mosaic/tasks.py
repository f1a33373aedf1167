"""The slow steps of the mosaic view."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from seaglass.core.progress import Progress
from seaglass.jobs.mosaic import MatchedSurvey, match_survey
from seaglass.jobs.mosaic_outputs import Mosaic
from seaglass.jobs.workers import local_workers
from seaglass.mapping.options import MosaicOptions
from seaglass.mapping.projection import distortion, to_map
from seaglass.mapping.runner import Runner


@dataclass(frozen=True)
class Layer:
    """One drawing of the survey."""

    made: Mosaic
    chart: Path  # JSON of what the page draws over it

    @property
    def id(self) -> str:
        return f"{self.chart.parent.name}-{self.chart.stem}"


@dataclass(frozen=True)
class Mapped:
    survey: MatchedSurvey
    navigation: Layer
    aligned: Layer


@dataclass(frozen=True)
class MapLogs:
    logs: list[Path]
    options: MosaicOptions

    def __call__(self, folder: Path, progress: Progress) -> Mapped:
        with local_workers() as workers:
            survey = match_survey(self.logs, self.options, folder, Runner(workers.map, progress))
        # A pool of threads cannot be pickled. Each drawing brings its own.
        survey = replace(survey, map_tasks=map)

        def unaligned(stage: str, done: int, total: int | None) -> None:
            progress("drawing by navigation", done, total)

        navigation = _draw(survey, folder / "mosaic-navigation-only.tif", unaligned, align=False)
        return Mapped(survey, navigation, Solve(survey, self.options.reject_ties)(folder, progress))


@dataclass(frozen=True)
class Solve:
    survey: MatchedSurvey
    rejected: Collection[str]

    def __call__(self, folder: Path, progress: Progress) -> Layer:
        return _draw(self.survey, folder / "mosaic.tif", progress, reject_ties=self.rejected)


def _draw(survey: MatchedSurvey, output: Path, progress: Progress, **how: Any) -> Layer:
    with local_workers() as workers:
        made = replace(survey, map_tasks=workers.map).write(output, progress=progress, **how)
    chart = output.with_suffix(".chart")
    chart.write_text(json.dumps(_chart(made), separators=(",", ":")))
    # The server needs none of the lists, which can be long.
    report = {key: value for key, value in made.report.items() if key not in ("ties", "overlaps")}
    return Layer(replace(made, report=report), chart)


def _chart(made: Mosaic) -> dict[str, Any]:
    report = made.report
    crs, middle = report["crs"], np.reshape(report["bounds"], (2, 2)).mean(axis=0)
    north_deg, scale = distortion(middle, crs)
    tracks = [
        to_map(np.array(feature["geometry"]["coordinates"]), crs).round(2).tolist()
        for feature in json.loads(made.outputs["tracks"].read_bytes())["features"]
        if feature["properties"]["kind"] == "corrected"
    ]
    kept = "id", "status", "lines", "xy", "before_m", "after_m"
    return {key: report[key] for key in ("bounds", "width", "height", "resolution_m")} | {
        "north_deg": north_deg,
        "scale": scale,
        "tracks": tracks,
        "ties": [{key: tie[key] for key in kept} for tie in report["ties"]],
    }
