"""Restores files and folders. One bad file never stops the rest."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import StrPath, as_paths
from seaglass.core.limits import usable_cores
from seaglass.core.progress import Progress, silent
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.jobs.enhance_photo import enhance_photo
from seaglass.jobs.enhance_plan import Task, plan_outputs
from seaglass.media.video.formats import VideoOptions, is_video

# Each worker holds a whole photo, and past this many the disk is the limit.
_MOST_WORKERS = 8


@dataclass(frozen=True)
class Outcome:
    """One input's fate."""

    source: Path
    status: Literal["done", "failed", "ignored"]
    target: Path | None = None
    message: str | None = None
    notes: tuple[str, ...] = ()  # of a video: damage, and whatever could not be kept


def enhance_files(
    inputs: StrPath | Sequence[StrPath],
    output: StrPath,
    options: EnhanceOptions | None = None,
    *,
    photo_format: str | None = None,
    video: VideoOptions | None = None,
    video_format: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    on_outcome: Callable[[Outcome], None] = lambda outcome: None,
) -> list[Outcome]:
    """Restore files and folders into `output`, and return each input's fate in name order.

    `output` is a file for one input file, else a folder that mirrors the inputs. There, photos
    keep their format (RAW becomes TIFF) unless `photo_format` names one, such as "jpg".
    So do videos (those that cannot be written become MP4) unless `video_format` does.
    """
    suffixes = (name and f".{name}" for name in (photo_format, video_format))
    plan = plan_outputs(as_paths(inputs), output, *suffixes)
    videos = [task for task in plan.tasks if is_video(task.source)]
    photos = [task for task in plan.tasks if not is_video(task.source)]
    if video and (video.compare or video.lut) and photos and not videos:
        raise UsageError("a comparison or look-up table is made of video, and there is none.")
    enhancer = Enhancer(options or EnhanceOptions())
    outcomes = []

    def report(outcome: Outcome) -> None:
        outcomes.append(outcome)
        on_outcome(outcome)

    for error in plan.refused:
        report(Outcome(Path(error.path), "failed", message=str(error)))
    for path in plan.ignored:
        report(Outcome(path, "ignored"))

    workers = max(1, min(usable_cores(), _MOST_WORKERS, len(photos)))
    threads = usable_cores() // workers

    def run(task: Task) -> Outcome:
        source, target = task.source, task.target
        try:
            if is_video(source):
                from seaglass.jobs.enhance_video import enhance_video  # PyAV is slow to load

                made = enhance_video(
                    source, target, enhancer, video, overwrite=overwrite, progress=progress
                )
                return Outcome(source, "done", target, notes=made.notes)
            enhance_photo(source, target, enhancer, overwrite=overwrite, threads=threads)
        except FileError as error:
            return Outcome(source, "failed", message=str(error))
        return Outcome(source, "done", target)

    pool = ThreadPoolExecutor(workers)
    try:
        for done, future in enumerate(as_completed(pool.submit(run, t) for t in photos), 1):
            report(future.result())
            if len(photos) > 1:
                progress("photos", done, len(photos))
    finally:
        pool.shutdown(cancel_futures=True)
    # One video fills the cores, and in this thread it can be interrupted.
    for task in videos:
        report(run(task))
    return sorted(outcomes, key=lambda outcome: outcome.source)
