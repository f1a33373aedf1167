"""Long jobs wait in lanes, so that an hour of video does not hold up a photo or a match."""

import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from starlette.exceptions import HTTPException

from seaglass.core.errors import SeaglassError
from seaglass.core.limits import usable_cores
from seaglass.web.messages import plain
from seaglass.web.worker import Task, Worker
from seaglass.web.workspace import Workspace

_IDLE_S = 120  # after which a worker gives its memory back
_ACTIVE = "waiting", "running"


@dataclass(eq=False)
class Job:
    task: Task
    folder: Path
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    step: tuple[str, int, int | None] = ("starting", 0, None)
    result: Any = None
    error: SeaglassError | None = None
    worker: Worker | None = None  # while it uses the folder

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def active(self) -> bool:
        return self.state in _ACTIVE

    def report(self, stage: str, done: int, total: int | None) -> None:
        self.step = stage, done, total

    def describe(self) -> dict[str, Any]:
        stage, done, total = self.step
        step = {"stage": stage, "done": done, "total": total}
        return {"id": self.id, "state": self.state, "error": plain(self.error)} | step


def is_active(described: dict[str, Any] | None) -> bool:
    """By the description, since the job itself may have ended since."""
    return described is not None and described["state"] in _ACTIVE


class Queues:
    """Leaving the block stops every job."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Video and sonar jobs use every core by themselves; a photo's codec uses one.
        widths = {"photo": min(usable_cores(), 4), "video": 1, "match": 1, "mosaic": 1}
        self._changed = threading.Condition()
        self._waiting: dict[str, deque[Job]] = defaultdict(deque)
        self._active: set[Job] = set()
        self._open = True
        self._threads = [
            threading.Thread(target=self._serve, args=[self._waiting[lane]], daemon=True)
            for lane, width in widths.items()
            for _ in range(width)
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        with self._changed:
            self._open = False
            for job in list(self._active):
                self.discard(job)
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def check_room(self, count: int) -> None:
        if len(self._active) + count > (most := self._workspace.limits.queue):
            refusal = f"The queue holds at most {most:,} jobs. Let some finish, or cancel them."
            raise HTTPException(429, refusal)

    def submit(self, lane: str, task: Task) -> Job:
        with self._changed:
            self.check_room(1)
            job = Job(task, self._workspace.new_folder())
            self._active.add(job)
            self._waiting[lane].append(job)
            self._changed.notify_all()
        return job

    def cancel(self, job: Job | None) -> None:
        """A job that has just ended keeps its result."""
        with self._changed:
            if job and job.active:
                self.discard(job)

    def discard(self, job: Job | None) -> None:
        """Stop a job if it has not ended, and remove its files."""
        if job is None:
            return
        with self._changed:
            job.state = "cancelled"
            self._active.discard(job)
            if job.worker:
                job.worker.kill()
            else:
                self._workspace.discard(job.folder)

    def _serve(self, waiting: deque[Job]) -> None:
        worker = None
        while self._open:
            with self._changed:
                self._changed.wait_for(lambda: waiting or not self._open, _IDLE_S)
                job = waiting.popleft() if waiting else None
                if job and not job.active:
                    continue
                if job:
                    job.worker = worker = worker or Worker()
                    job.state = "running"
            if job and worker:
                self._run(job, worker)
            if worker and not (job and worker.alive):
                worker.close()
                worker = None
        if worker:
            worker.close()

    def _run(self, job: Job, worker: Worker) -> None:
        result = failure = None
        try:
            result = worker.run(job.task, job.folder, job.report)
        except SeaglassError as error:
            failure = error
        with self._changed:
            job.worker = None
            self._active.discard(job)
            if job.active:
                job.result, job.error = result, failure
                job.state = "failed" if failure else "done"
            if job.state != "done":
                self._workspace.discard(job.folder)
