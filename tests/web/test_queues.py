import os
import time

import psutil
import pytest
from support.page import eventually
from support.page_tasks import crash, process_id, spin

from seaglass.web.queues import Queues
from seaglass.web.workspace import PageLimits, Workspace


@pytest.fixture
def queues(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath / "tests"), prepend=os.pathsep)
    with Workspace(tmp_path, PageLimits()) as workspace, Queues(workspace) as queues:
        yield queues


def test_cancelling_stops_a_job_that_never_looks_up(queues):
    stuck, never, later = (queues.submit("video", task) for task in (spin, spin, process_id))
    worker = eventually(lambda: stuck.step[1])
    other_lane = queues.submit("match", process_id)
    eventually(lambda: other_lane.state == "done")
    assert (stuck.state, later.state) == ("running", "waiting")

    queues.cancel(never)
    queues.cancel(stuck)
    eventually(lambda: later.state == "done")
    assert (stuck.state, never.step[1], psutil.pid_exists(worker)) == ("cancelled", 0, False)
    eventually(lambda: not stuck.folder.exists())


def test_a_crash_fails_only_its_own_job(queues):
    crashed, after = queues.submit("mosaic", crash), queues.submit("mosaic", process_id)
    eventually(lambda: after.state == "done")
    assert "stopped suddenly" in crashed.describe()["error"]


def test_cancelling_too_late_keeps_the_result(queues):
    job = queues.submit("photo", process_id)
    eventually(lambda: job.state == "done")
    queues.cancel(job)
    time.sleep(0.05)
    assert (job.state, job.folder.exists()) == ("done", True)
