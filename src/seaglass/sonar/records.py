"""Walks the records of a binary log, and finds its way again after damage."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from seaglass.core.arrays import Array
from seaglass.sonar.log import Skipped

MAX_RECORD_BYTES = 1 << 26
_BATCH_BYTES = 1 << 21
_SEARCH_BYTES = 1 << 14


@dataclass(frozen=True)
class Framing:
    """How a format marks its records."""

    head_bytes: int  # enough to judge a record
    marker: re.Pattern[bytes]  # matches where a record may start
    size_of: Callable[[bytes, int], int]  # of the record at an offset; 0 if there is none


def layout(size: int, /, **fields: tuple[int, Any]) -> np.dtype:
    """A NumPy type for a header of `size` bytes, from name=(byte offset, type)."""
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype(
        {"names": list(fields), "offsets": offsets, "formats": formats, "itemsize": size}
    )


def fill_positions(pings: Array, fixes: Array) -> None:
    """Where no ping has a position, take them from separate fixes, (N, 3) as time, x and y."""
    fixes = fixes[np.isfinite(fixes).all(axis=1) & fixes[:, 1:].any(axis=1)]
    if len(fixes) and np.isnan(pings["x"]).all():
        # The fix in force at each ping, as a recorder would have logged it.
        fixes = fixes[np.argsort(fixes[:, 0], kind="stable")]
        latest = np.searchsorted(fixes[:, 0], pings["time_s"], side="right") - 1
        known = latest >= 0
        pings["x"][known], pings["y"][known] = fixes[latest[known], 1:].T


class Source:
    """An open log file. What is not a sound record is entered in `skipped`."""

    def __init__(self, path: Path, skipped: Skipped) -> None:
        self._name, self._skipped = path.name, skipped
        self._file = path.open("rb")
        self._size = os.fstat(self._file.fileno()).st_size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def read(self, offset: int, length: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(length)

    def damaged(self, offset: int, length: int) -> None:
        self._skipped.damage.append((self._name, offset, length))

    def records(self, framing: Framing, offset: int = 0) -> Iterator[tuple[int, int, bytes]]:
        """Yield (offset, size, head) of each whole record."""
        for base, data, bounds in self.batches(framing, offset):
            for start, end in pairwise(bounds):
                yield base + start, end - start, data[start : start + framing.head_bytes]

    def batches(self, framing: Framing, offset: int) -> Iterator[tuple[int, bytes, list[int]]]:
        """Yield runs of whole records: their offset, their bytes, and the bounds between them.

        At least a head's worth of bytes follows the start of each record.
        """
        size_of, wanted = framing.size_of, _BATCH_BYTES
        while offset < self._size:
            data, starts, at = self.read(offset, wanted), [], 0
            last = len(data) - framing.head_bytes
            while at <= last and (size := size_of(data, at)):
                starts.append(at)
                at += size
            if at == len(data) == self._size - offset:
                starts.append(at)
            if len(starts) > 1:
                # Only a record that another follows, or that ends the file, is known to be whole.
                yield offset, data, starts
                offset, wanted = offset + starts[-1], min(4 * wanted, _BATCH_BYTES)
                continue
            end = offset + self._probe(framing, offset)
            if end == offset:
                resume = self._search(framing, offset + 1, self._size, chained=False)
            elif end == self._size or self._probe(framing, end):
                resume = end
            else:
                # Junk follows, or this record was cut short and others start inside it.
                resume = self._search(framing, offset + 1, end, chained=True)
            if resume == end:
                yield (
                    offset,
                    self.read(offset, end - offset) + bytes(framing.head_bytes),
                    [0, end - offset],
                )
            else:
                self.damaged(offset, resume - offset)
            # Small reads keep the time linear where damage is frequent.
            offset, wanted = resume, _SEARCH_BYTES

    def _probe(self, framing: Framing, offset: int) -> int:
        """The size of the record at `offset`, or 0."""
        head = self.read(offset, framing.head_bytes).ljust(framing.head_bytes, b"\0")
        size = framing.size_of(head, 0)
        return size if size <= MAX_RECORD_BYTES and offset + size <= self._size else 0

    def _search(self, framing: Framing, start: int, stop: int, *, chained: bool) -> int:
        """The first record that starts before `stop`; if `chained`, one that another follows."""
        for base in range(start, stop, _SEARCH_BYTES):
            length = min(_SEARCH_BYTES, stop - base)
            chunk = self.read(base, length + framing.head_bytes)
            if not chunk.strip(b"\0"):
                continue
            at = 0
            while (found := framing.marker.search(chunk, at)) and found.start() < length:
                offset, at = base + found.start(), found.start() + 1
                end = offset + self._probe(framing, offset)
                if end > offset and (not chained or end == self._size or self._probe(framing, end)):
                    return offset
        return stop
