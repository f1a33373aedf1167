"""Spreads a job's tasks over this machine's cores, or over a cluster."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, TypeVar

import cv2
from threadpoolctl import threadpool_limits

from seaglass.core.errors import UsageError, import_extra
from seaglass.core.limits import core_share, usable_cores

Task = TypeVar("Task")
Step = Callable[[Any], Any]

# Each holds a whole photo or tile. More must be asked for.
_MOST_WORKERS_UNASKED = 8
_WAKE_S = 1.0


class Workers(Protocol):
    def map(
        self, step: Step, tasks: Iterable[Any], *, chunk: int = 1, lost: Step | None = None
    ) -> Iterator[Any]:
        """Like the built-in, but taking few tasks ahead. Step, tasks and results can be pickled.

        Quick tasks travel `chunk` at a time. `lost` answers for a task that kills its workers.
        """


def check_choice(jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and jobs < 1:
        raise UsageError(f"--jobs must be at least 1, not {jobs}.")
    if jobs is not None and scheduler is not None:
        raise UsageError("--jobs is for this machine. A cluster's size is set by its workers.")


@contextmanager
def open_workers(
    jobs: int | None,
    scheduler: str | None,
    inputs: Sequence[Path],
    output: Path,
    most: int = sys.maxsize,
) -> Iterator[Workers]:
    """At most `most` local workers on `jobs` cores, or a cluster that sees `inputs` and `output`.

    Leaving the block drops the tasks not yet begun.
    """
    check_choice(jobs, scheduler)
    if scheduler is None:
        with local_workers(jobs, most) as workers:
            yield workers
    else:
        cluster = import_extra("seaglass.jobs.cluster", "cluster", "--scheduler")
        with cluster.connect(scheduler, inputs, output) as workers:
            yield workers


@contextmanager
def local_workers(jobs: int | None = None, most: int = sys.maxsize) -> Iterator[Workers]:
    """Threads, which start at once: the codecs and kernels run outside Python's lock."""
    cores = min(jobs or usable_cores(), usable_cores())
    count = max(1, min(cores, most, jobs or _MOST_WORKERS_UNASKED))
    share, before = cores // count, cv2.getNumThreads()
    pool = ThreadPoolExecutor(count, initializer=core_share.set, initargs=(share,))
    cv2.setNumThreads(share)
    try:
        # The matrices are small. Threads of BLAS would only spin, and make sums depend on cores.
        with threadpool_limits(1):
            yield _Threads(pool, count)
    finally:
        pool.shutdown(cancel_futures=True)
        cv2.setNumThreads(before)


class _Threads:
    def __init__(self, pool: ThreadPoolExecutor, count: int) -> None:
        self._pool, self._count = pool, count

    def map(
        self, step: Step, tasks: Iterable[Any], *, chunk: int = 1, lost: Step | None = None
    ) -> Iterator[Any]:
        futures = in_order(lambda task: self._pool.submit(step, task), tasks, lambda: self._count)
        return (future.result() for _, future in futures)


def in_order(
    submit: Callable[[Task], Future], tasks: Iterable[Task], workers: Callable[[], int]
) -> Iterator[tuple[Task, Future]]:
    """Each task with its finished future. Two for each worker are in flight, however slow one is.

    `workers` is asked at least once a second, and may raise to end the wait.
    """
    waiting, running = iter(tasks), set[Future]()
    unclaimed: deque[tuple[Task, Future]] = deque()
    while True:
        for task in islice(waiting, max(0, 2 * workers() - len(running))):
            unclaimed.append((task, submit(task)))
            running.add(unclaimed[-1][1])
        if not unclaimed:
            return
        running = wait(running, _WAKE_S, FIRST_COMPLETED).not_done
        while unclaimed and unclaimed[0][1] not in running:
            yield unclaimed.popleft()
