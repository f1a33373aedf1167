import csv
import json

import numpy as np
import pytest
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio
from support.water import clear_reef, murky_reef, write_pairs

import seaglass
from seaglass.media.photo import read_photo, write_picture


@pytest.fixture
def pairs(tmp_path):
    return write_pairs(tmp_path / "pairs", 2)


def test_photos_are_resized_before_they_are_restored(command, pairs):
    def small(rgb):
        return np.asarray(Image.fromarray(rgb).resize((256, 256), Image.Resampling.BICUBIC))

    status, out, _ = command("evaluate", "enhance", pairs, "--json")
    expected = [
        peak_signal_noise_ratio(small(clear_reef(seed)), seaglass.enhance(small(murky_reef(seed))))
        for seed in range(2)
    ]
    report = json.loads(out)
    assert (status, list(report["overall"])) == (0, ["raw", "fast"])
    assert report["photos"]["raw/1.png"]["fast"]["psnr_db"] == pytest.approx(expected[1])
    assert report["overall"]["fast"]["psnr_db"] == pytest.approx(np.mean(expected))


def test_another_tools_output_is_scored_by_name(command, pairs, tmp_path):
    for seed in range(2):
        write_picture(tmp_path / "theirs" / f"{seed}.TIF", clear_reef(seed))
    table, sheet = tmp_path / "scores.csv", tmp_path / "sheet.png"
    options = ["--results", tmp_path / "theirs", "--method", "fusion", "--size", "stored"]
    status, out, _ = command(
        "evaluate", "enhance", pairs, *options, "--csv", table, "--sheet", sheet
    )
    assert status == 0
    assert out.splitlines()[-1].split()[-4:-2] == ["60.00", "1.0000"]
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert [row["photo"] for row in rows[::3]] == ["raw/0.png", "raw/1.png", "mean"]
    assert read_photo(sheet).pixels.shape[1] > 4 * 256


def test_photos_with_no_references_get_the_scores_that_need_none(pairs):
    overall = seaglass.evaluate_enhance(pairs / "raw").overall
    assert list(overall["fast"]) == ["uiqm", "uciqe"]
    assert overall["fast"]["uiqm"] > overall["raw"]["uiqm"]


def test_references_as_input_start_from_a_perfect_score(pairs):
    assert seaglass.evaluate_enhance(pairs, references_as_input=True).overall["raw"]["ssim"] == 1


def test_a_missing_or_turned_reference_is_named(command, pairs):
    write_picture(pairs / "reference" / "0.png", np.rot90(clear_reef()), overwrite=True)
    assert "0.png: is 128 x 192, but" in command("evaluate", "enhance", pairs)[2]
    (pairs / "reference" / "1.png").unlink()
    status, _, err = command("evaluate", "enhance", pairs)
    assert status == 1
    assert "1.png: has no photo of the same name" in err
