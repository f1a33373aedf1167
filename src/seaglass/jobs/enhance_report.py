"""Every input's fate in a batch."""

import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain, zip_longest
from pathlib import Path

from seaglass.core.errors import UsageError
from seaglass.core.files import check_output
from seaglass.jobs.enhance_plan import Plan
from seaglass.jobs.enhance_task import Outcome, Status
from seaglass.media.tables import write_table

HEADER = ("input", "status", "output", "message")


class Report:
    """Iterate for each input's `Outcome`: photos, then videos, then what was never tried.

    Only a status is held for an ordinary photo, so that a million stay small.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._fates: list[Status | Outcome] = []

    def add(self, outcome: Outcome) -> None:
        """That of the next task, in the order above."""
        self._fates.append(outcome if outcome.message or outcome.notes else outcome.status)

    def untried(self) -> Iterator[Outcome]:
        for error in self._plan.refused:
            yield Outcome(Path(error.path), "failed", message=str(error))
        for path in self._plan.ignored:
            yield Outcome(Path(path), "ignored")

    def __iter__(self) -> Iterator[Outcome]:
        tasks = chain(self._plan.tasks(video=False), self._plan.tasks(video=True))
        for task, fate in zip_longest(tasks, self._fates):
            if isinstance(fate, Outcome):
                yield fate
            else:
                yield Outcome(task.source, fate or "pending", task.target if fate else None)
        yield from self.untried()

    @property
    def counts(self) -> Counter[Status]:
        return Counter(outcome.status for outcome in self)

    def save(self, path: Path) -> None:
        rows = (
            (str(o.source), o.status, str(o.target or ""), o.message or " ".join(o.notes))
            for o in self
        )
        write_table(path, HEADER, rows, overwrite=True)


def check_report_path(path: Path, overwrite: bool) -> None:
    """An earlier report gives way, or a stopped job could not be run again as it was typed."""
    if path.suffix.lower() != ".csv":
        raise UsageError(f"{path}: a report's name must end in .csv.")
    if os.path.isfile(path):  # noqa: PTH113
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            overwrite |= file.readline(100).strip() == ",".join(HEADER)
    check_output(path, overwrite=overwrite)
