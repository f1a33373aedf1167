import os
import socket
import threading
import time
from functools import partial
from pathlib import Path

import pytest
from support.cluster import dask_cluster
from support.sets import contents, write_set
from support.surveys import SMALL
from support.video import write_clip

import seaglass
from seaglass.core.files import partial_path
from seaglass.core.limits import usable_cores
from seaglass.jobs import cluster as cluster_module
from seaglass.jobs.workers import local_workers, open_workers
from seaglass.simulation.survey import simulate_survey


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask")) as running:
        yield running


def test_results_keep_their_order_and_few_tasks_are_taken_ahead():
    taken, ended, ahead = [], [], []

    def tasks():
        for index in range(200):
            taken.append(index)
            ahead.append(len(taken) - len(ended))
            yield index

    def step(index):
        time.sleep(0.05 if index == 3 else 0)
        ended.append(index)
        return index, usable_cores()

    with local_workers(2, 200) as workers:
        assert list(workers.map(step, tasks())) == [(index, 1) for index in range(200)]
    assert max(ahead) <= 4


def test_one_job_uses_one_thread():
    with local_workers(1, 50) as workers:
        assert len(set(workers.map(lambda _: threading.get_ident(), range(50)))) == 1


@pytest.mark.parametrize("options", [[], ["--consistent"], ["--method", "scnet"]])
def test_one_worker_several_and_a_cluster_write_the_same_bytes(
    command, cluster, tmp_path, monkeypatch, options
):
    monkeypatch.chdir(tmp_path)
    write_set(tmp_path / "dive" / "photos", 4)
    write_clip(tmp_path / "dive" / "clip.mp4")
    ways = {"one": ["--jobs", 1], "two": ["--jobs", 2], "dask": ["--scheduler", cluster.address]}
    for name, way in ways.items():
        assert command("enhance", "dive", "-o", name, *way, *options)[0] == 0
    one, two, dask = (contents(tmp_path / name) for name in ways)
    assert len(one) == 5
    assert one == two == dask


def test_a_mosaic_is_the_same_on_one_core_and_on_a_cluster(command, cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate_survey(Path("survey"), SMALL)
    left = partial_path(Path("one/site.tif"))
    (left / "tiles").mkdir(parents=True)
    for name, way in {"one": ["--jobs", 1], "dask": ["--scheduler", cluster.address]}.items():
        assert command("mosaic", "survey", "-o", f"{name}/site.tif", *way)[0] == 0
        assert not list(Path(name).glob(".*"))
    assert Path("one/site.tif").read_bytes() == Path("dask/site.tif").read_bytes()


def test_a_killed_worker_costs_no_photo(cluster, tmp_path):
    dive = write_set(tmp_path / "dive", 100, ".jpg")
    try:
        report = seaglass.enhance_files(
            dive,
            tmp_path / "dask",
            scheduler=cluster.address,
            on_outcome=lambda outcome: cluster.workers[0].kill(),
        )
    finally:
        cluster.workers[0].wait()
        cluster.add_workers(1)
    assert report.counts["done"] + report.counts["kept"] == 100
    seaglass.enhance_files(dive, tmp_path / "local")
    assert contents(tmp_path / "dask") == contents(tmp_path / "local")


def test_a_task_that_kills_its_workers_fails_alone(tmp_path, monkeypatch):
    def step(number):
        return os._exit(1) if number == 2 else 10 * number

    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    with (
        dask_cluster(tmp_path, 3) as own,
        open_workers(None, own.address, [], tmp_path / "out", 1) as workers,
    ):
        assert list(workers.map(step, [1, 2, 3], chunk=3, lost=str)) == [10, "2", 30]


@pytest.mark.skipif(
    not Path("/proc/self/cwd").exists(), reason="needs a path that differs by process"
)
@pytest.mark.parametrize("hidden", ["dive", "out"])
def test_a_worker_that_cannot_see_the_files_is_named(
    command, cluster, tmp_path, monkeypatch, hidden
):
    monkeypatch.chdir(tmp_path)
    write_set(tmp_path / "dive")
    dive, out = (Path("/proc/self/cwd") / n if n == hidden else n for n in ("dive", "out"))
    status, _, err = command("enhance", dive, "-o", out, "--scheduler", cluster.address)
    assert (status, err.count("\n")) == (1, 1)
    assert f"/{hidden}" in err
    assert "worker tcp://127.0.0.1" in err
    assert contents(tmp_path / "out") == {}
    assert not (cluster.folder / "out").exists()


def test_no_scheduler_no_workers_and_a_lost_scheduler_are_told_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_S", 1.0)
    monkeypatch.setattr(cluster_module, "FIRST_WORKER_S", 0.0)
    dive = write_set(tmp_path / "dive", 100, ".jpg")
    run = partial(seaglass.enhance_files, dive, tmp_path / "out")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(seaglass.SeaglassError, match="no Dask scheduler answers"):
            run(scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    for address in ("", "ftp://127.0.0.1:1", "127.0.0.1"):
        with pytest.raises(ValueError, match="tcp://HOST:8786"):
            run(scheduler=address)
    assert not (tmp_path / "out").exists()
    monkeypatch.setattr(cluster_module, "CONNECT_S", 5.0)
    with dask_cluster(tmp_path, 0) as own:
        with pytest.raises(seaglass.SeaglassError, match="has no workers"):
            run(scheduler=own.address)
        own.add_workers(1)
        with pytest.raises(seaglass.SeaglassError, match="the scheduler went away"):
            run(scheduler=own.address, on_outcome=lambda outcome: own.scheduler.kill())
