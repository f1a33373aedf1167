"""From side-scan logs to a georeferenced mosaic in which the passes line up."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from threadpoolctl import threadpool_limits

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import (
    PARTIAL_PREFIX,
    StrPath,
    as_paths,
    check_output,
    partial_path,
    sweep_partials,
    unwritable,
)
from seaglass.core.progress import Progress, silent
from seaglass.jobs.contacts import Contact, read_contacts
from seaglass.jobs.mosaic_outputs import Mosaic, output_paths, write_mosaic
from seaglass.jobs.workers import local_workers, open_workers
from seaglass.mapping import align as alignment
from seaglass.mapping.options import MosaicOptions
from seaglass.mapping.runner import Map, Runner
from seaglass.mapping.survey import Survey, load_survey
from seaglass.sonar.readers import find_logs


def mosaic(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    contacts: StrPath | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Mosaic:
    """Mosaic logs, or folders of them, into a GeoTIFF with a report, tracks and a picture.

    `options` are the fields of `MosaicOptions`. The steps for each log, overlap and tile run on
    `jobs` local cores, or on the Dask cluster at `scheduler`.
    """
    kmz, logs, output = MosaicOptions(**options).kmz, find_logs(as_paths(inputs)), Path(output)
    _check_request(logs, output, contacts, kmz, overwrite)
    if scheduler is not None:  # workers have their own working folders
        logs = [log.absolute() for log in logs]
    names = [path.name for path in output_paths(output, True, True).values()]
    sweep_partials(output.parent, names)
    # Working files can be as large as the logs, and the system's own folder may be in memory.
    work_in = partial_path(output)
    try:
        with (
            open_workers(jobs, scheduler, [log for log in logs if log.exists()], output) as workers,
            open_survey(logs, work_in, progress=progress, map_tasks=workers.map, **options) as made,
        ):
            return made.write(output, contacts=contacts, overwrite=overwrite, progress=progress)
    except FileError as error:
        if error.path != work_in.absolute():
            raise
        raise FileError(output, error.cause) from error
    finally:
        sweep_partials(output.parent, names)


@dataclass(frozen=True)
class MatchedSurvey:
    """Logs that are read and matched, and can be solved and drawn any number of times."""

    logs: list[Path]
    survey: Survey
    ties: dict[str, int]  # by id, the row of `measured`
    measured: Array  # of TIE
    map_tasks: Map

    def write(
        self,
        output: StrPath,
        *,
        align: bool = True,
        reject_ties: Collection[str] | None = None,
        contacts: StrPath | None = None,
        overwrite: bool = False,
        progress: Progress = silent,
    ) -> Mosaic:
        """Solve and draw, as `mosaic` would. `reject_ties` replaces that of the options."""
        survey, ties, output = self.survey, self.measured, Path(output)
        listed = _check_request(self.logs, output, contacts, survey.options.kmz, overwrite)
        if reject_ties is not None:
            survey = replace(survey, options=replace(survey.options, reject_ties=reject_ties))
        if not align:
            options = replace(survey.options, align=False, reject_ties=())
            survey, ties = replace(survey, options=options, match_strips=[]), ties[:0]
        with _one_blas_thread(), _blamed_on(output):
            progress("solving", 0, 1)
            solved = alignment.align(survey, ties, survey.options.reject_ties)
            progress("solving", 1, 1)
            runner = Runner(self.map_tasks, progress)
            return write_mosaic(survey, solved, output, runner, listed, overwrite=overwrite)

    def patches(self, tie_id: str, size_px: int = 160) -> list[Array]:
        """What each of a tie's two lines shows around it: uint8, north up, and centred on it."""
        if tie_id not in self.ties:
            raise UsageError(f'This survey has no tie "{tie_id}".')
        return alignment.tie_patches(self.survey, self.measured[self.ties[tie_id]], size_px)


@contextmanager
def open_survey(
    inputs: StrPath | Iterable[StrPath],
    work_in: StrPath,
    *,
    progress: Progress = silent,
    map_tasks: Map | None = None,
    **options: Any,
) -> Iterator[MatchedSurvey]:
    """Read and match logs, keeping working files under `work_in` until the block ends."""
    chosen, logs = MosaicOptions(**options), find_logs(as_paths(inputs))
    work_in = Path(work_in).absolute()
    with _blamed_on(work_in):
        work_in.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=work_in)
    with scratch as folder, ExitStack() as stack:
        run = map_tasks or stack.enter_context(local_workers()).map
        with _blamed_on(work_in):
            matched = match_survey(logs, chosen, Path(folder), Runner(run, progress))
        yield matched


def match_survey(
    logs: list[Path], options: MosaicOptions, folder: Path, runner: Runner
) -> MatchedSurvey:
    """As `open_survey`, but the working files stay in `folder` for the caller to remove."""
    with _one_blas_thread():
        survey = load_survey(logs, options, folder, runner)
        measured = alignment.measure_ties(survey, runner)
    ties = {own: row for row, own in enumerate(alignment.tie_ids(survey, measured))}
    return MatchedSurvey(logs, survey, ties, measured, runner.map)


def _check_request(
    logs: Sequence[Path], output: Path, contacts: StrPath | None, kmz: bool, overwrite: bool
) -> list[Contact] | None:
    """Refuse outputs that may not be written, and read the contacts."""
    given = logs if contacts is None else [*logs, Path(contacts)]
    for target in output_paths(output, contacts is not None, kmz).values():
        check_output(target, overwrite=overwrite, inputs=given)
    return None if contacts is None else read_contacts(Path(contacts), logs)


def _one_blas_thread() -> threadpool_limits:
    """The matrices are small. More threads would only spin, and make sums depend on the cores."""
    return threadpool_limits(1)


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unwritable(path, error) from error
