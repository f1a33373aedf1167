"""Outputs that appear whole or not at all, and never replace an input."""

import errno
import os
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seaglass.core.errors import DiskFullError, FileError, UsageError

StrPath = str | os.PathLike[str]
PARTIAL_PREFIX = ".seaglass-partial-"


def as_paths(given: StrPath | Iterable[StrPath]) -> list[Path]:
    """One path or several, as a list that is not empty."""
    paths = [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given))
    if not paths:
        raise UsageError("there is no input.")
    return paths


def check_output(target: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse a target that may not be written. Call it before the work, to fail early."""
    if not os.path.lexists(target):
        return
    if target.exists() and any(path.exists() and target.samefile(path) for path in inputs):
        raise FileError(target, "is an input, and inputs are never replaced. Choose another name.")
    if target.is_dir():
        raise FileError(target, "is a folder. Give a file name.")
    if not overwrite:
        raise FileError(target, "already exists. Use --overwrite to replace it.")


@contextmanager
def whole_file(target: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a path beside `target` that becomes `target` if the block ends well.

    An OSError inside the block, such as a full disk, is reported against `target`.
    """
    partial = partial_path(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            # Without the flush, a power cut can leave the new name on an empty file.
            with partial.open("r+b") as written:
                os.fsync(written.fileno())
            check_output(target, overwrite=overwrite)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(target, error) from error


def unwritable(target: StrPath, error: OSError) -> FileError:
    kind = DiskFullError if error.errno in (errno.ENOSPC, errno.EDQUOT) else FileError
    # NumPy and GDAL give no error number.
    cause = f"{error.strerror}." if error.strerror else f"{error}. Is the disk full?"
    return kind(target, f"cannot be written: {cause}")


def partial_path(target: Path) -> Path:
    """A new hidden name beside `target`. With no suffix, no program takes it for a result."""
    return target.with_name(f"{_partial_stem(target.name)}-{os.urandom(6).hex()}")


def sweep_partials(folder: Path, names: Iterable[str]) -> None:
    """Remove what a killed job left of the outputs that have these names in `folder`."""
    with suppress(OSError), os.scandir(folder) as entries:
        left = [entry for entry in entries if entry.name.startswith(PARTIAL_PREFIX)]
        own = set(map(_partial_stem, names)) if left else set()
        for entry in left:
            if entry.name.rpartition("-")[0] in own:
                with suppress(OSError):
                    (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry)


def _partial_stem(name: str) -> str:
    return f"{PARTIAL_PREFIX}{zlib.crc32(os.fsencode(name)):08x}"


def write_whole(target: Path, content: bytes | memoryview, *, overwrite: bool) -> None:
    with whole_file(target, overwrite=overwrite) as partial:
        partial.write_bytes(content)
