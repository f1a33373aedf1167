"""Whole surveys, against the truth that the simulator knows."""

import json
import pickle
import shutil
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import rasterio
from pyproj import Transformer
from scipy import ndimage
from support.surveys import (
    SMALL,
    TRUE_NAVIGATION,
    disagreement_m,
    errors_m,
    pixels_of,
    shadow_to_starboard_m,
    targets_in_raster,
)

from seaglass.core.errors import FileError, UsageError
from seaglass.jobs import mosaic_report
from seaglass.jobs.mosaic import mosaic, open_survey
from seaglass.simulation.survey import simulate_survey

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    return simulate_survey(tmp_path_factory.mktemp("survey"), SMALL)


@pytest.fixture(scope="module")
def aligned(survey, tmp_path_factory):
    output = tmp_path_factory.mktemp("aligned") / "site.tif"
    return mosaic(survey.logs[0].parent, output, contacts=survey.contacts, kmz=True)


@pytest.fixture(scope="module")
def plain(survey, tmp_path_factory):
    output = tmp_path_factory.mktemp("plain") / "site.tif"
    return mosaic(survey.logs, output, contacts=survey.contacts, align=False)


@pytest.fixture(scope="module")
def matched(survey, tmp_path_factory):
    with open_survey(survey.logs, tmp_path_factory.mktemp("work")) as opened:
        yield opened


def test_alignment_removes_nine_tenths_of_the_disagreement(plain, aligned):
    assert np.median(disagreement_m(plain)) > 3
    assert disagreement_m(aligned).mean() < 0.1 * disagreement_m(plain).mean()
    assert plain.report["ties"] == []


def test_the_survey_stays_where_it_was(aligned):
    lines = aligned.report["lines"]
    shift_m = np.mean([line["mean_shift_m"] for line in lines], axis=0)
    assert np.hypot(*shift_m) < 0.2
    assert max(line["largest_shift_m"] for line in lines) < 2 * SMALL.offset_m


def test_each_target_appears_once_sharp_and_at_its_contact(aligned):
    gaps_px, elongation = targets_in_raster(aligned)
    assert len(gaps_px) > 0.8 * SMALL.targets
    assert gaps_px.max() < 1
    assert elongation.max() < 1.6


def test_true_navigation_is_left_alone(tmp_path):
    survey = simulate_survey(tmp_path, replace(SMALL, lines=4, crossing_lines=0, **TRUE_NAVIGATION))
    made = mosaic(survey.logs, tmp_path / "site.tif", contacts=survey.contacts)
    pixel_m = made.report["resolution_m"]
    assert made.report["ties_used"] > 100
    assert max(line["largest_shift_m"] for line in made.report["lines"]) < pixel_m
    assert np.percentile(errors_m(made, survey.targets), 90) < pixel_m


def test_a_compass_error_does_not_shear_the_map(tmp_path):
    plan = replace(SMALL, crossing_lines=0, length_m=60, compass_error_deg=8, **TRUE_NAVIGATION)
    survey = simulate_survey(tmp_path, plan)
    request = {"contacts": survey.contacts, "align": False, "overwrite": True}
    made = mosaic(survey.logs, tmp_path / "site.tif", **request)
    assert made.report["inputs"][0]["heading_offset_deg"] == pytest.approx(-8, abs=0.7)
    assert "--heading-offset 0" in made.warnings[0]
    assert errors_m(made, survey.targets).max() < 0.6
    made = mosaic(survey.logs, tmp_path / "site.tif", heading_offset_deg=0, **request)
    assert errors_m(made, survey.targets).max() > 3


def test_lines_over_different_ground_are_not_tied(survey, tmp_path):
    elsewhere = simulate_survey(tmp_path, replace(SMALL, crossing_lines=0, seed=12))
    made = mosaic([survey.logs[0], elsewhere.logs[1]], tmp_path / "site.tif")
    assert [line["largest_shift_m"] for line in made.report["lines"]] == [0, 0]
    assert "No lines could be tied" in made.warnings[0]


