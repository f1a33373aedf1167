"""One file of a batch, on whichever worker: see whether it is done already, or restore it."""

import hashlib
import json
import mmap
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from seaglass.core.errors import (
    DiskFullError,
    FileError,
    SeaglassError,
    UsageError,
    plain_memory_errors,
)
from seaglass.core.limits import MAX_PHOTO_BYTES, read_limited
from seaglass.core.progress import Progress, silent
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.jobs.enhance_photo import enhance_photo
from seaglass.jobs.enhance_plan import Task
from seaglass.media.photo import read_photo
from seaglass.media.video.formats import LUT_SUFFIX, VideoOptions, is_video

# "kept" was done by an earlier run; "pending" was not reached before the job stopped.
Status = Literal["done", "kept", "failed", "ignored", "pending"]
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"


@dataclass(frozen=True)
class Outcome:
    """One input's fate."""

    source: Path
    status: Status
    target: Path | None = None
    message: str | None = None
    notes: tuple[str, ...] = ()  # of a video: damage, and whatever could not be kept


@dataclass(frozen=True)
class Recipe:
    """What every task of a batch shares."""

    options: EnhanceOptions
    video: VideoOptions
    overwrite: bool
    model: str  # as the coordinator found it

    def run(self, task: Task, progress: Progress = silent) -> Outcome:
        enhancer = Enhancer(self.options)
        if enhancer.record["Model"] != self.model:
            raise SeaglassError(f"the job's model is {self.model}, but a worker found another.")
        source, target = task.source, task.target
        try:
            mark = enhancer.record["Fingerprint"] = self._fingerprint(task, enhancer)
        except FileError as error:
            return Outcome(source, "failed", message=str(error))
        done = _is_done(target, mark)
        lut = target.with_name(target.name + LUT_SUFFIX)
        if done and not (self.video.lut and is_video(source) and not lut.exists()):
            return Outcome(source, "kept", target)
        try:
            with plain_memory_errors():
                notes = self._restore(task, enhancer, self.overwrite or done, progress)
        except MemoryError:
            return Outcome(source, "failed", message=f"{source}: needs more memory than is free.")
        except DiskFullError:
            raise
        except FileError as error:
            # A worker that was given up for dead may have finished it meanwhile.
            if not done and _is_done(target, mark):
                return Outcome(source, "kept", target)
            return Outcome(source, "failed", message=str(error))
        return Outcome(source, "done", target, notes=notes)

    def _restore(
        self, task: Task, enhancer: Enhancer, overwrite: bool, progress: Progress
    ) -> tuple[str, ...]:
        source, target = task.source, task.target
        if not is_video(source):
            enhance_photo(source, target, enhancer, overwrite=overwrite)
            return ()
        from seaglass.jobs.enhance_video import enhance_video  # PyAV is slow to load

        try:
            return enhance_video(
                source, target, enhancer, self.video, overwrite=overwrite, progress=progress
            ).notes
        except UsageError as error:
            raise FileError(source, str(error)) from error

    def _fingerprint(self, task: Task, enhancer: Enhancer) -> str:
        """Of the input's bytes, the options and the weights; not of names, dates or versions."""
        made = enhancer.record | {"Version": "", "Model": self.model.rpartition(" ")[2]}
        if is_video(task.source):
            digest = _digest_of_video(task.source)
            made |= {"video": json.dumps(asdict(self.video) | {"lut": None})}
        else:
            digest = hashlib.sha256(read_limited(task.source, MAX_PHOTO_BYTES)).hexdigest()
        return hashlib.sha256(json.dumps([digest, made], sort_keys=True).encode()).hexdigest()[:32]


def _digest_of_video(path: Path) -> str:
    if not path.is_file():
        raise FileError(path, "is not a file." if os.path.exists(path) else "does not exist.")
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}.") from error


def _is_done(target: Path, fingerprint: str) -> bool:
    """The output itself holds the fingerprint, so the two cannot part when a job is killed."""
    # An editor that keeps the XMP also rewrites it, and then the element no longer ends here.
    mark = (fingerprint if is_video(target) else f'{fingerprint}"/>').encode()
    try:
        if not target.is_file():
            return False
        with (
            target.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            if content.find(mark) < 0:
                return False
            # Decoding a JPEG would take half as long as making it again.
            if content[:2] == _JPEG_START:
                return content[-2:] == _JPEG_END
        return _is_whole(target)
    except (OSError, ValueError, FileError):
        return False


def _is_whole(target: Path) -> bool:
    """A copy between disks may have been cut short."""
    if not is_video(target):
        return bool(read_photo(target))
    from seaglass.media.video.reader import VideoReader

    with VideoReader(target) as reader:
        return reader.is_whole()
