"""SCNet: Fu, Lin, Wang, Huang and Ding, ICASSP 2022. A U-Net that is desensitised to the water."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from seaglass.networks.normalisation import ChannelNormalisation, InstanceWhitening

CHANNELS = 64
SCALES = 4
SLOPE = 0.2
# (spatial, channel) normalisation
VARIANTS = {
    "full": (True, True),
    "no-spatial": (False, True),
    "no-channel": (True, False),
    "plain": (False, False),
}


class SCNet(nn.Module):
    """B x 3 x H x W from 0 to 1, in and out. H and W are multiples of 8, and at least 16.

    Switching off `spatial`, `channel` or both gives the paper's other three variants.
    """

    def __init__(self, spatial: bool = True, channel: bool = True) -> None:
        super().__init__()
        self.stem = _block(3)
        self.scales = nn.ModuleList(
            _Scale(spatial, channel, deepest=index == SCALES - 1) for index in range(SCALES)
        )
        self.residual = _block(CHANNELS)
        self.excitation = nn.Sequential(
            nn.Conv2d(CHANNELS, 4, 1), nn.ReLU(), nn.Conv2d(4, CHANNELS, 1), nn.Sigmoid()
        )
        self.to_rgb = _convolution(CHANNELS, 3)

    def forward(self, rgb: Tensor) -> Tensor:
        features = None
        for scale, (skip, moments) in zip(self._scales[::-1], self.encode(rgb)[::-1], strict=True):
            if features is not None:
                larger = F.interpolate(features, scale_factor=2, mode="bilinear")
                skip = torch.cat([larger, skip], 1)
            features = scale.decoder(skip)
            if scale.normalisation:
                features = scale.normalisation.reinject(features, moments)
        change = self.residual(features)
        return self.to_rgb(features + change * self.excitation(change.mean((2, 3), keepdim=True)))

    def encode(self, rgb: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Per scale, finest first: the skip features, and the moments that were set aside."""
        features, skips = self.stem(rgb), []
        for index, scale in enumerate(self._scales):
            features = moments = F.max_pool2d(features, 2) if index else features
            if scale.normalisation:
                features, moments = scale.normalisation(features)
            features = scale.encoder(features)
            skips.append((scale.whitening(features), moments))
        return skips

    @property
    def _scales(self) -> list["_Scale"]:
        return cast(list[_Scale], list(self.scales))

    @torch.no_grad()
    def start_open(self) -> "SCNet":
        """Start each layer close to passing its input on, which a short run needs.

        With torch's default weights, the picture fades away along the 23 convolutions.
        """
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer.kernel_size == (3, 3):
                centre = nn.init.orthogonal_(torch.empty(layer.weight.shape[:2]))
                layer.weight.mul_(0.3)[:, :, 1, 1] += 1.3 * centre
            if isinstance(layer, ChannelNormalisation):
                cast(Tensor, layer.deviation.bias).fill_(1)
                cast(Tensor, layer.mean.bias).zero_()
        first = cast(nn.Conv2d, self.stem[0])
        first.weight.mul_(8)
        grey = torch.rand(CHANNELS, 1, 1, 1)
        cast(Tensor, first.bias).sub_((first.weight * grey).sum((1, 2, 3)))
        self.to_rgb.weight.mul_(0.05)
        cast(Tensor, self.to_rgb.bias).fill_(0.45)
        return self


class _Scale(nn.Module):
    def __init__(self, spatial: bool, channel: bool, deepest: bool) -> None:
        super().__init__()
        self.normalisation = ChannelNormalisation(CHANNELS) if channel else None
        self.encoder = _block(CHANNELS)
        self.whitening = InstanceWhitening(CHANNELS) if spatial else nn.Identity()
        self.decoder = _block(CHANNELS if deepest else 2 * CHANNELS)


def _convolution(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode="reflect")


def _block(inputs: int) -> nn.Sequential:
    return nn.Sequential(
        _convolution(inputs, CHANNELS),
        nn.LeakyReLU(SLOPE, inplace=True),
        _convolution(CHANNELS, CHANNELS),
        nn.LeakyReLU(SLOPE, inplace=True),
    )
