"""The table of log formats. Importing it loads no reader."""

import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from seaglass.core.errors import FileError
from seaglass.core.files import StrPath
from seaglass.core.folders import files_below

if TYPE_CHECKING:
    from seaglass.sonar.log import Log

# Each module has read(path) -> Log.
READERS = {
    ".xtf": "xtf",
    ".jsf": "jsf",
    ".dat": "humminbird",
    ".son": "humminbird",
    ".sl2": "lowrance",
    ".sl3": "lowrance",
}
KINDS = ", ".join(READERS)


def is_log(path: StrPath) -> bool:
    """Whether the name is that of a sonar log. The file is not opened."""
    return Path(path).suffix.lower() in READERS


def read_log(path: StrPath) -> "Log":
    """Index every good ping of a log. Samples stay on disk until a channel is asked for them."""
    path = Path(path)
    try:
        path.stat()
        if not is_log(path):
            raise FileError(path, f"is not a sonar log. Seaglass reads {KINDS}.")
        if not path.is_file():
            raise FileError(path, "is not a file.")
        return import_module(f"seaglass.sonar.{READERS[path.suffix.lower()]}").read(path)
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, error: OSError) -> FileError:
    return FileError(path, f"cannot be read: {error.strerror or error}.")


def find_logs(inputs: Iterable[StrPath]) -> list[Path]:
    """The named files, and the logs anywhere under the named folders, each once."""
    found: dict[Path, Path] = {}
    for given in map(Path, inputs):
        for path in _logs_under(given) if given.is_dir() else [given]:
            if path.suffix.lower() == ".son":
                path = recording_of(path)
            found.setdefault(Path(os.path.realpath(path)), path)
    return list(found.values())


def _logs_under(folder: Path) -> list[Path]:
    logs = []
    for path in files_below(folder):
        if isinstance(path, FileError):
            raise path
        # Many programs write .dat files, so a Humminbird recording is found by its .SON files.
        if is_log(path) and path.suffix.lower() != ".dat":
            logs.append(path)
    if not logs:
        raise FileError(folder, f"holds no sonar logs. Seaglass reads {KINDS}.")
    return logs


def beam_files(folder: Path) -> list[Path]:
    """The .SON files of a Humminbird recording, one for each beam."""
    return sorted(folder.glob("[!.]*.[Ss][Oo][Nn]"))


def recording_of(beam_file: Path) -> Path:
    """The file that stands for a Humminbird recording: its .DAT, or else its first .SON."""
    folder = beam_file.parent if beam_file.parent.name else beam_file.absolute().parent
    names = [folder.parent / f"{folder.name}{suffix}" for suffix in (".DAT", ".dat")]
    if not beam_file.exists():
        return beam_file
    return next(filter(Path.is_file, names + beam_files(folder)), beam_file)
