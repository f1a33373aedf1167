"""Draws a survey, and writes the GeoTIFF and the files beside it."""

import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import whole_file
from seaglass.jobs import mosaic_report
from seaglass.jobs.contacts import Contact, locate_contacts, write_contacts
from seaglass.mapping.align import Alignment
from seaglass.mapping.lines import swath_edges
from seaglass.mapping.picture import before_and_after
from seaglass.mapping.raster import draw_tile, plan_tiles, write_cog, write_kmz
from seaglass.mapping.render import View
from seaglass.mapping.runner import Runner
from seaglass.mapping.survey import Survey
from seaglass.media.photo import write_picture

ENDINGS = {
    "report": ".report.json",
    "tracks": ".tracks.geojson",
    "picture": ".before-after.png",
    "contacts": ".contacts.csv",
    "kmz": ".kmz",
}


@dataclass(frozen=True)
class Mosaic:
    outputs: dict[str, Path]  # "mosaic", and those keys of ENDINGS that were written
    report: dict[str, Any]  # as in site.report.json
    failures: list[FileError]  # the logs that were left out
    warnings: list[str]


def output_paths(output: Path, contacts: bool, kmz: bool) -> dict[str, Path]:
    if output.suffix.lower() not in (".tif", ".tiff"):
        raise UsageError(f"The output is a GeoTIFF, so its name must end in .tif, unlike {output}.")
    wanted = {"contacts": contacts, "kmz": kmz}
    beside = {kind: output.with_suffix(ending) for kind, ending in ENDINGS.items()}
    return {"mosaic": output} | {k: path for k, path in beside.items() if wanted.get(k, True)}


def write_mosaic(
    survey: Survey,
    alignment: Alignment,
    output: Path,
    runner: Runner,
    contacts: Sequence[Contact] | None = None,
    *,
    overwrite: bool = False,
) -> Mosaic:
    """Draw a survey under one alignment. No output appears until all of them are complete."""
    targets = output_paths(output, contacts is not None, survey.options.kmz)
    stations = alignment.stations(survey)
    edges = np.concatenate([swath_edges(own).reshape(-1, 2) for own in stations])
    canvas = View.around(edges, survey.resolution_m, 2 * survey.resolution_m)
    warnings = _warnings(survey, alignment)
    # After a cancel, a tile may still be on its way here. It goes with the working folder.
    with TemporaryDirectory(dir=survey.folder, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        staged = output_paths(folder / "site.tif", contacts is not None, survey.options.kmz)
        tiles = plan_tiles(canvas, alignment.apply(survey.strips), stations, survey.tone, folder)
        covered_px = sum(runner.run("drawing", draw_tile, tiles))
        runner.progress("writing", 0, 1)
        write_cog(staged["mosaic"], canvas, survey.crs, tiles)
        if "kmz" in staged:
            write_kmz(staged["kmz"], staged["mosaic"], output.stem)
        if contacts is not None:
            xy, unplaced = locate_contacts(contacts, survey, alignment)
            write_contacts(staged["contacts"], contacts, xy, survey.crs)
            warnings += unplaced
        warnings += [
            f"{path} is from an earlier run, and may not fit this mosaic."
            for kind, path in output_paths(output, True, True).items()
            if kind not in targets and os.path.exists(path)
        ]
        write_picture(staged["picture"], before_and_after(survey, alignment, canvas))
        report = mosaic_report.report(survey, alignment, canvas, covered_px, warnings)
        mosaic_report.write_json(staged["report"], report)
        mosaic_report.write_json(staged["tracks"], mosaic_report.tracks(survey, alignment))
        runner.progress("writing", 1, 1)
        # The stack unwinds backwards, so the GeoTIFF is the last to appear.
        with ExitStack() as stack:
            for kind, target in targets.items():
                partial = stack.enter_context(whole_file(target, overwrite=overwrite))
                shutil.move(staged[kind], partial)
    return Mosaic(targets, report, survey.failures, warnings)


def _warnings(survey: Survey, alignment: Alignment) -> list[str]:
    warnings = [f"{log.task.path}: {note}." for log in survey.logs for note in log.notes]
    warnings += survey.notes
    if unknown := sorted(alignment.reject - set(alignment.ids)):
        warnings.append(
            f"{len(unknown):,} of the ties to reject, such as {unknown[0]}, do not exist. "
            "Ids last only while the logs and the navigation options stay the same."
        )
    if survey.match_strips:
        tied = set(alignment.ties["line"][alignment.used].ravel().tolist())
        alone = [line.name for index, line in enumerate(survey.lines) if index not in tied]
        if not tied:
            warnings.append(
                "No lines could be tied together, so all keep their navigation. If they overlap "
                f"but lie over {survey.options.max_error_m:g} m out, raise --max-error."
            )
        elif alone:
            names = ", ".join(alone[:5]) + (f" and {len(alone) - 5:,} more" if alone[5:] else "")
            warnings.append(f"Without ties, these lines keep their navigation: {names}.")
    return warnings
