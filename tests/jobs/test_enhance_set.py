import json
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from support.photos import camera_exif, wide_gamut_profile, write_dng
from support.sets import contents, write_set
from support.video import planes, read_frames, to_rgb, write_clip
from support.water import murky_reef

import seaglass
from seaglass.core.pixels import convert_depth
from seaglass.enhancement.anchors import CHART
from seaglass.enhancement.shared import LightCone, SharedCorrection
from seaglass.media.photo import read_photo, write_picture
from seaglass.media.stills.profiles import colour_space
from seaglass.metrics.fidelity import psnr
from seaglass.simulation.reef import reef_scene
from seaglass.simulation.water import Water, submerge

CROPS = [np.s_[y : y + 160, x : x + 240] for y in (0, 80, 160) for x in (0, 120, 240)]


@cache
def whole():
    return submerge(*reef_scene(480, 320), Water())


def pixels(path):
    return read_photo(path).pixels.astype(int)


@pytest.mark.parametrize("icc", [None, wide_gamut_profile()], ids=["sRGB", "wide"])
def test_overlapping_crops_agree_and_look_like_the_whole(command, tmp_path, icc):
    stored = colour_space(icc).from_srgb(whole()) if icc else whole()
    for index, crop in enumerate(CROPS):
        Image.fromarray(stored[crop]).save(tmp_path / f"{index}.png", icc_profile=icc)
    assert command("enhance", tmp_path, "-o", tmp_path / "out", "--consistent")[0] == 0
    restored = [pixels(tmp_path / "out" / f"{index}.png") for index in range(len(CROPS))]
    joined = np.empty_like(stored)
    for crop, own in zip(CROPS, restored, strict=True):
        joined[crop] = own
    assert max(np.abs(joined[c] - own).max() for c, own in zip(CROPS, restored, strict=True)) <= 1
    joined = colour_space(icc).to_srgb(joined) if icc else joined
    wanted = seaglass.enhance(whole())
    assert psnr(joined, wanted) > max(27, psnr(whole(), wanted) + 10)


def test_photos_of_the_deck_do_not_move_the_correction(tmp_path):
    dive = write_set(tmp_path, 12)
    clean = seaglass.fit_set(dive)
    for index, colour in enumerate([(0, 0, 0), (255, 255, 255), (200, 90, 40)]):
        write_picture(dive / f"odd{index}.png", np.full((128, 192, 3), colour, np.uint8))
    (dive / "cut.png").write_bytes(b"\x89PNG")
    found = seaglass.fit_set(dive)
    assert (found.label, found.origin["left_out"]) == (clean.label, 3)


def test_a_saved_correction_gives_next_season_the_same_pixels(command, tmp_path):
    dive, saved = write_set(tmp_path / "dive"), tmp_path / "reef.json"
    first = ["enhance", dive, "-o", tmp_path / "a", "--save-correction", saved, "--strength", 0.8]
    assert command(*first)[0] == 0
    assert "6 done already" in command(*first)[2]
    assert command("enhance", dive / "002.png", "-o", tmp_path / "b", "--correction", saved)[0] == 0
    assert contents(tmp_path / "b")["002.png"] == contents(tmp_path / "a")["002.png"]
    in_python = seaglass.enhance(
        read_photo(dive / "002.png").pixels, correction=seaglass.load_correction(saved)
    )
    np.testing.assert_array_equal(in_python, pixels(tmp_path / "a" / "002.png"))
    kept = saved.read_bytes()
    other = write_set(tmp_path / "other", 2)
    status, _, err = command("enhance", other, "-o", tmp_path / "c", "--save-correction", saved)
    assert (status, saved.read_bytes()) == (1, kept)
    assert "--overwrite" in err


