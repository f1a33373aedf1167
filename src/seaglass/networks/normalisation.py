"""SCNet's two normalisations, which strip the look of the water from features."""

import torch
from torch import Tensor, nn

EPSILON = 1e-5
WHITENING_STEPS = 5


def inverse_root(matrices: Tensor, steps: int) -> Tensor:
    """Approach the inverse square roots of B x C x C covariances by Newton-Schulz steps.

    A direction that holds a share s of the trace needs about 1.2 ln(1 / s) steps.
    """
    identity = torch.eye(matrices.shape[-1], device=matrices.device)
    trace = (matrices * identity).sum((1, 2), keepdim=True)
    # The coupled form: the plain one, p = 1.5 p - 0.5 p^3 m, amplifies rounding errors.
    root, inverse = matrices / trace, identity
    for _ in range(steps):
        step = 1.5 * identity - 0.5 * inverse @ root
        root, inverse = root @ step, step @ inverse
    return inverse / trace.sqrt()


class InstanceWhitening(nn.Module):
    """Spatial normalisation: decorrelate each picture's channels, then scale and shift them."""

    def __init__(self, channels: int, steps: int = WHITENING_STEPS) -> None:
        super().__init__()
        self.steps = steps
        self.scale = nn.Parameter(torch.ones(channels))
        self.shift = nn.Parameter(torch.zeros(channels))

    def forward(self, features: Tensor) -> Tensor:
        pixels = features.flatten(2).transpose(1, 2)  # B x HW x C
        centred = pixels - pixels.mean(1, keepdim=True)
        covariance = centred.transpose(1, 2) @ centred / centred.shape[1]
        covariance = covariance + EPSILON * torch.eye(len(self.scale), device=features.device)
        white = centred @ (inverse_root(covariance, self.steps) * self.scale) + self.shift
        return white.transpose(1, 2).reshape(features.shape)


class ChannelNormalisation(nn.Module):
    """Positional normalisation: take each pixel's moments across channels, to give back later."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mean = nn.Conv2d(1, channels, 1)
        self.deviation = nn.Conv2d(1, channels, 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The normalised features, and the B x 2 x H x W mean and deviation that they lost."""
        mean = features.mean(1, keepdim=True)
        centred = features - mean
        deviation = (centred.square().mean(1, keepdim=True) + EPSILON).sqrt()
        return centred / deviation, torch.cat([mean, deviation], 1)

    def reinject(self, features: Tensor, moments: Tensor) -> Tensor:
        return features * self.deviation(moments[:, 1:]) + self.mean(moments[:, :1])
