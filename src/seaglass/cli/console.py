"""Messages, progress bars and JSON summaries."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from seaglass.core.progress import Progress, silent


def printable(text: str) -> str:
    """Escape control characters, so that a file name cannot steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def say(line: str) -> None:
    """Write one line to standard error, over any progress bar."""
    erase = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(erase + printable(line), file=sys.stderr)


def print_json(summary: object) -> None:
    print(json.dumps(summary, indent=2, default=str, allow_nan=False))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    lines = [[printable(str(cell)) for cell in line] for line in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace existing outputs")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A listener that draws one bar per stage, on a terminal only."""
    if not sys.stderr.isatty():
        yield silent
        return
    from tqdm import tqdm

    bars: dict[str, Any] = {}

    def show(stage: str, done: int, total: int | None) -> None:
        if stage not in bars:
            name, _, unit = printable(stage).rpartition(", ")
            bars[stage] = tqdm(
                desc=name or unit,
                unit=f" {unit}" if name else "it",
                total=total,
                initial=done,
                leave=False,
            )
        bars[stage].update(done - bars[stage].n)
        if done == total:
            bars.pop(stage).close()

    try:
        yield show
    finally:
        for bar in bars.values():
            bar.close()
