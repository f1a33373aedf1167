"""The dropped logs, kept under their own names and folders.

Ids of ties come from those names, and a Humminbird recording is a file with a folder beside it.
"""

import filecmp
from collections import defaultdict
from itertools import count
from pathlib import Path, PurePosixPath

from seaglass.core.errors import FileError
from seaglass.sonar.readers import recording_of


class LogShelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._sizes: dict[Path, int] = {}
        self._logs: dict[Path, list[Path]] = {}

    def __len__(self) -> int:
        return len(self._sizes)

    def copies_of(self, path: Path) -> list[Path]:
        """The files that might be the same as this one."""
        size = path.stat().st_size
        return [own for own, held in self._sizes.items() if (own.name, held) == (path.name, size)]

    def add(self, name: PurePosixPath, path: Path) -> None:
        """Move a file in. A name that is taken goes below "2", "3" and so on."""
        name = self._with_recording(name)
        homes = (self.folder / str(copy) if copy > 1 else self.folder for copy in count(1))
        target = next(home / name for home in homes if not (home / name).exists())
        target.parent.mkdir(parents=True, exist_ok=True)
        self._sizes[target] = path.replace(target).stat().st_size
        self._logs = {}

    def logs(self) -> dict[str, Path]:
        """Each log by its name. A recording of several files counts once."""
        return {self.name_of(log): log for log in self._grouped()}

    def log_of(self, path: Path) -> Path:
        return recording_of(path) if _is(path, ".son") else path

    def size_of(self, log: Path) -> int:
        return sum(self._sizes[path] for path in self._grouped()[log])

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def remove(self, logs: list[Path]) -> None:
        for path in [path for log in logs for path in self._grouped()[log]]:
            path.unlink()
            del self._sizes[path]
        self._logs = {}

    def _grouped(self) -> dict[Path, list[Path]]:
        if not self._logs:
            beams = {path.parent: path for path in self._sizes if _is(path, ".son")}
            recordings = {folder: recording_of(beam) for folder, beam in beams.items()}
            groups = defaultdict(list)
            for path in sorted(self._sizes):
                groups[recordings[path.parent] if _is(path, ".son") else path].append(path)
            self._logs = dict(groups)
        return self._logs

    def _with_recording(self, name: PurePosixPath) -> PurePosixPath:
        """A file picker loses folders. A loose .SON goes to the one .DAT that lacks it."""
        if not _is(name, ".son") or name.parent.name:
            return name
        folders = [path.with_suffix("") for path in self._sizes if _is(path, ".dat")]
        lacking = [folder for folder in folders if not (folder / name).exists()]
        return PurePosixPath(self.name_of(lacking[0] / name)) if len(lacking) == 1 else name


def refuse_copy(path: Path, others: list[Path]) -> None:
    """The same pings twice would tie perfectly to themselves, and outvote the true ties."""
    if any(filecmp.cmp(path, other, shallow=False) for other in others):
        raise FileError(path, "is here already.")


def _is(path: PurePosixPath | Path, suffix: str) -> bool:
    return path.suffix.lower() == suffix
