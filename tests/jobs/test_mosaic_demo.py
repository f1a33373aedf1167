import json

from PIL import Image

from seaglass.jobs.demo_mosaic import demo_mosaic


def test_the_demo_shows_a_survey_before_and_after(tmp_path):
    picture, aligned, plain = demo_mosaic(tmp_path, overwrite=False)
    assert Image.open(picture).width > 1400
    reports = [json.loads(own.with_suffix(".report.json").read_text()) for own in (aligned, plain)]
    assert all(line["ties_used"] > 100 for line in reports[0]["lines"])
    assert reports[0]["residuals_m"]["before"]["median"] > 3
    assert reports[1]["ties_used"] == 0
