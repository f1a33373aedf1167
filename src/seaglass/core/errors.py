"""Errors that a user can act on. Each reads as one line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from os import PathLike
from types import ModuleType


class SeaglassError(Exception):
    """Root of every error that Seaglass raises on purpose."""


class UsageError(SeaglassError, ValueError):
    """An argument or option is wrong, whatever the files hold."""


class FileError(SeaglassError):
    """One file cannot be read or written. The cause says what was found and what to do."""

    def __init__(self, path: str | PathLike[str], cause: str) -> None:
        super().__init__(path, cause)
        self.path = path
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class DiskFullError(FileError):
    """No later output would fare better, so a batch stops."""


class MissingExtraError(SeaglassError):
    """The job needs an optional dependency."""


@contextmanager
def plain_memory_errors() -> Iterator[None]:
    """OpenCV, ONNX Runtime and torch each tell of a lack of memory only in a message."""
    try:
        yield
    except SeaglassError:
        raise
    except Exception as error:
        if re.search(
            "Failed to allocate|can't allocate memory|out of memory|bad_alloc", str(error)
        ):
            raise MemoryError from error
        raise


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module that needs an optional extra, or say how to install that extra."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{purpose} needs the "{extra}" extra. In a clone of Seaglass, run: '
            f'pip install ".[{extra}]"'
        ) from error
