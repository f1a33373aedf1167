"""Restores files and folders. One bad file never stops the rest."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from seaglass.core.errors import DiskFullError, SeaglassError, UsageError
from seaglass.core.files import StrPath, as_paths, sweep_partials
from seaglass.core.progress import Progress, silent
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.jobs.enhance_plan import Plan, Task, plan_outputs
from seaglass.jobs.enhance_report import Report, check_report_path
from seaglass.jobs.enhance_set import SetOptions, correction_for
from seaglass.jobs.enhance_task import Outcome, Recipe
from seaglass.jobs.workers import check_choice, open_workers
from seaglass.media.video.formats import LUT_SUFFIX, VideoOptions

# A scheduler spends a few milliseconds on each task, and a photo takes little more.
_MOST_PHOTOS_A_TASK = 16
_LEAST_TASKS = 32


def enhance_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    options: EnhanceOptions | None = None,
    *,
    consistent: SetOptions | bool = False,
    photo_format: str | None = None,
    video: VideoOptions | None = None,
    video_format: str | None = None,
    report: StrPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    on_outcome: Callable[[Outcome], None] = lambda outcome: None,
) -> Report:
    """Restore files and folders into `output`, skipping what an earlier run has finished.

    `output` is a file for one input file, else a folder that mirrors the inputs. There, photos
    keep their format (RAW becomes TIFF) unless `photo_format` names one, such as "jpg".
    So do videos (those that cannot be written become MP4) unless `video_format` does.
    `consistent` gives all one correction. `report` names a CSV file for every input's fate.
    The work runs on `jobs` local cores, or on the Dask cluster at `scheduler`.
    """
    options, video = options or EnhanceOptions(), video or VideoOptions()
    shared = SetOptions() if consistent is True else consistent or None
    check_choice(jobs, scheduler)
    if report:
        check_report_path(Path(report), overwrite)
    sources = as_paths(inputs)
    if scheduler is not None:  # workers have their own working folders
        sources, output = [path.absolute() for path in sources], _absolute(output)
        options = replace(options, model=options.model and _absolute(options.model))
    suffixes = [name and f".{name}" for name in (photo_format, video_format)]
    anchors = [Path(shared.anchor.photo)] if shared and shared.anchor else []
    plan = plan_outputs(sources, output, suffixes[0], suffixes[1], anchors)
    if (video.compare or video.lut) and any(plan.tasks()) and not any(plan.tasks(video=True)):
        raise UsageError("a comparison or look-up table is made of video, and there is none.")
    model = Enhancer(options).record["Model"]

    fates = Report(plan)
    for outcome in fates.untried():
        on_outcome(outcome)
    try:
        if any(plan.tasks()):
            if shared and (
                found := correction_for(plan, options, shared, overwrite, jobs, progress)
            ):
                options, model = EnhanceOptions(correction=found), found.label
            recipe = Recipe(options, video, overwrite, model)
            with closing(_outcomes(plan, recipe, jobs, scheduler, progress)) as outcomes:
                for outcome in outcomes:
                    fates.add(outcome)
                    on_outcome(outcome)
    except BaseException as error:
        if report:
            with suppress(SeaglassError):  # the first error is the one to tell
                fates.save(Path(report))
        if isinstance(error, DiskFullError):
            advice = f"{error.cause} Make room, and run the job again to do the rest."
            raise DiskFullError(error.path, advice) from error
        raise
    if report:
        fates.save(Path(report))
    return fates


def _outcomes(
    plan: Plan, recipe: Recipe, jobs: int | None, scheduler: str | None, progress: Progress
) -> Generator[Outcome, None, None]:
    photos, videos = (sum(1 for _ in plan.tasks(video=kind)) for kind in (False, True))
    firsts = [folder.source / name for folder in plan.folders for name in islice(folder.names, 1)]
    needed = [Path(recipe.options.model)] if recipe.options.model else []
    needed += [path for path in firsts if os.path.exists(path)]
    _sweep(plan)
    try:
        with open_workers(jobs, scheduler, needed, next(plan.tasks()).target, photos) as workers:
            chunk = min(_MOST_PHOTOS_A_TASK, 1 + photos // _LEAST_TASKS)
            made = workers.map(recipe.run, plan.tasks(video=False), chunk=chunk, lost=_lost)
            yield from _counted("restoring, photos", made, photos, progress)
            if scheduler is not None:
                made = workers.map(recipe.run, plan.tasks(video=True), lost=_lost)
                yield from _counted("restoring, videos", made, videos, progress)
        if scheduler is None:
            # One video fills the cores, and in this thread it can be interrupted.
            yield from (recipe.run(task, progress) for task in plan.tasks(video=True))
    finally:
        if scheduler is not None:  # a killed worker cannot clear up after itself
            _sweep(plan)


def _counted(
    stage: str, outcomes: Iterator[Outcome], total: int, progress: Progress
) -> Iterator[Outcome]:
    for done, outcome in enumerate(outcomes, 1):
        yield outcome
        if total > 1:
            progress(stage, done, total)


def _sweep(plan: Plan) -> None:
    for folder in plan.folders:
        names = (name + ending for name in folder.names.values() for ending in ("", LUT_SUFFIX))
        sweep_partials(folder.target, names)


def _lost(task: Task) -> Outcome:
    cause = "every worker that took it died. It may need more memory than they have."
    return Outcome(task.source, "failed", message=f"{task.source}: {cause}")


def _absolute(path: StrPath) -> str:
    """As text, which keeps the closing slash that marks a folder."""
    return os.path.join(Path.cwd(), path)  # noqa: PTH118
