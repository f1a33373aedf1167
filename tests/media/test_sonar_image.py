import cv2
import numpy as np
import pytest
import tifffile

from seaglass.core.errors import UsageError
from seaglass.media.photo import read_photo
from seaglass.media.sonar_image import echo_strength, photo_strength

LEVELS = np.tile(np.arange(10, 246, dtype=np.uint8), (40, 1))


@pytest.mark.parametrize("palette", ["HOT", "BONE", "OCEAN", "VIRIDIS", "JET", "TURBO"])
@pytest.mark.parametrize("white", [255, 65535, 1.0])
def test_a_palette_gives_strength_in_the_order_of_its_levels(palette, white):
    rgb = cv2.applyColorMap(LEVELS, getattr(cv2, f"COLORMAP_{palette}"))[..., ::-1]
    strength = echo_strength(rgb * (white / 255))
    assert (np.diff(strength[0, ::16].astype(float)) > 0).all()


def test_copper_is_not_taken_for_a_rainbow():
    copper = np.clip(LEVELS[..., None] * [1.5, 0.9, 0.1], 0, 255).astype(np.uint8)
    assert (np.diff(echo_strength(copper)[0]) >= 0).all()


def test_transparent_pixels_are_missing():
    strength = echo_strength(np.dstack([LEVELS, (LEVELS > 50) * np.uint8(255)]))
    assert np.array_equal(strength, np.where(LEVELS > 50, LEVELS, np.nan), equal_nan=True)


def test_a_geotiff_no_data_value_is_missing(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", LEVELS.astype(np.int16), extratags=[(42113, "s", 0, "77")])
    assert np.array_equal(np.isnan(photo_strength(read_photo(tmp_path / "a.tif"))), LEVELS == 77)


@pytest.mark.parametrize("pixels", [np.zeros(5), np.zeros((3, 50, 50)), np.zeros((5, 5), complex)])
def test_other_arrays_are_usage_errors(pixels):
    with pytest.raises(UsageError, match="H x W"):
        echo_strength(pixels)
