import numpy as np
import pytest
import torch

from seaglass.networks.normalisation import ChannelNormalisation, InstanceWhitening, inverse_root
from seaglass.networks.scnet import VARIANTS, SCNet
from seaglass.training.muon import Muon


def correlated_features(channels=8):
    rng = np.random.default_rng(0)
    mixing = np.eye(channels) + 0.25 * rng.standard_normal((2, channels, channels))
    flat = mixing @ rng.standard_normal((2, channels, 120)) + rng.standard_normal((2, channels, 1))
    return torch.tensor(flat, dtype=torch.float32).unflatten(2, (10, 12))


def centred_and_covariance(features):
    flat = features.flatten(1).double().numpy()
    centred = flat - flat.mean(1, keepdims=True)
    return centred, centred @ centred.T / flat.shape[1] + 1e-5 * np.eye(len(flat))


def test_the_size_is_the_published_one():
    assert sum(parameter.numel() for parameter in SCNet().parameters()) == 817_863


@torch.no_grad()
def test_whitening_converges_to_the_eigendecomposition():
    features, layer = correlated_features(), InstanceWhitening(8, steps=20)
    layer.scale.uniform_(0.5, 2), layer.shift.normal_()
    for picture, result in zip(features, layer(features), strict=True):
        centred, covariance = centred_and_covariance(picture)
        values, vectors = np.linalg.eigh(covariance)
        white = vectors @ np.diag(values**-0.5) @ vectors.T @ centred
        expected = white * layer.scale.numpy()[:, None] + layer.shift.numpy()[:, None]
        np.testing.assert_allclose(result.flatten(1), expected, atol=2e-3)


@torch.no_grad()
def test_whitening_takes_five_newton_schulz_steps():
    features = correlated_features()
    centred, covariance = centred_and_covariance(features[1])
    p = np.eye(8)
    for _ in range(5):
        p = 1.5 * p - 0.5 * p @ p @ p @ covariance / np.trace(covariance)
    expected = p / np.trace(covariance) ** 0.5 @ centred
    np.testing.assert_allclose(InstanceWhitening(8)(features)[1].flatten(1), expected, atol=1e-4)


@torch.no_grad()
def test_channel_normalisation_removes_and_returns_each_pixels_moments():
    features, layer = correlated_features(), ChannelNormalisation(8)
    normalised, moments = layer(features)
    np.testing.assert_allclose(normalised.mean(1), 0, atol=1e-5)
    np.testing.assert_allclose(normalised.std(1, correction=0), 1, atol=1e-3)
    for convolution in (layer.mean, layer.deviation):
        convolution.weight.fill_(1), convolution.bias.zero_()
    np.testing.assert_allclose(layer.reinject(normalised, moments), features, atol=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_has_its_normalisations_and_uses_every_weight(variant):
    network = SCNet(*VARIANTS[variant])
    kinds = [type(module) for module in network.modules()]
    counts = kinds.count(InstanceWhitening), kinds.count(ChannelNormalisation)
    assert counts == {"full": (4, 4), "no-spatial": (0, 4), "no-channel": (4, 0)}.get(
        variant, (0, 0)
    )
    network(torch.rand(1, 3, 16, 24)).sum().backward()
    assert all(parameter.grad is not None for parameter in network.parameters())


def test_a_flat_picture_can_be_whitened():
    np.testing.assert_allclose(inverse_root(4 * torch.eye(3)[None], 8)[0], np.eye(3) / 2, atol=1e-5)
    assert not InstanceWhitening(8)(torch.ones(1, 8, 4, 4)).any()


def test_muon_moves_as_far_along_weak_directions_as_strong_ones():
    kernel = torch.nn.Parameter(torch.zeros(16, 16, 3, 3))
    noise = torch.randn(16, 16, 3, 3, generator=torch.Generator().manual_seed(0))
    kernel.grad = noise * torch.logspace(0, -1.3, 16)[:, None, None, None]
    optimiser = Muon([kernel], weight_decay=0)
    optimiser.param_groups[0]["lr"] = 1
    optimiser.step()
    np.testing.assert_allclose(
        torch.linalg.svdvals(kernel.detach().flatten(1)), 0.2 * 12, rtol=0.02
    )
    assert (kernel * kernel.grad).sum() < 0
