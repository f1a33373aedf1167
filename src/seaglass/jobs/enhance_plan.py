"""Decides which output each input gets, before any work is done."""

import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import StrPath
from seaglass.core.folders import files_below
from seaglass.media.photo import RAW, format_of, writable_format
from seaglass.media.video.formats import CONTAINERS, LUT_SUFFIX, container_of, is_video


@dataclass(frozen=True)
class Task:
    source: Path
    target: Path


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    refused: list[FileError]
    ignored: list[Path]  # files in the folders that are neither photos nor video


def plan_outputs(
    sources: list[Path], output: StrPath, photo_suffix: str | None, video_suffix: str | None = None
) -> Plan:
    """One input file goes to the file `output`; anything else to a folder that mirrors it."""
    folder = Path(output)
    names_folder = folder.is_dir() or os.fspath(output).endswith(("/", os.sep)) or not folder.suffix
    if len(sources) == 1 and not sources[0].is_dir() and not names_folder:
        if not is_video(sources[0]):
            if is_video(folder):
                raise UsageError(f"{sources[0]}: is not named as a video, so it cannot become one.")
            writable_format(folder)
        elif folder.suffix.lower() != LUT_SUFFIX:
            container_of(folder)
        return _without_harm_to_inputs(Plan([Task(sources[0], folder)], [], []))
    if not folder.is_dir() and (folder.exists() or (_is_media(folder) and not names_folder)):
        raise UsageError(f"{folder}: the output for a folder or several files must be a folder.")

    if video_suffix:
        container_of(Path(f"name{video_suffix}"))

    def new_suffix(source: Path) -> str | None:
        if is_video(source):
            return _new_video_suffix(source, video_suffix)
        return _new_photo_suffix(source, photo_suffix)

    plan = Plan([], [], [])
    wanted = list(_mirrored(sources, folder, plan))
    # Disks that ignore case or accents' encoding would otherwise merge two names.
    taken: set[str] = set()
    targets = {}
    # Files that keep their name choose first, so that a.dng never takes a.tif's.
    for source, mirror in sorted(wanted, key=lambda pair: bool(new_suffix(pair[0]))):
        suffix = new_suffix(source)
        target = mirror.with_suffix(suffix) if suffix else mirror
        if suffix and _folded(target) in taken:
            target = mirror.with_name(mirror.name + suffix)
        stem, copy = target.stem, 1
        while _folded(target) in taken:
            copy += 1
            target = target.with_stem(f"{stem}-{copy}")
        taken.add(_folded(target))
        targets[source] = target
    plan.tasks.extend(Task(source, targets[source]) for source, _ in wanted)
    return _without_harm_to_inputs(plan)


def _mirrored(sources: list[Path], output: Path, plan: Plan) -> Iterator[tuple[Path, Path]]:
    """(source, the same name below `output`), with the tree below the inputs' common folder."""
    whole = {Path(os.path.abspath(source)): source for source in sources}
    homes = [path if path.is_dir() else path.parent for path in whole if os.path.exists(path)]
    same_disk = len({home.anchor for home in homes}) == 1
    root = Path(os.path.commonpath(homes)) if same_disk else None
    seen: set[Path] = set()
    for absolute, source in whole.items():
        if not os.path.exists(source):
            plan.refused.append(FileError(source, "does not exist."))
            continue
        place = absolute.relative_to(root) if root else Path(absolute.name)
        found_any = False
        for path in files_below(source, skip=output) if source.is_dir() else [source]:
            if isinstance(path, FileError):
                plan.refused.append(path)
            elif path != source and not _is_media(path):
                plan.ignored.append(path)
            else:
                found_any = True
                if (mirror := output / place / path.relative_to(source)) not in seen:
                    seen.add(mirror)
                    yield path, mirror
        if not found_any:
            plan.refused.append(FileError(source, "holds no photos or video."))


def _is_media(path: Path) -> bool:
    return bool(format_of(path)) or is_video(path)


def _new_video_suffix(source: Path, video_suffix: str | None) -> str | None:
    if video_suffix:
        return None if source.suffix.lower() == video_suffix else video_suffix
    return None if source.suffix.lower() in CONTAINERS else ".mp4"


def _new_photo_suffix(source: Path, photo_suffix: str | None) -> str | None:
    kind = format_of(source)
    if photo_suffix:
        return None if kind and photo_suffix in kind.suffixes else photo_suffix
    return ".tif" if kind is None or kind is RAW else None


def _folded(path: Path) -> str:
    return unicodedata.normalize("NFC", str(path)).casefold()


def _without_harm_to_inputs(plan: Plan) -> Plan:
    """Refuse each task whose target is any task's input, under whatever name or link."""

    def identity(path: Path) -> tuple[int, int] | None:
        try:
            status = path.stat()
        except OSError:
            return None
        return status.st_dev, status.st_ino

    inputs = {identity(task.source) for task in plan.tasks} - {None}
    safe = []
    for task in plan.tasks:
        if identity(task.target) in inputs:
            cause = f"its output, {task.target}, is an input. Choose another output."
            plan.refused.append(FileError(task.source, cause))
        else:
            safe.append(task)
    return Plan(safe, plan.refused, plan.ignored)
