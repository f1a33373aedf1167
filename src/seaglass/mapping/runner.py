"""How the steps of a mosaic are spread over workers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from seaglass.core.progress import Progress, silent

# Like the built-in `map`: results come in the order of the tasks. Steps are top-level functions,
# and tasks and results can be pickled, so a process pool or a cluster will do.
Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
Task = TypeVar("Task")
Result = TypeVar("Result")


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
