import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from seaglass.metrics.style_quality import StyleQuality, style_quality, vote
from seaglass.style.colour import with_moments
from seaglass.style.descent import descend
from seaglass.style.losses import gram
from seaglass.style.textures import BUILT_IN, at_scale
from seaglass.style.transfer import TILE_PX, _spans


@pytest.mark.parametrize("channels", [1, 3])
def test_a_style_takes_the_mean_and_covariance_of_the_image(channels):
    rng = np.random.default_rng(0)
    colours = rng.random((500, channels)) @ rng.random((channels, channels))
    mapped = with_moments(rng.random((20, 30, channels)) ** 2, colours).reshape(-1, channels)
    assert np.allclose(mapped.mean(axis=0), colours.mean(axis=0), atol=1e-5)
    assert np.allclose(np.cov(mapped.T, bias=True), np.cov(colours.T, bias=True), atol=1e-5)


def test_a_plain_style_takes_the_mean():
    colours = np.random.default_rng(0).random((500, 3))
    assert np.allclose(with_moments(np.full((8, 8, 3), 0.5), colours), colours.mean(axis=0))


def test_a_guided_gram_matrix_and_its_gradient_are_those_of_the_region():
    layer = torch.randn(6, 8, 5, generator=torch.Generator().manual_seed(0), requires_grad=True)
    guide = torch.zeros(12, 16)
    guide[:, :6] = 1
    rows = layer[:, :3].flatten(0, 1)
    ours, expected = gram(layer, guide), rows.T @ rows / len(rows)
    assert torch.allclose(ours, expected, atol=1e-5)
    weights = torch.arange(25.0).view(5, 5)
    gradients = [torch.autograd.grad((x * weights).sum(), layer)[0] for x in (ours, expected)]
    assert torch.allclose(*gradients, atol=1e-4)


@given(st.integers(32, 6000))
def test_tiles_are_bounded_and_their_weights_sum_to_one(length):
    total = np.zeros(length)
    for span, weights in _spans(length):
        assert len(weights) <= TILE_PX
        total[span] += weights
    assert np.allclose(total, 1)


@given(st.integers(32, 3000), st.integers(32, 300), st.floats(0.25, 4))
def test_a_style_of_any_size_is_brought_within_bounds(height, width, scale):
    shape = at_scale(np.zeros((height, width, 3), np.float32), scale).shape[:2]
    assert 32 <= min(shape) <= max(shape) <= 772


def test_the_built_in_styles_repeat_and_glass_is_the_smoother():
    glass, material = BUILT_IN["glass"](), BUILT_IN["material"]()
    assert np.array_equal(glass, BUILT_IN["glass"]())
    assert np.diff(glass, axis=0).std() < 0.5 * np.diff(material, axis=0).std()


def test_descent_resists_a_loss_that_rewards_moving_the_image():
    noise = np.random.default_rng(0).standard_normal((96, 96)).astype(np.float32)
    start = 0.5 + cv2.GaussianBlur(noise, (0, 0), 2)[..., None] * 0.8
    target = torch.tensor(np.roll(start, 1, axis=1))
    end = descend(
        start,
        np.ones((96, 96), bool),
        np.eye(1, dtype="f4"),
        lambda x: ((x - target).square().mean(), 0),
        1.0,
        12,
    )
    slope = np.gradient(start, axis=1)
    assert abs(np.vdot(end.image - start, slope) / np.vdot(slope, slope)) < 0.3


def test_the_four_indices_have_their_known_values():
    original = np.repeat(np.uint8([10, 50, 90, 130]), 64).reshape(16, 16, 1)
    quality = style_quality(original + 5, original)
    assert quality.psnr_db == pytest.approx(20 * np.log10(255 / 5))
    assert quality.entropy_bits == pytest.approx(2)
    a, b = np.array([15, 55, 95, 135]), np.array([10, 50, 90, 130])
    assert quality.cosine == pytest.approx(a @ b / np.sqrt((a @ a) * (b @ b)))
    assert style_quality(0 * original, 0 * original) == StyleQuality(60, 1, 1, 0)


def test_the_vote_goes_as_in_the_paper_and_a_draw_goes_to_psnr():
    material, glass = StyleQuality(35, 0.97, 0.99, 7.1), StyleQuality(47, 0.99, 0.999, 7.0)
    assert vote([material, glass]) == ([10, 30], 1)
    assert vote([StyleQuality(35, 1, 0.9, 7.1), glass]) == ([20, 20], 1)
