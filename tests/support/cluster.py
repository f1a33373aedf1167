"""A real Dask scheduler and worker processes, on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

from distributed import Client


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.workers = folder, [], []

    def start(self, *arguments):
        private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *private]
        own = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        process = subprocess.Popen(command, cwd=self.folder, env=own, stderr=subprocess.DEVNULL)
        self.processes.append(process)
        return process

    def add_workers(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        for _ in range(count):
            self.workers.append(self.start("worker", self.address, "--nthreads=1", "--no-nanny"))
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(len(self.workers), timeout=120)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def dask_cluster(folder, workers=2):
    cluster, card = Cluster(folder), folder / "scheduler.json"
    try:
        cluster.scheduler = cluster.start("scheduler", "--port=0", f"--scheduler-file={card}")
        wait_until(lambda: card.exists() and card.read_text().rstrip().endswith("\n}"))
        cluster.address = json.loads(card.read_text())["address"]
        if workers:
            cluster.add_workers(workers)
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()