def test_the_geotiff_is_cloud_optimised_and_has_no_holes(aligned):
    with rasterio.open(aligned.outputs["mosaic"]) as raster:
        assert (raster.crs.to_string(), raster.nodata) == (SMALL.crs, 0)
        assert raster.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert raster.overviews(1)
        assert list(raster.bounds) == pytest.approx(aligned.report["bounds"])
        grey = raster.read(1)
    assert (ndimage.binary_fill_holes(grey) == (grey > 0)).all()


def test_lines_of_unequal_gain_leave_no_seam(tmp_path):
    survey = simulate_survey(tmp_path, replace(SMALL, detail=0, targets=0, crossing_lines=0))
    grey = pixels_of(mosaic(survey.logs, tmp_path / "site.tif", align=False))[60:-60, 40:-40]
    across = ndimage.uniform_filter1d(grey.mean(axis=0), 15)
    assert np.abs(across[15:] - across[:-15]).max() < grey.std() / 3


def test_the_files_beside_it(aligned):
    folder = aligned.outputs["mosaic"].parent
    assert sorted(folder.iterdir()) == sorted(aligned.outputs.values())
    report = json.loads((folder / "site.report.json").read_text())
    assert report["residuals_m"]["after"]["median"] < report["residuals_m"]["before"]["median"] / 8
    assert [own["fate"] for own in report["inputs"]] == ["mapped"] * 3
    assert len({tie["id"] for tie in report["ties"]}) == report["ties_found"]
    features = json.loads((folder / "site.tracks.geojson").read_text())["features"]
    assert [own["properties"]["kind"] for own in features[:3]] == [
        "original",
        "corrected",
        "coverage",
    ]
    to_map = Transformer.from_crs(4326, SMALL.crs, always_xy=True).transform
    before, after = (to_map(*np.transpose(f["geometry"]["coordinates"])) for f in features[:2])
    shift_m = np.subtract(after, before).mean(axis=1)
    assert shift_m == pytest.approx(report["lines"][0]["mean_shift_m"], abs=0.01)
    assert any(name.endswith(".png") for name in zipfile.ZipFile(folder / "site.kmz").namelist())


def test_any_map_any_order_and_no_contacts_give_the_same_pixels(survey, aligned, tmp_path):
    def as_if_remote(step, tasks):
        results = []
        for task in reversed(tasks):
            sent = pickle.dumps((step, task))
            assert len(sent) < 100_000
            remote_step, remote_task = pickle.loads(sent)
            results.append(pickle.loads(pickle.dumps(remote_step(remote_task))))
        return reversed(results)

    with open_survey(survey.logs[::-1], tmp_path, map_tasks=as_if_remote) as opened:
        made = opened.write(tmp_path / "site.tif")
    np.testing.assert_array_equal(pixels_of(made), pixels_of(aligned))


def test_rejected_ties_are_left_out_at_any_resolution(survey, aligned, tmp_path, command):
    ids = [tie["id"] for tie in aligned.report["ties"] if "line03.xtf#1" in tie["lines"]]
    (tmp_path / "ids.txt").write_text("\r\n".join(ids[2:]), "utf-8-sig")
    rejects = "--reject-ties", tmp_path / "ids.txt", "--reject-ties", ",".join(ids[:2])
    output = "-o", tmp_path / "site.tif", "--resolution", 0.5, "--json"
    status, out, err = command("mosaic", *survey.logs, *output, *rejects)
    summary = json.loads(out)
    assert (status, summary["ties_rejected"], summary["resolution_m"]) == (0, len(ids), 0.5)
    assert [line["largest_shift_m"] > 0 for line in summary["lines"]] == [True, True, False]
    assert "keep their navigation: line03.xtf#1." in err
    assert mosaic_report.read_tie_ids(tmp_path / "site.report.json") == sorted(ids)


