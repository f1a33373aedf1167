import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.video import to_planes, to_rgb
from support.water import murky_reef

from seaglass.enhancement.correction import Correction
from seaglass.enhancement.kernel import apply_correction
from seaglass.enhancement.lut import cube_text
from seaglass.enhancement.yuv import YuvFormat
from seaglass.enhancement.yuv_kernel import correct_planes

MATRIX = np.array([[1.6, 0.4, -0.2, -0.1], [0, 1.3, 0, -0.15], [0, 0.1, 1.2, -0.2]], np.float32)
formats = st.tuples(st.sampled_from([1, 6, 9]), st.sampled_from([8, 10]), st.booleans())


def uneven(rows=4, columns=6):
    noise = np.random.default_rng(0).uniform(-1, 1, (2, rows, columns, 3)).astype(np.float32)
    return Correction(MATRIX, 1 + 0.15 * noise[0], 0.05 * noise[1])


@given(formats, st.floats(0.1, 1.5))
def test_planes_get_the_colours_that_rgb_would(stored, strength):
    matrix, bits, full = stored
    planes = to_planes(murky_reef() / 255, *stored)
    wanted = apply_correction(to_rgb(planes, *stored), uneven(), strength)
    correct_planes(planes, YuvFormat(bits, full, matrix), uneven(), strength)
    error = 255 * (to_rgb(planes, *stored) - wanted)
    assert np.abs(error.mean((0, 1))).max() < 0.5
    assert np.abs(error).mean() < 2  # most of it is colour detail that 4:2:0 cannot hold


@given(formats, st.integers(1, 40), st.integers(1, 40))
def test_no_correction_leaves_luma_detail_exact_at_any_size(stored, rows, columns):
    matrix, bits, full = stored
    rgb = np.random.default_rng(rows).uniform(0.05, 0.95, (2 * rows, 2 * columns, 3))
    planes = to_planes(rgb, *stored)
    correct_planes(planes, YuvFormat(bits, full, matrix), Correction.uniform(np.eye(3, 4)))
    for found, wanted in zip(planes, to_planes(rgb, *stored), strict=True):
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize(
    "colour", [(1, 0, 0), (0, 0, 1), (1, 1, 0), (0, 1, 1), (1, 1, 1), (0, 0, 0)]
)
def test_colours_pushed_past_the_limits_stop_there(bits, colour):
    planes = to_planes(np.full((4, 4, 3), 0.5), 1, bits, True)
    matrix = np.column_stack([np.eye(3), 4 * np.array(colour) - 2])
    correct_planes(planes, YuvFormat(bits, True), Correction.uniform(matrix))
    assert max(plane.max() for plane in planes) < 2**bits
    assert np.abs(to_rgb(planes, 1, bits, True) - colour).max() < 0.01


def test_bands_leave_no_seams():
    planes = to_planes(cv2.resize(murky_reef() / 255, (1280, 720)))
    wanted = apply_correction(to_rgb(planes), uneven(32, 32))
    correct_planes(planes, YuvFormat(), uneven(32, 32))
    assert 255 * np.abs(to_rgb(planes) - wanted).mean((1, 2)).max() < 1.2


def test_the_table_lists_red_fastest():
    lines = cube_text(MATRIX, 0.5).splitlines()
    assert lines[1] == "LUT_3D_SIZE 33"
    table = np.loadtxt(lines[2:]).reshape(33, 33, 33, 3)
    colour = np.array([8, 16, 24]) / 32
    wanted = (colour + MATRIX @ [*colour, 1]) / 2
    np.testing.assert_allclose(table[24, 16, 8], wanted, atol=1e-6)
    assert (table.min(), table.max()) == (0, 1)
