"""Restores files and folders. One bad file never stops the rest."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from seaglass.core.errors import FileError
from seaglass.core.files import StrPath, as_paths
from seaglass.core.limits import usable_cores
from seaglass.core.progress import Progress, silent
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.jobs.enhance_photo import enhance_photo
from seaglass.jobs.enhance_plan import Task, plan_outputs

# Each worker holds a whole photo, and past this many the disk is the limit.
_MOST_WORKERS = 8


@dataclass(frozen=True)
class Outcome:
    """One input's fate."""

    source: Path
    status: Literal["done", "failed", "ignored"]
    target: Path | None = None
    message: str | None = None


def enhance_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    options: EnhanceOptions | None = None,
    *,
    photo_format: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    on_outcome: Callable[[Outcome], None] = lambda outcome: None,
) -> list[Outcome]:
    """Restore files and folders into `output`, and return each input's fate in name order.

    `output` is a file for one input file, else a folder that mirrors the inputs. There, photos
    keep their format (RAW becomes TIFF) unless `photo_format` names one, such as "jpg".
    """
    plan = plan_outputs(as_paths(inputs), output, photo_format and f".{photo_format}")
    enhancer = Enhancer(options or EnhanceOptions())
    outcomes = []

    def report(outcome: Outcome) -> None:
        outcomes.append(outcome)
        on_outcome(outcome)

    for error in plan.refused:
        report(Outcome(Path(error.path), "failed", message=str(error)))
    for path in plan.ignored:
        report(Outcome(path, "ignored"))

    workers = max(1, min(usable_cores(), _MOST_WORKERS, len(plan.tasks)))
    threads = usable_cores() // workers

    def run(task: Task) -> Outcome:
        try:
            enhance_photo(task.source, task.target, enhancer, overwrite=overwrite, threads=threads)
        except FileError as error:
            return Outcome(task.source, "failed", message=str(error))
        return Outcome(task.source, "done", task.target)

    pool = ThreadPoolExecutor(workers)
    try:
        for done, future in enumerate(as_completed(pool.submit(run, t) for t in plan.tasks), 1):
            report(future.result())
            if len(plan.tasks) > 1:
                progress("photos", done, len(plan.tasks))
    finally:
        pool.shutdown(cancel_futures=True)
    return sorted(outcomes, key=lambda outcome: outcome.source)
