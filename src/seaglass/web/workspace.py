"""The folder that holds everything dropped on the page or made from it, and its limits."""

import secrets
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from seaglass.core.files import StrPath, unwritable

# Its input closes however the server ends, so even a killed server leaves no files behind.
_JANITOR = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@dataclass(frozen=True)
class PageLimits:
    file_bytes: int = 64 * 10**9
    files: int = 2000  # in one view
    queue: int = 2000  # jobs that wait or run, in all views
    spare_bytes: int = 500 * 10**6  # of the disk, that uploads leave free


class Workspace:
    """A new private folder below `parent`, which lasts until the block ends."""

    def __init__(self, parent: StrPath | None, limits: PageLimits) -> None:
        try:
            self.root = Path(tempfile.mkdtemp(prefix="seaglass-page-", dir=parent)).absolute()
        except OSError as error:
            raise unwritable(parent or tempfile.gettempdir(), error) from error
        self.limits = limits
        self._bin = ThreadPoolExecutor(1)
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _JANITOR, self.root],
            stdin=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._bin.shutdown()
        self._janitor.communicate()

    def new_folder(self) -> Path:
        """Its name is never used again, so it serves as an id."""
        folder = self.root / secrets.token_hex(8)
        folder.mkdir()
        return folder

    def discard(self, folder: Path) -> None:
        """In the background, since gigabytes take a while."""
        self._bin.submit(shutil.rmtree, folder, ignore_errors=True)