def test_video_shares_the_look_of_photos(tmp_path):
    write_clip(tmp_path / "dive" / "clip.mp4", options={"qp": "0"})
    write_picture(tmp_path / "dive" / "still.png", murky_reef())
    seaglass.enhance_files(tmp_path / "dive", tmp_path / "out", consistent=True)
    frame = 255 * to_rgb(planes(read_frames(tmp_path / "out" / "clip.mp4")[0]))
    still = pixels(tmp_path / "out" / "still.png")
    assert np.abs((frame - still).mean((0, 1))).max() < 2
    assert np.abs((murky_reef() - still).mean((0, 1))).max() > 20


def test_raw_files_are_developed_alike(tmp_path):
    dim = convert_depth(murky_reef(), np.uint16) // 4
    glint = dim.copy()
    glint[:20, :20] = 60_000
    write_dng(tmp_path / "a.dng", dim)
    write_dng(tmp_path / "b.dng", glint)
    seaglass.enhance_files(tmp_path, tmp_path / "out", consistent=True)
    a, b = (pixels(tmp_path / "out" / name)[40:] for name in ("a.tif", "b.tif"))
    assert np.abs(a - b).max() <= 257


def lit_transect(folder, count=40):
    """Frames across one seabed under an off-centre lamp, whose red falls off fastest."""
    rng = np.random.default_rng(0)
    seabed = cv2.resize(
        rng.normal(1, 0.18, (16, 400, 1)) + rng.normal(0, 0.04, (16, 400, 3)), (3200, 128)
    )
    seabed = seabed * (90, 150, 140)
    y, x = np.mgrid[:128, :192] / 128
    light = np.exp(-((x - 0.85) ** 2 + (y - 0.45) ** 2)[..., None] * (1.0, 0.8, 0.75))
    for index in range(count):
        frame = seabed[:, 72 * index :][:, :192] * light
        write_picture(folder / f"{index:02}.png", frame.clip(0, 255).round().astype(np.uint8))
    return folder


def test_without_the_light_cone_a_place_looks_the_same_from_two_frames(command, tmp_path):
    dive, gaps = lit_transect(tmp_path / "dive"), {}
    for option in ("--consistent", "--remove-light-cone"):
        assert command("enhance", dive, "-o", tmp_path / option, option)[0] == 0
        first, second = (pixels(tmp_path / option / f"{n}.png") for n in (10, 11))
        gaps[option] = np.abs(first[:, 72:] - second[:, :-72]).mean()
    assert gaps["--remove-light-cone"] < gaps["--consistent"] / 4


def test_a_cone_needs_enough_frames_of_its_shape(command, tmp_path):
    dive = lit_transect(tmp_path / "dive", 7)
    write_picture(dive / "upright.png", np.rot90(read_photo(dive / "00.png").pixels))
    arguments = ["enhance", dive, "-o", tmp_path / "out", "--remove-light-cone"]
    status, _, err = command(*arguments)
    assert (status, "at least 8 frames" in err) == (2, True)
    write_picture(dive / "more.png", read_photo(dive / "03.png").pixels)
    status, _, err = command(*arguments)
    assert (status, len(contents(tmp_path / "out"))) == (1, 8)
    assert "upright.png: it is 128 x 192" in err


def with_target(target):
    """The reef with a card or chart at x 40, y 30, seen through the same water."""
    clear, distance = reef_scene(192, 128)
    place = np.s_[30 : 30 + target.shape[0], 40 : 40 + target.shape[1]]
    clear[place], distance[place] = target, 1.5
    return submerge(clear, distance, Water(depth_m=3)), place


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_grey_card_comes_out_neutral_however_the_camera_was_held(command, tmp_path, orientation):
    rgb, place = with_target(np.full((16, 24, 3), 130))
    dive = write_set(tmp_path / "dive", 3)
    Image.fromarray(rgb).save(dive / "card.png", exif=camera_exif(orientation))
    marker = Image.new("L", (192, 128))
    marker.paste(255, (42, 32, 62, 44))
    marker.getexif()[0x0112] = orientation
    left, top, right, bottom = ImageOps.exif_transpose(marker).getbbox()
    region = f"{left}, {top}, {right - left}, {bottom - top}"
    anchor = ["--grey-card", dive / "card.png", region, "--strength", 0.7]
    assert command("enhance", dive, "-o", tmp_path / "out", *anchor)[0] == 0
    assert np.ptp(np.median(pixels(tmp_path / "out" / "card.png")[place], axis=(0, 1))) <= 1


