import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from support.passes import grey, passes, tie_errors

import seaglass
from seaglass.jobs.demo_match import demo_match
from seaglass.jobs.match_pictures import lay_on_a
from seaglass.matching.warp import Warp
from seaglass.media.photo import read_photo, write_picture
from seaglass.media.tables import write_table
from seaglass.simulation.survey import Plan, simulate_survey


@pytest.fixture
def pair():
    return passes(1, turn_deg=4, looks=100)


@pytest.fixture
def files(tmp_path, pair):
    a, b = tmp_path / "one_a.png", tmp_path / "one_b.png"
    write_picture(a, grey(pair.a.image))
    write_picture(b, grey(pair.b.image) * np.uint16(257))
    return a, b


def test_the_command_writes_what_the_library_finds(command, files, pair, tmp_path):
    result, plot, warp = (tmp_path / "out" / name for name in ("m.json", "m.jpg", "w.png"))
    status, out, err = command(
        "match", *files, "-o", result, "--plot", plot, "--warp", warp, "--json"
    )
    assert (status, json.loads(out)) == (0, seaglass.match(*files).summary())
    assert "inliers" in err
    assert np.median(tie_errors(seaglass.Match.load(result), *pair.ties())) < 1
    assert read_photo(plot).pixels.shape[1] > 640
    laid = read_photo(warp).pixels[..., 0]
    assert (laid.shape, laid.dtype) == (pair.a.image.shape, np.uint16)
    middle = np.s_[100:300, 100:250]
    assert np.corrcoef(laid[middle].ravel(), pair.a.image[middle].ravel())[0, 1] > 0.8


def test_no_match_exits_1_with_a_result_and_a_plot_but_no_warp(command, files, tmp_path):
    blank, result, plot, warp = (tmp_path / x for x in ("0.png", "m.json", "m.png", "w.png"))
    write_picture(blank, np.zeros((200, 200), np.uint8))
    status, _, err = command("match", files[0], blank, "-o", result, "--plot", plot, "--warp", warp)
    assert (status, plot.exists(), warp.exists()) == (1, True, False)
    assert "no match: B is blank" in err
    assert not seaglass.Match.load(result)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--warp", "one_b.png", "--overwrite"], 1, "is an input"),
        (["--plot", "x.png", "--warp", "x.png"], 2, "different names"),
        (["--plot", "x.pdf"], 2, "must end in"),
        (["--mask-a", "none.png"], 1, "none.png: cannot be read"),
        (["--scale", "2"], 2, "needs --turn"),
        (["--turn", "nan"], 2, "finite"),
        (["--turn", "90"], 1, "near the given pose"),
        (["--turn", "0", "--near", "160", "220", "145", "260"], 0, "inliers"),
    ],
)
def test_options_are_checked(command, files, monkeypatch, tmp_path, options, status, words):
    monkeypatch.chdir(tmp_path)
    outcome = command("match", *files, *options)
    assert (outcome[0], words in outcome[2]) == (status, True)
    assert sorted(tmp_path.iterdir()) == list(files)


def test_a_mask_file_is_black_where_the_image_is_ignored(files, pair, tmp_path):
    mask = np.full(pair.a.image.shape, 255, np.uint8)
    mask[:203] = 0
    write_picture(tmp_path / "mask.jpg", mask)
    assert seaglass.match(*files, mask_a=tmp_path / "mask.jpg").points_a[:, 1].min() > 203
    write_picture(tmp_path / "short.png", mask[:100])
    with pytest.raises(seaglass.SeaglassError, match=r"short\.png: is 320 x 100 px"):
        seaglass.match(*files, mask_a=tmp_path / "short.png")


def test_palettes_and_masked_arrays_are_accepted(pair):
    a = np.ma.masked_array(pair.a.image, np.indices(pair.a.image.shape)[1] < 100)
    found = seaglass.match(a, cv2.applyColorMap(grey(pair.b.image), cv2.COLORMAP_JET)[..., ::-1])
    assert np.median(tie_errors(found, *pair.ties())) < 1
    assert found.points_a[:, 0].min() > 100


def test_logs_of_neighbouring_lines_match(tmp_path):
    found = seaglass.match(*simulate_survey(tmp_path, Plan()).logs[:2])
    assert abs(found.summary()["turn_deg"]) == pytest.approx(180, abs=3)


def test_b_is_laid_exactly_on_a_grid_too_long_for_one_remap():
    b = np.random.default_rng(0).integers(1, 255, (33_000, 9, 3), np.uint8)
    shift = Warp.flat(np.array([[1.0, 0, 2], [0, 1, -5]]))
    laid = lay_on_a(b, seaglass.Match("dense", (33_005, 8), (33_000, 9), warp=shift))
    assert np.array_equal(laid[5:, :7], b[:, 2:])
    assert not laid[:5].any()
    assert not laid[:, 7].any()


def test_matching_needs_neither_torch_nor_scipy(files):
    code = "import seaglass, sys; assert seaglass.match(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, *files], text=True).split()
    assert not {"torch", "scipy"} & set(loaded)


def test_the_demo_matches_opposite_passes(tmp_path):
    assert all(read_photo(path).pixels.std() > 10 for path in demo_match(tmp_path))
    assert seaglass.Match.load(tmp_path / "match.json").summary()["turn_deg"] == pytest.approx(
        -172, abs=2
    )


def test_evaluate_tells_registered_wrong_and_refused_apart(command, files, pair, tmp_path):
    ties = np.hstack(pair.ties(64)).round(1)
    images = [read_photo(path).pixels for path in files]
    for name, b, offset in ("one", None, 0), ("Two", images[1], 20), ("zero", 0 * images[1], 0):
        if b is not None:
            write_picture(tmp_path / f"{name}_A.PNG", images[0])
            write_picture(tmp_path / f"{name}_b.tif", b)
        rows = (ties + np.array([0, 0, offset, 0])).tolist()
        write_table(
            tmp_path / f"{name}_ties.csv", ["x_a", "y_a", "x_b", "y_b"], rows, overwrite=False
        )
    status, out, _ = command("evaluate", "match", tmp_path, "-o", tmp_path / "scores.csv", "--json")
    summary = json.loads(out)
    assert (status, summary["pairs"], summary["registered"], summary["wrong"]) == (0, 3, 1, 1)
    assert summary["within_5_px"] == pytest.approx(1 / 3)
    one = next(score for score in summary["scores"] if score["pair"] == "one")
    found = seaglass.match(*files)
    assert one["pocm"] == len(found.points_a) / found.candidates
    assert len((tmp_path / "scores.csv").read_text().splitlines()) == 4


def test_evaluate_names_what_a_folder_lacks(command, files, tmp_path):
    assert "has no one_ties.csv" in command("evaluate", "match", tmp_path)[2]
    (tmp_path / "empty").mkdir()
    assert "holds no pairs" in command("evaluate", "match", tmp_path / "empty")[2]


def test_all_real_pairs_register(real_data):
    summary = seaglass.evaluate_match(real_data / "sonar" / "pairs").summary()
    assert summary["registered"] == 25
    assert summary["within_5_px"] > 0.7


def test_real_steep_ground_matches_on_both_sides_of_its_shadow(real_data):
    found = seaglass.match(*sorted((real_data / "sonar" / "other-sites").glob("hills_*")))
    rows = found.points_a[:, 1]
    assert min(np.sum(rows < 400), np.sum(rows > 500)) > 150
