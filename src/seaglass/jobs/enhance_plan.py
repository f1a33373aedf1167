"""Decides which output each input gets, before any work is done."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import StrPath
from seaglass.core.folders import files_below
from seaglass.core.names import DistinctNames, folded
from seaglass.media.photo import RAW, format_of, writable_format
from seaglass.media.video.formats import CONTAINERS, LUT_SUFFIX, container_of, is_video


@dataclass(frozen=True)
class Task:
    source: Path
    target: Path


@dataclass
class Folder:
    """The tasks from one folder into another. Bare names keep a million photos small."""

    source: Path
    target: Path
    names: dict[str, str] = field(default_factory=dict)  # input's name: output's name


@dataclass
class Plan:
    folders: list[Folder] = field(default_factory=list)
    refused: list[FileError] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)  # neither photos nor video

    def tasks(self, *, video: bool | None = None) -> Iterator[Task]:
        """All of them, or only those that are, or are not, videos."""
        for folder in self.folders:
            for name, new_name in folder.names.items():
                source = folder.source / name
                if video in (None, is_video(source)):
                    yield Task(source, folder.target / new_name)


def plan_outputs(
    sources: list[Path],
    output: StrPath,
    photo_suffix: str | None,
    video_suffix: str | None,
    also_read: Iterable[Path] = (),
) -> Plan:
    """One input file goes to the file `output`; anything else to a folder that mirrors it."""
    place = Path(output)
    names_folder = place.is_dir() or os.fspath(output).endswith(("/", os.sep)) or not place.suffix
    if len(sources) == 1 and not sources[0].is_dir() and not names_folder:
        (source,) = sources
        if not is_video(source):
            if is_video(place):
                raise UsageError(f"{source}: is not named as a video, so it cannot become one.")
            writable_format(place)
        elif place.suffix.lower() != LUT_SUFFIX:
            container_of(place)
        plan = Plan([Folder(source.parent, place.parent, {source.name: place.name})])
        return _without_harm_to_inputs(plan, also_read)
    if not place.is_dir() and (place.exists() or (_is_media(place) and not names_folder)):
        raise UsageError(f"{place}: the output for a folder or several files must be a folder.")
    if video_suffix:
        container_of(Path(f"name{video_suffix}"))

    def new_suffix(name: str) -> str | None:
        if is_video(source := Path(name)):
            return _new_video_suffix(source, video_suffix)
        return _new_photo_suffix(source, photo_suffix)

    plan = list_inputs(sources, place)
    merging = defaultdict(list)
    for folder in plan.folders:
        merging[folded(str(folder.target))].append(folder)
    for folders in merging.values():
        _name_apart(folders, new_suffix)
    return _without_harm_to_inputs(plan, also_read)


def list_inputs(sources: list[Path], output: Path) -> Plan:
    """Each file under its own name in `output`, with the tree below the inputs' common folder."""
    whole = {Path(os.path.abspath(source)): source for source in sources}
    homes = [path if path.is_dir() else path.parent for path in whole if os.path.exists(path)]
    same_disk = len({home.anchor for home in homes}) == 1
    root = Path(os.path.commonpath(homes)) if same_disk else None
    plan, folders = Plan(), dict[str, Folder]()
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
                plan.ignored.append(str(path))
            else:
                found_any = True
                if (home := os.path.abspath(path.parent)) not in folders:
                    mirror = output / place / path.relative_to(source)
                    folders[home] = Folder(path.parent, mirror.parent)
                folders[home].names[path.name] = path.name
        if not found_any:
            plan.refused.append(FileError(source, "holds no photos or video."))
    plan.folders = list(folders.values())
    return plan


def _name_apart(folders: list[Folder], new_suffix: Callable[[str], str | None]) -> None:
    taken = DistinctNames()
    # Files that keep their name choose first, so that a.dng never takes a.tif's.
    for renaming in (False, True):
        for folder, name in ((each, name) for each in folders for name in each.names):
            if bool(suffix := new_suffix(name)) != renaming:
                continue
            target = Path(name).stem + suffix if suffix else name
            if suffix and target in taken:
                target = name + suffix
            folder.names[name] = taken.take(target)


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


def _without_harm_to_inputs(plan: Plan, also_read: Iterable[Path]) -> Plan:
    """Refuse each task whose target is any input, under whatever name or link."""

    def identity(path: Path) -> int | None:
        try:
            status = path.stat()
        except OSError:
            return None
        return status.st_ino << 64 | status.st_dev

    inputs = {identity(task.source) for task in plan.tasks()}
    inputs.update(map(identity, also_read))
    inputs.discard(None)
    for folder in plan.folders:
        for name in [
            n for n, new in folder.names.items() if identity(folder.target / new) in inputs
        ]:
            target = folder.target / folder.names.pop(name)
            cause = f"its output, {target}, is an input. Choose another output."
            plan.refused.append(FileError(folder.source / name, cause))
    return plan