def test_an_open_survey_is_drawn_again_without_matching(matched, aligned, plain, tmp_path):
    stages = set()
    options = {"overwrite": True, "progress": lambda stage, done, total: stages.add(stage)}
    ids = [tie["id"] for tie in aligned.report["ties"] if "line03.xtf#1" in tie["lines"]]
    made = matched.write(tmp_path / "site.tif", reject_ties=ids, **options)
    assert [line["largest_shift_m"] > 0 for line in made.report["lines"]] == [True, True, False]
    for align, expected in [(True, aligned), (False, plain)]:
        made = matched.write(tmp_path / "site.tif", align=align, **options)
        np.testing.assert_array_equal(pixels_of(made), pixels_of(expected))
        assert (made.report["ties"], made.warnings) == (expected.report["ties"], [])
    assert stages == {"solving", "drawing", "writing"}


def test_the_patches_of_a_tie_show_the_same_ground(matched, aligned):
    with pytest.raises(UsageError, match="no tie"):
        matched.patches("t0")
    likeness = []
    for tie in aligned.report["ties"][::20]:
        patches = [own.astype(float) for own in matched.patches(tie["id"], 60)]
        likeness.append(np.corrcoef([ndimage.gaussian_filter(p, 3).ravel() for p in patches])[0, 1])
    assert np.median(likeness) > 0.35


def test_a_bad_log_is_reported_and_the_rest_are_mapped(survey, tmp_path, command):
    shutil.copy(survey.logs[0], tmp_path)
    (tmp_path / "broken.xtf").write_bytes(b"not a log")
    status, _, err = command("mosaic", tmp_path, "-o", tmp_path / "out" / "site.tif")
    inputs = json.loads((tmp_path / "out" / "site.report.json").read_text())["inputs"]
    assert (status, [own["fate"] for own in inputs]) == (1, ["mapped", "failed"])
    assert "broken.xtf: is not an XTF file" in err


@pytest.mark.parametrize("stage", ["navigating", "drawing", "writing"])
def test_a_stopped_job_leaves_nothing(survey, tmp_path, stage):
    def stop(now, done, total):
        if now == stage and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        mosaic(survey.logs[0], tmp_path / "site.tif", progress=stop)
    assert list(tmp_path.iterdir()) == []


def test_no_existing_file_is_replaced(survey, tmp_path):
    earlier = shutil.copy(survey.contacts, tmp_path / "site.contacts.csv")
    with pytest.raises(FileError, match="already exists"):
        mosaic(survey.logs, tmp_path / "site.tif", contacts=survey.contacts)
    with pytest.raises(FileError, match="is an input"):
        mosaic(survey.logs, tmp_path / "site.tif", contacts=earlier, overwrite=True)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--resolution", "0"], 2, "resolution"),
        (["--resolution", "nan"], 2, "resolution"),
        (["--crs", "EPSG:4326"], 2, "not a grid in metres"),
        (["--crs", "nonsense"], 2, "not a known CRS"),
        (["-o", "site.png"], 2, "must end in .tif"),
        (["--reject-ties", "absent.txt"], 1, "absent.txt: cannot be read"),
    ],
)
def test_wrong_options(survey, tmp_path, command, arguments, status, message):
    outcome = command("mosaic", survey.logs[0], "-o", tmp_path / "site.tif", *arguments)
    assert outcome[0] == status
    assert message in outcome[2]
    assert list(tmp_path.iterdir()) == []


def test_the_real_survey(real_data, tmp_path):
    folder = real_data / "sonar" / "survey"
    made = mosaic(folder, tmp_path / "site.tif", contacts=folder / "contacts.csv")
    assert np.median(disagreement_m(made)) <= 1.4
    assert max(line["largest_shift_m"] for line in made.report["lines"]) < 20


def test_the_real_wreck_lies_to_starboard(real_data, tmp_path):
    made = mosaic(real_data / "sonar/logs/wreck.xtf", tmp_path / "site.tif", resolution_m=0.2)
    assert 5 < shadow_to_starboard_m(made) < 20


def test_a_disk_too_full_for_the_geotiff_leaves_nothing(matched, tmp_path, monkeypatch):
    monkeypatch.setattr("seaglass.mapping.raster.disk_usage", lambda path: SimpleNamespace(free=9))
    with pytest.raises(FileError, match=r"site\.tif: cannot be written: No space left"):
        matched.write(tmp_path / "site.tif", align=False)
    assert not list(tmp_path.iterdir())
