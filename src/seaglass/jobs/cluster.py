"""Runs a job's tasks on a Dask cluster."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
from distributed import Client, KilledWorker, get_worker
from threadpoolctl import threadpool_limits

from seaglass.core.errors import FileError, SeaglassError, UsageError
from seaglass.core.files import partial_path, unwritable
from seaglass.core.limits import core_share
from seaglass.core.version import __version__
from seaglass.jobs.workers import Step, in_order

CONNECT_S = 3.0
FIRST_WORKER_S = 10.0
# Long enough for a machine that was taken away to be replaced.
NO_WORKERS_S = 120.0
_RECOUNT_S = 1.0
_MOST_INPUTS_CHECKED = 8


@contextmanager
def connect(address: str, inputs: Sequence[Path], output: Path) -> Iterator["Cluster"]:
    if not address.strip():
        raise UsageError("the scheduler's address is empty. It looks like tcp://HOST:8786.")
    try:
        client = Client(address.strip(), timeout=CONNECT_S, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise UsageError(f"{address}: is not an address such as tcp://HOST:8786.") from error
    except OSError as error:
        raise SeaglassError(
            f'{address}: no Dask scheduler answers. Start one with "dask scheduler".'
        ) from error
    # A worker with a folder of the same name on its own disk would keep its results there.
    token = partial_path(output.absolute())
    try:
        cluster = Cluster(address, client, _Needs(token, inputs[:_MOST_INPUTS_CHECKED]))
        try:
            token.parent.mkdir(parents=True, exist_ok=True)
            token.touch()
        except OSError as error:
            raise unwritable(output, error) from error
        try:
            yield cluster
        finally:
            token.unlink(missing_ok=True)
    finally:
        client.close(timeout=CONNECT_S)


@dataclass(frozen=True)
class _Needs:
    """Checked with every task, since workers may join at any time."""

    token: Path
    inputs: Sequence[Path]
    version: str = __version__

    def check(self) -> None:
        worker = f"worker {get_worker().address}"
        if self.version != __version__:
            raise SeaglassError(f"{worker} has Seaglass {__version__}, not {self.version}.")
        for path, name in [
            *((path, path) for path in self.inputs),
            (self.token, self.token.parent),
        ]:
            if not os.path.exists(path):
                cause = f"{worker} cannot see it. All machines must share it, under this path."
                raise FileError(name, cause)


def _run(needs: _Needs, step: Step, tasks: list[Any]) -> list[Any]:
    needs.check()
    # The worker's own threads already fill its cores.
    if cv2.getNumThreads() > 1:
        cv2.setNumThreads(1)
        threadpool_limits(1)
    core_share.set(1)
    return [step(task) for task in tasks]


class Cluster:
    def __init__(self, address: str, client: Client, needs: _Needs) -> None:
        self._address, self._client, self._needs = address, client, needs
        self._executor = client.get_executor(pure=False)
        self._threads, self._counted_at = 0, -_RECOUNT_S
        self._deadline = time.monotonic() + FIRST_WORKER_S
        while not self._count_threads():
            time.sleep(_RECOUNT_S)

    def map(
        self, step: Step, tasks: Iterable[Any], *, chunk: int = 1, lost: Step | None = None
    ) -> Iterator[Any]:
        def submit(some: list[Any]) -> Future:
            # Dask would take apart arguments that are lists or dataclasses.
            return self._executor.submit(partial(_run, self._needs, step, some))

        waiting = iter(tasks)
        chunks = iter(lambda: list(islice(waiting, chunk)), [])
        for some, future in in_order(submit, chunks, lambda: max(1, self._count_threads())):
            try:
                yield from future.result()
            except KilledWorker as error:
                if len(some) > 1:
                    for task in some:
                        yield from self.map(step, [task], lost=lost)
                elif lost:
                    yield lost(some[0])
                else:
                    raise SeaglassError(
                        f"{self._address}: workers died on one task. Give them more memory."
                    ) from error
            except CancelledError as error:
                raise self._gone() from error

    def _count_threads(self) -> int:
        now = time.monotonic()
        if now - self._counted_at >= _RECOUNT_S:
            self._counted_at = now
            if self._client.status != "running":
                raise self._gone()
            try:
                self._threads = sum(self._client.nthreads().values())
            except OSError as error:
                raise self._gone() from error
            if self._threads:
                self._deadline = now + NO_WORKERS_S
            elif now > self._deadline:
                raise SeaglassError(
                    f'{self._address}: has no workers. Start some with "dask worker".'
                )
        return self._threads

    def _gone(self) -> SeaglassError:
        return SeaglassError(f"{self._address}: the scheduler went away. Run the job again.")
