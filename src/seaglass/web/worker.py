"""The process that runs long jobs. Being a process, it can be stopped at any point."""

import contextlib
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, cast

from seaglass.core.errors import SeaglassError, plain_memory_errors
from seaglass.core.progress import Progress

# Given an empty folder for its files. It and its result can be pickled.
Task = Callable[[Path, Progress], Any]


class Worker:
    """The server's end. Unlike multiprocessing, it does not run the caller's script again."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        self._tasks = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self.alive = True

    def run(self, task: Task, folder: Path, progress: Progress) -> Any:
        try:
            pickle.dump((task, folder), self._tasks)
            self._tasks.flush()
            while (reply := pickle.load(self._replies))[0] == "progress":
                progress(*reply[1])
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            self.kill()
            raise SeaglassError("The job stopped suddenly, perhaps for lack of memory.") from error
        if reply[0] == "failed":
            raise reply[1]
        return reply[1]

    def kill(self) -> None:
        """From any thread."""
        self.alive = False
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with contextlib.suppress(OSError):
            self._tasks.close()
        self._replies.close()
        self._process.wait()


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server decides when to stop
    if hasattr(os, "nice"):
        os.nice(5)  # previews and the browser come first
    # Whatever a codec prints must not mix with the replies.
    replies, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)

    def send(kind: str, content: object) -> None:
        with lock:
            try:
                replies.write(pickle.dumps((kind, content)))
                replies.flush()
            except OSError:  # the server was killed, and this job may have remade its folder
                shutil.rmtree(folder.parent, ignore_errors=True)
                os._exit(1)

    tasks = os.fdopen(0, "rb")
    while tasks.peek(1):
        task, folder = pickle.load(tasks)
        try:
            with plain_memory_errors():
                send("done", task(folder, lambda *step: send("progress", step)))
        except SeaglassError as error:
            send("failed", error)
        except OSError as error:
            send("failed", SeaglassError(f"The work folder cannot be used: {error.strerror}."))
        except MemoryError:
            send("failed", SeaglassError("This job needs more memory than is free."))
        except Exception as error:  # a fault of ours, which must not leave the page waiting
            traceback.print_exc()
            send("failed", SeaglassError(f"Seaglass met an unexpected fault: {error!r}."))


if __name__ == "__main__":
    _work()
