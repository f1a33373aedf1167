"""Walks the folders that users give."""

import os
from collections.abc import Iterator
from pathlib import Path

from seaglass.core.errors import FileError

MAX_FOLDER_DEPTH = 100
# Kept by Windows and Synology beside users' files.
_SYSTEM_FOLDERS = {"$RECYCLE.BIN", "System Volume Information", "@eaDir", "__MACOSX"}


def files_below(folder: Path, *, skip: Path | None = None) -> Iterator[Path | FileError]:
    """Every visible file in name order, and an error for each folder that cannot be listed.

    Links are followed, except those that lead back up. The folder `skip` is left out.
    """
    skipped = None if skip is None else os.path.realpath(skip)

    def walk(parent: Path, above: tuple[str, ...]) -> Iterator[Path | FileError]:
        real = os.path.realpath(parent)
        if real in above or (above and real == skipped):
            return
        if len(above) > MAX_FOLDER_DEPTH:
            yield FileError(parent, f"is nested more than {MAX_FOLDER_DEPTH} folders deep.")
            return
        try:
            with os.scandir(parent) as entries:
                listing = sorted((entry.name, entry.is_dir()) for entry in entries)
        except OSError as error:
            yield FileError(parent, f"cannot be listed: {error.strerror}.")
            return
        for name, is_folder in listing:
            if name.startswith(".") or name in _SYSTEM_FOLDERS:
                continue
            if is_folder:
                yield from walk(parent / name, (*above, real))
            else:
                yield parent / name

    return walk(folder, ())