@pytest.mark.parametrize("turns", range(4))
def test_a_chart_gets_its_true_colours_any_way_up(tmp_path, turns):
    chart = np.rot90(CHART, turns).repeat(12, 0).repeat(12, 1)
    rgb, place = with_target(chart)
    write_picture(tmp_path / "chart.png", rgb)
    anchor = seaglass.Anchor(tmp_path / "chart.png", (40, 30, *chart.shape[1::-1]), "chart")
    plain, anchored = (
        np.abs(seaglass.enhance(rgb, correction=found)[place] - chart.astype(int)).mean()
        for found in (seaglass.fit_set(tmp_path), seaglass.fit_set(tmp_path, anchor=anchor))
    )
    assert anchored < min(7, plain / 2)


@pytest.mark.parametrize(
    ("kind", "region", "words"),
    [
        ("--chart", "20,50,120,70", "does not look like a 24-patch"),
        ("--grey-card", "0,0,190,120", "not of one colour"),
        ("--grey-card", "180,0,40,40", "within its 192 x 128"),
        ("--grey-card", "nan,0,40,40", "within its 192 x 128"),
        ("--grey-card", "5,5,0,0", "too small"),
        ("--grey-card", "5,5,9", "x,y,width,height"),
        ("--grey-card", "middle", "not a region"),
    ],
)
def test_a_wrong_anchor_stops_the_job(command, tmp_path, kind, region, words):
    dive = write_set(tmp_path / "dive", 1)
    status, _, err = command(
        "enhance", dive, "-o", tmp_path / "out", kind, dive / "000.png", region
    )
    assert (bool(status), err.count("\n"), (tmp_path / "out").exists()) == (True, 1, False)
    assert words in err


VERSION_1 = {
    "format": "seaglass.correction",
    "format_version": 1,
    "origin": {},
    "matrix": [[2, 0, 0, 0], [0, 1, 0, 0.2], [0, 0.5, 0, 0]],
    "colours": [[10, 20, 30], [90, 80, 40]],
    "cone": {"aspect": 1.5, "gain": [[[2, 2, 2]] * 2] * 2},
}


def test_format_1_keeps_its_meaning():
    found = SharedCorrection.from_json(json.dumps(VERSION_1))
    restored = seaglass.enhance(np.full((2, 3, 3), 20, np.uint8), correction=found)
    np.testing.assert_array_equal(restored, np.full((2, 3, 3), (80, 91, 20)))


def test_a_coloured_cone_acts_before_the_matrix():
    rgb = murky_reef()
    matrix = np.array([[1.5, 0.4, 0, -0.2], [0, 1.2, 0, -0.1], [0, -0.1, 1.2, -0.1]])
    gain = np.ones((2, 2, 1)) * (1.2, 1.0, 0.95)
    found = SharedCorrection(matrix, (rgb * gain[0, 0]).reshape(-1, 3), LightCone(gain, 1.5))
    wanted = cv2.transform(rgb / 255 * gain[0, 0], matrix).clip(0, 1) * 255
    assert np.abs(seaglass.enhance(rgb, correction=found) - wanted).mean() < 1


_JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=2),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["gain", "aspect"]), inner)
    ),
)


@given(st.sampled_from(list(VERSION_1)), _JSON)
def test_a_damaged_correction_is_refused_or_usable(key, value):
    try:
        found = SharedCorrection.from_json(json.dumps(VERSION_1 | {key: value}))
    except ValueError as error:
        assert "Seaglass" in str(error)
    else:
        assert np.isfinite(seaglass.enhance(np.ones((2, 3, 3), "f4") / 9, correction=found)).all()
