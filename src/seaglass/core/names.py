"""File names that stay apart even on a disk that ignores letter case or accents' encoding."""

import unicodedata
from pathlib import PurePosixPath


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class DistinctNames:
    def __init__(self) -> None:
        self._taken: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return folded(name) in self._taken

    def take(self, wanted: str) -> str:
        """`wanted` if it is free, else a-2.jpg for a.jpg, then a-3.jpg and so on."""
        name, copy = wanted, 1
        while name in self:
            path, copy = PurePosixPath(wanted), copy + 1
            name = str(path.with_name(f"{path.stem}-{copy}{path.suffix}"))
        self._taken.add(folded(name))
        return name
