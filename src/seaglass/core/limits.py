"""Size limits, set above what users really bring, and the cores that may be used."""

import os
from contextvars import ContextVar
from pathlib import Path

from seaglass.core.errors import FileError

MAX_PHOTO_PIXELS = 500_000_000
MAX_PHOTO_BYTES = 4 * 2**30
MAX_TABLE_BYTES = 256 * 2**20
MAX_MODEL_BYTES = 256 * 2**20
MAX_CORRECTION_BYTES = 16 * 2**20

# A worker's part of the machine, where several work at once.
core_share: ContextVar[int | None] = ContextVar("core_share", default=None)


def usable_cores() -> int:
    if share := core_share.get():
        return share
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def read_limited(path: Path, max_bytes: int) -> bytes:
    """The whole of a regular file that is neither empty nor larger than `max_bytes`."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise FileError(path, "is not a file.")
        if size == 0:
            raise FileError(path, "is empty.")
        if size > max_bytes:
            raise FileError(path, f"has {size:,} bytes; the limit is {max_bytes:,}.")
        return path.read_bytes()
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}.") from error
