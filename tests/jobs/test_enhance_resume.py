import csv
import errno
import os
import subprocess
import sys

import pytest
from support.cluster import wait_until
from support.sets import contents, write_set
from support.video import write_clip
from support.water import murky_reef

import seaglass
from seaglass.core.files import PARTIAL_PREFIX, partial_path
from seaglass.media.photo import read_photo, write_picture


def fates(report):
    return {outcome.source.name: outcome.status for outcome in report}


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    "suffix", [".jpg", ".png", ".tif", ".webp", ".heic", ".mp4", ".mkv", ".ts"]
)
def test_only_a_whole_output_of_the_same_input_counts_as_done(tmp_path, suffix):
    source, target = tmp_path / f"a{suffix}", tmp_path / f"b{suffix}"
    video = suffix in (".mp4", ".mkv", ".ts")
    write_clip(source) if video else write_picture(source, murky_reef())

    def status(**options):
        return next(iter(seaglass.enhance_files(source, target, **options))).status

    assert status() == "done"
    made, stamp = target.read_bytes(), target.stat().st_mtime_ns
    source.touch()
    assert status() == status(overwrite=True) == "kept"
    assert target.stat().st_mtime_ns == stamp
    assert status(options=seaglass.EnhanceOptions(strength=0.9)) == "failed"
    assert status(options=seaglass.EnhanceOptions("fusion")) == "failed"
    assert status(video=seaglass.VideoOptions(quality="low")) == ("failed" if video else "kept")
    target.write_bytes(made[: len(made) * 3 // 4 + 1])
    assert status() == "failed"
    assert status(overwrite=True) == "done"
    if video:
        write_clip(source, times=range(0, 24_000, 2000))
    else:
        write_picture(source, murky_reef(1), overwrite=True)
    assert status() == "failed"


def test_other_weights_are_another_job_but_another_name_is_not(tmp_path):
    from seaglass.models.runner import shipped_path

    dive, weights = write_set(tmp_path / "dive", 1), shipped_path("fast").read_bytes()
    (tmp_path / "copy.onnx").write_bytes(weights)
    (tmp_path / "other.onnx").write_bytes(weights.replace(b'"seed": 0', b'"seed": 1'))
    for model, status in [(None, "done"), ("copy.onnx", "kept"), ("other.onnx", "failed")]:
        options = seaglass.EnhanceOptions(model=model and tmp_path / model)
        assert seaglass.enhance_files(dive, tmp_path / "out", options).counts == {status: 1}


def test_a_killed_job_leaves_only_whole_outputs_and_is_completed(tmp_path):
    dive, out = write_set(tmp_path / "dive", 120, ".jpg"), tmp_path / "out"
    job = subprocess.Popen(
        [sys.executable, "-m", "seaglass", "enhance", dive, "-o", out, "--jobs=1"]
    )
    wait_until(lambda: len(list(out.glob("*.jpg"))) >= 3)
    job.kill()
    job.wait()
    finished = len(list(out.glob("*.jpg")))
    partial_path(out / "119.jpg").write_bytes(b"half")
    anothers = partial_path(out / "another job's.jpg")
    anothers.touch()
    assert seaglass.enhance_files(dive, out).counts == {"kept": finished, "done": 120 - finished}
    anothers.unlink()
    seaglass.enhance_files(dive, tmp_path / "unbroken")
    assert contents(out) == contents(tmp_path / "unbroken")


def test_a_full_disk_stops_the_job_in_one_line(command, tmp_path, monkeypatch):
    dive, out, report = write_set(tmp_path / "dive", 20), tmp_path / "out", tmp_path / "r.csv"

    def fsync(descriptor):
        if len(list(out.glob("*.png"))) >= 3 and list(out.glob(f"{PARTIAL_PREFIX}*")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    arguments = ["enhance", dive, "-o", out, "--jobs", 1, "--report", report]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        status, _, err = command(*arguments)
    assert (status, err.count("\n")) == (1, 1)
    assert "003.png: cannot be written: No space left" in err
    assert [read_photo(path).pixels.shape for path in out.iterdir()] == [murky_reef().shape] * 3
    assert [row["status"] for row in rows(report)] == ["done"] * 3 + ["pending"] * 17
    assert command(*arguments)[0] == 0
    assert [row["status"] for row in rows(report)] == ["kept"] * 3 + ["done"] * 17


def test_the_report_lists_every_fate_as_text(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dive = write_set(tmp_path / "=dive", 2)
    (dive / "bad.jpg").write_text("no")
    (dive / "log.txt").write_text("30 m")
    assert command("enhance", "=dive", "gone.png", "-o", "out", "--report", "r.csv")[0] == 1
    found = {row["input"]: (row["status"], row["output"]) for row in rows(tmp_path / "r.csv")}
    assert found == {
        "'=dive/000.png": ("done", "out/000.png"),
        "'=dive/001.png": ("done", "out/001.png"),
        "'=dive/bad.jpg": ("failed", ""),
        "'=dive/log.txt": ("ignored", ""),
        "gone.png": ("failed", ""),
    }


def test_a_report_never_replaces_another_table(command, tmp_path):
    dive, table = write_set(tmp_path / "dive", 1), tmp_path / "sites.csv"
    table.write_text("site,depth\n")
    status, _, err = command("enhance", dive, "-o", tmp_path / "out", "--report", table)
    assert (status, table.read_text()) == (1, "site,depth\n")
    assert "--overwrite" in err


def test_a_missing_look_up_table_is_made_again(tmp_path):
    source, target = write_clip(tmp_path / "a.mp4"), tmp_path / "b.mp4"
    seaglass.enhance_files(source, target)
    for status in ("done", "kept"):
        report = seaglass.enhance_files(source, target, video=seaglass.VideoOptions(lut=True))
        assert fates(report) == {"a.mp4": status}
        assert (tmp_path / "b.mp4.cube").exists()
