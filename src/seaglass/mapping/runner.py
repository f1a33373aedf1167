"""How the steps of a mosaic are spread over workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from seaglass.core.limits import usable_cores
from seaglass.core.progress import Progress, silent

# Like the built-in `map`: results come in the order of the tasks. Steps are top-level functions,
# and tasks and results can be pickled, so a process pool or a cluster will do.
Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_THREADS = 8  # each holds a few hundred MB at its peak


@dataclass(frozen=True)
class Runner:
    map: Map = map
    progress: Progress = silent

    def run(
        self, stage: str, step: Callable[[Task], Result], tasks: Sequence[Task]
    ) -> list[Result]:
        results = []
        self.progress(stage, 0, len(tasks))
        for result in self.map(step, tasks):
            results.append(result)
            self.progress(stage, len(results), len(tasks))
        return results


@contextmanager
def local_threads() -> Iterator[Map]:
    """A map over this machine's cores. Leaving the block drops the tasks not yet begun."""
    pool = ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS))
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
