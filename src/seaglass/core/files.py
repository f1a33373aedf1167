"""Outputs that appear whole or not at all, and never replace an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from seaglass.core.errors import FileError, UsageError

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
    """Yield a path beside `target`, with its suffix, that becomes `target` if the block ends well.

    An OSError inside the block, such as a full disk, is reported against `target`.
    """
    partial = target.with_name(f"{PARTIAL_PREFIX}{os.urandom(8).hex()}{target.suffix}")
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
        raise FileError(target, f"cannot be written: {error.strerror or error}.") from error


def write_whole(target: Path, content: bytes | memoryview, *, overwrite: bool) -> None:
    with whole_file(target, overwrite=overwrite) as partial:
        partial.write_bytes(content)
