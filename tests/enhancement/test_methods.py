"""What every method promises, and what the default promises besides."""

import cv2
import numpy as np
import pytest
from skimage import data
from support.water import clear_reef, murky_reef

import seaglass
from seaglass.core.errors import UsageError
from seaglass.core.pixels import convert_depth
from seaglass.enhancement.methods import METHODS
from seaglass.media.pairs import read_rgb8
from seaglass.metrics.fidelity import psnr

every_method = pytest.mark.parametrize("method", METHODS)


@every_method
@pytest.mark.parametrize(("jerlov", "depth_m"), [("II", 5), ("IB", 10), ("5C", 4)])
def test_modelled_water_is_undone(method, jerlov, depth_m):
    murky = murky_reef(0, jerlov, depth_m)
    assert psnr(seaglass.enhance(murky, method), clear_reef()) > psnr(murky, clear_reef()) + 1.5


@every_method
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_every_depth_gives_the_same_picture_and_leaves_the_input(method, dtype):
    deep = convert_depth(murky_reef(), dtype)
    deep.flags.writeable = False
    result = seaglass.enhance(deep, method)
    assert result.dtype == dtype
    assert psnr(convert_depth(result, np.uint8), seaglass.enhance(murky_reef(), method)) > 44


@every_method
def test_strength_scales_the_change(method):
    rgb = convert_depth(murky_reef(), np.float32)
    none, half, full = (seaglass.enhance(rgb, method, strength) for strength in (0, 0.5, 1))
    np.testing.assert_array_equal(none, rgb)
    unclipped = (full > 0) & (full < 1)
    np.testing.assert_allclose(half[unclipped], (rgb + full)[unclipped] / 2, atol=1e-4)


@every_method
@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 700, 3), (333, 2, 3), (17, 31), (9, 9, 4)])
@pytest.mark.parametrize("level", [0, 90, 255])
def test_a_flat_picture_of_any_shape_stays_flat(method, shape, level):
    result = seaglass.enhance(np.full(shape, level, np.uint8), method)
    assert result.shape == shape
    assert np.ptp(result, axis=(0, 1)).max() <= (12 if method != "scnet" else 40)


@every_method
def test_a_large_photo_looks_like_its_small_copy(method):
    small = cv2.resize(murky_reef(), (600, 400), interpolation=cv2.INTER_CUBIC)
    large = seaglass.enhance(cv2.resize(small, (2400, 1600), interpolation=cv2.INTER_CUBIC), method)
    shrunk = cv2.resize(large, (600, 400), interpolation=cv2.INTER_AREA)
    assert psnr(shrunk, seaglass.enhance(small, method)) > 32


def test_a_transparent_border_is_not_taken_for_water():
    rgba = np.dstack([murky_reef(), np.full((128, 192), 255, np.uint8)])
    framed = seaglass.enhance(np.pad(rgba, [(0, 0), (0, 40), (0, 0)]))
    assert psnr(framed[:, :192, :3].copy(), seaglass.enhance(murky_reef())) > 27
    assert not framed[:, 192:, 3].any()


@pytest.mark.parametrize(
    "rgb",
    [
        np.zeros((0, 4, 3), np.uint8),
        np.zeros((3, 8, 8), np.uint8),
        np.zeros((8, 8, 3), np.int64),
        np.full((8, 8, 3), 255, np.float32),
        np.full((8, 8, 3), np.nan, np.float32),
    ],
)
def test_pixels_that_cannot_be_meant_are_refused(rgb):
    with pytest.raises(UsageError, match="pixels must"):
        seaglass.enhance(rgb)


@pytest.mark.parametrize("photo", [data.astronaut, data.coffee, data.chelsea])
def test_photos_taken_in_air_barely_change(photo):
    assert psnr(seaglass.enhance(photo()), photo()) > 40


@every_method
def test_noise_in_an_empty_red_channel_is_not_amplified_into_colour(method):
    rgb = murky_reef()
    noisy = rgb.copy()
    rgb[..., 0], noisy[..., 0] = 4, np.random.default_rng(0).integers(0, 9, rgb.shape[:2])
    added = seaglass.enhance(noisy, method).astype(float) - seaglass.enhance(rgb, method)
    assert np.diff(added[..., 0]).std() < 4.1 * np.diff(noisy[..., 0].astype(float)).std()


def test_a_dark_scene_stays_dark():
    rows, columns = np.mgrid[-1:1:128j, -1:1:192j]
    lit = (murky_reef() * (0.04 + 0.5 * np.exp(-6 * (rows**2 + columns**2)))[..., None]).round()
    assert seaglass.enhance(lit.astype(np.uint8))[:16].mean() < 20


@pytest.mark.parametrize("name", ["squid_3008", "squid_3204", "squid_4491", "sample_2"])
def test_hard_photos_get_no_red_rocks_or_burnt_sand(real_data, name):
    result = seaglass.enhance(read_rgb8(real_data / "photos" / "field" / f"{name}.jpg")).astype(int)
    assert (result[..., 0] - result[..., 1] > 40).mean() < 0.02
    assert (result.max(axis=2) == 255).mean() < 0.02
