import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from support.photos import smooth_picture

from seaglass.metrics import underwater
from seaglass.metrics.fidelity import psnr, ssim


@given(st.integers(7, 60), st.integers(7, 60), st.floats(2, 60))
def test_psnr_and_ssim_are_those_of_scikit_image(height, width, noise):
    reference = smooth_picture(height, width)
    noisy = np.random.default_rng(height).normal(reference, noise).clip(0, 255).astype(np.uint8)
    assert psnr(noisy, reference) == pytest.approx(peak_signal_noise_ratio(reference, noisy))
    expected = structural_similarity(reference, noisy, channel_axis=2)
    assert ssim(noisy, reference) == pytest.approx(expected, abs=1e-4)


def test_colourfulness_of_two_known_colours():
    rgb = np.array([[[200, 100, 50], [100, 100, 100]]] * 20, np.uint8)
    # Both opponent colours are 100 and 0 in turn: means of 50, and deviations of 50.
    assert underwater.colourfulness(rgb) == pytest.approx((0.1586 - 0.0268) * 50 * 2**0.5)


def test_block_contrast_of_known_blocks():
    rgb = np.full((10, 25, 3), 50, np.uint8)
    rgb[3, 3], rgb[0, 24] = 150, 255  # the second block is flat, and the rest is no whole block
    assert underwater.block_contrast(rgb) == pytest.approx(-0.5 * np.log(0.5) / 2)


def test_sharpness_of_a_ramp():
    ramp = np.broadcast_to(np.arange(0, 150, 5, dtype=np.uint8)[None, :, None], (10, 30, 3))
    # The slope is constant but for the picture's edge, where it is 0 and the block is left out.
    assert underwater.sharpness(ramp.copy()) == pytest.approx(2 * np.log(95 / 50) / 3)


def test_uciqe_against_another_lab_conversion():
    rgb = smooth_picture()
    lightness, a, b = np.moveaxis(rgb2lab(rgb) / 100, 2, 0)
    chroma = np.hypot(a, b)
    parts = chroma.std(), np.ptp(np.percentile(lightness, [1, 99]))
    expected = np.dot(
        [0.4680, 0.2745, 0.2576], [*parts, np.sin(np.arctan2(chroma, lightness)).mean()]
    )
    assert underwater.uciqe(rgb) == pytest.approx(expected, abs=2e-3)


def test_black_scores_nothing():
    black = np.zeros((20, 20, 3), np.uint8)
    assert (underwater.uiqm(black), underwater.uciqe(black)) == (0, 0)
