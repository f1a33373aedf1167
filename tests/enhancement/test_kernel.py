import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.photos import smooth_picture

from seaglass.core.pixels import WHITE, convert_depth
from seaglass.enhancement.correction import Correction, fit_correction
from seaglass.enhancement.kernel import apply_correction

DTYPES = [np.uint8, np.uint16, np.float32]


def random_correction(rng, rows, columns):
    return Correction(
        (np.eye(3, 4) + rng.normal(0, 0.2, (3, 4))).astype(np.float32),
        rng.uniform(0.6, 1.5, (rows, columns, 3)).astype(np.float32),
        rng.normal(0, 0.1, (rows, columns, 3)).astype(np.float32),
    )


@given(
    size=st.tuples(st.integers(1, 90), st.integers(1, 90)),
    cells=st.tuples(st.integers(1, 33), st.integers(1, 33)),
    dtype=st.sampled_from(DTYPES),
    strength=st.sampled_from([0.0, 0.4, 1.0, 1.5]),
)
def test_the_kernel_follows_the_formula(size, cells, dtype, strength):
    rng = np.random.default_rng([*size, *cells])
    rgb = convert_depth(rng.random((*size, 3), np.float32), dtype)
    correction = random_correction(rng, *cells)
    source = convert_depth(rgb, np.float32)
    gain, offset = (cv2.resize(f, size[::-1]) for f in (correction.gain, correction.offset))
    full = gain * (source @ correction.matrix[:, :3].T + correction.matrix[:, 3]) + offset
    result = apply_correction(rgb, correction, strength)
    assert result.dtype == dtype
    half_step = 0 if dtype is np.float32 else 0.5 / WHITE[rgb.dtype]
    expected = (source + strength * (full - source)).clip(0, 1)
    np.testing.assert_allclose(convert_depth(result, np.float32), expected, atol=half_step + 2e-5)


@pytest.mark.parametrize("dtype", DTYPES)
def test_threads_and_working_in_place_change_no_pixel(dtype):
    rng = np.random.default_rng(1)
    rgb = convert_depth(rng.random((900, 1201, 3), np.float32), dtype)
    correction = random_correction(rng, 32, 32)
    alone = apply_correction(rgb, correction, 0.7, threads=1)
    np.testing.assert_array_equal(apply_correction(rgb, correction, 0.7, out=rgb, threads=4), alone)


def test_a_correction_fitted_on_a_small_copy_carries_to_full_size():
    rng = np.random.default_rng(2)
    large = smooth_picture(400, 600, np.float32) / 2 + rng.random((400, 600, 3), np.float32) / 10
    truth = Correction.uniform(np.array([[1.4, 0.3, 0, 0], [0, 1.1, 0, 0], [0.1, 0, 0.8, 0.1]]))
    small = cv2.resize(large, (60, 40), interpolation=cv2.INTER_AREA)
    fitted = fit_correction(small, apply_correction(small, truth), cell_px=4)
    error = apply_correction(large, fitted) - apply_correction(large, truth)
    assert np.abs(error).max() < 1 / 255
