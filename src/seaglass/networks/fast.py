"""The `fast` network: from a thumbnail to a colour matrix and smooth fields of gain and offset."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_CELL_PX = 4
_MAPS = 12
_STATISTICS = 3 * 9 + 3 * 2 + 3 * 2 + 3 * 2
_CODE = 128
_LOCAL = 16
# In log odds: leaving a murky picture alone costs more than touching up a clear one.
_CAUTION = 3.0
# On photos that it has not seen, the network's changes of colour are a little too bold.
_TRUST = 0.7

Parts = tuple[Tensor, Tensor, Tensor]  # matrix B x 3 x 4; gain and offset B x 3 x 32 x 32


class FastNet(nn.Module):
    """Every head starts at zero, where the correction is a classical white balance."""

    def __init__(self) -> None:
        super().__init__()
        self.colours = nn.Sequential(nn.Conv2d(_MAPS, 16, 1), nn.SiLU())
        self.near = _halving(16, 32)
        self.far = nn.Sequential(_halving(32, 48), _halving(48, 64))
        self.statistics = nn.Sequential(nn.Linear(_STATISTICS, 64), nn.SiLU())
        self.summary = nn.Sequential(
            nn.Linear(16 + 32 + 64 + 64, _CODE), nn.SiLU(), nn.Dropout(0.1)
        )
        self.other_style = nn.Linear(1, _CODE, bias=False)
        self.tone = nn.Linear(_CODE, 3 * 7 + 1)
        self.modulation = nn.Linear(_CODE, 2 * _LOCAL)
        self.local = nn.Conv2d(32, _LOCAL, 3, padding=1)
        self.context = nn.Conv2d(64, _LOCAL, 1)
        self.fields = nn.Conv2d(_LOCAL, 6, 1)
        self.clearness = _Judge()
        for head in (self.other_style, self.tone, self.modulation, self.fields):
            for parameter in head.parameters():
                nn.init.zeros_(parameter)

    def forward(self, view: Tensor, quantiles: Tensor, balance: Tensor) -> Parts:
        """The correction for a batch of what `enhancement.fast.network_inputs` gives.

        The correction fades to nothing as the picture is judged to be already clear.
        """
        described = _describe(view, quantiles, balance)
        matrix, gain, offset = self._correction(balance, *described, view.new_zeros(len(view)))
        need = torch.sigmoid(_CAUTION - self.clearness(*described[1:]))[:, None, None]
        identity = torch.eye(3, 4, device=view.device)
        return (
            identity + need * (matrix - identity),
            1 + need[..., None] * (gain - 1),
            need[..., None] * offset,
        )

    def estimate(
        self, view: Tensor, quantiles: Tensor, balance: Tensor, other_style: Tensor
    ) -> Parts:
        """The full correction. `other_style` (B, 0 or 1) marks references of another taste."""
        return self._correction(balance, *_describe(view, quantiles, balance), other_style)

    def judge(self, view: Tensor, quantiles: Tensor, balance: Tensor) -> Tensor:
        """Log odds that each picture is already clear."""
        return self.clearness(*_describe(view, quantiles, balance)[1:])

    def _correction(
        self,
        balance: Tensor,
        thumbnail: Tensor,
        maps: Tensor,
        statistics: Tensor,
        other_style: Tensor,
    ) -> Parts:
        colours = self.colours(maps)
        near = self.near(colours)
        far = self.far(near)
        # There are few pairs to learn from, and the deeper features could tell them apart.
        pooled = [
            F.dropout(features.mean((2, 3)), share, self.training)
            for features, share in ((colours, 0.2), (near, 0.4), (far, 0.6))
        ]
        if self.training:
            statistics = statistics + 0.15 * torch.randn_like(statistics)
        code = self.summary(torch.cat([*pooled, self.statistics(statistics)], 1))
        code = code + self.other_style(other_style[:, None])

        tone = 0.3 * self.tone(code)
        colour = tone[:, :-1].unflatten(1, (3, 7)) * (1 if self.training else _TRUST)
        matrix = _colour_matrix(thumbnail, balance, colour)
        scale, shift = self.modulation(code)[..., None, None].chunk(2, 1)
        local = self.local(near) + _enlarge(self.context(far), 4)
        fields = _enlarge(self.fields(F.silu(local * (1 + scale) + shift)), 2)
        gain = torch.exp(torch.tanh(tone[:, -1, None, None, None] + 0.3 * fields[:, :3]))
        # The gain acts on departures from the surroundings, so it adds contrast, not light.
        surroundings = _blur(apply_matrix(matrix, thumbnail))
        offset = surroundings * (1 - gain) + 0.1 * fields[:, 3:]
        return matrix, gain, offset


class _Judge(nn.Module):
    """Tells clear pictures from those that need restoring.

    It shares no weights with the corrector, which would otherwise learn to hold back everywhere.
    """

    def __init__(self) -> None:
        super().__init__()
        self.colours = nn.Sequential(
            nn.Conv2d(_MAPS, 32, 1, stride=2), nn.SiLU(), nn.Conv2d(32, 32, 1), nn.SiLU()
        )
        self.verdict = nn.Sequential(
            nn.Linear(32 + _STATISTICS, 64), nn.SiLU(), nn.Dropout(0.1), nn.Linear(64, 1)
        )

    def forward(self, maps: Tensor, statistics: Tensor) -> Tensor:
        return self.verdict(torch.cat([self.colours(maps).mean((2, 3)), statistics], 1))[:, 0]


def apply_matrix(matrix: Tensor, rgb: Tensor) -> Tensor:
    """B x 3 x 4 on B x 3 x H x W."""
    return (matrix[..., :3] @ rgb.flatten(2) + matrix[..., 3:]).reshape(rgb.shape)


def _describe(view: Tensor, quantiles: Tensor, balance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The 32 x 32 thumbnail, its feature maps, and whole-picture statistics."""
    span = (quantiles[..., -1:, None] - quantiles[..., :1, None]).clamp(min=0.12)
    thumbnail = F.avg_pool2d(view, _CELL_PX)
    detail = view - F.interpolate(thumbnail, scale_factor=_CELL_PX)
    texture = F.avg_pool2d(detail.abs(), _CELL_PX)
    log_texture = (torch.log(texture + 0.002) + 4.5) / 1.5
    balanced = apply_matrix(balance, thumbnail)
    maps = torch.cat([4 * thumbnail - 2, 4 * balanced - 2, log_texture, 20 * texture / span - 1], 1)
    mean = thumbnail.mean((2, 3), keepdim=True)
    statistics = [
        4 * quantiles.flatten(1) - 2,
        *_spread_and_correlation(thumbnail - mean),
        # Red that does not follow green in fine detail is noise.
        *_spread_and_correlation(detail),
        4 * balanced.mean((2, 3)) - 2,
        log_texture.mean((2, 3)),
    ]
    return thumbnail, maps, torch.cat(statistics, 1)


def _spread_and_correlation(centred: Tensor) -> tuple[Tensor, Tensor]:
    """Per channel: its log deviation, and its correlation with the channel before it."""
    values = centred.flatten(2)
    covariance = values @ values.transpose(1, 2) / values.shape[2]
    own = torch.eye(3, device=centred.device)
    deviation = ((covariance * own).sum(2) + 1e-5).sqrt()
    shared = (covariance * own.roll(-1, 1)).sum(2) / (deviation * deviation.roll(1, 1))
    return torch.log(deviation) + 2.8, 2 * shared - 1


def _colour_matrix(thumbnail: Tensor, balance: Tensor, tone: Tensor) -> Tensor:
    """Temper the balance, move towards a grey world of equal contrast, then mix the channels."""
    mixing, settings = tone[..., :3], tone[..., 3:].split(1, 2)
    bias, restraint, grey_world, equal_contrast = settings
    identity = torch.eye(3, 4, device=tone.device)
    balance = balance + restraint * (identity - balance)
    raw_mean = thumbnail.flatten(2).mean(2, keepdim=True)
    values = apply_matrix(balance, thumbnail).flatten(2)
    mean = values.mean(2, keepdim=True)
    contrast = torch.log((values - mean).abs().mean(2, keepdim=True) + 0.04)
    scale = torch.exp(equal_contrast * (contrast.mean(1, keepdim=True) - contrast))
    mean = mean + grey_world * (mean.mean(1, keepdim=True) - mean)
    mixing = identity[:, :3] + mixing
    linear = mixing @ (scale * balance[..., :3])
    return torch.cat([linear, mixing @ (mean - 0.5) + 0.5 + 0.3 * bias - linear @ raw_mean], 2)


def _halving(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 4, stride=2, padding=1), nn.SiLU())


def _enlarge(maps: Tensor, factor: int) -> Tensor:
    return F.interpolate(maps, scale_factor=factor, mode="bilinear")


def _blur(maps: Tensor, sigma: float = 2.0) -> Tensor:
    cells = torch.arange(maps.shape[-1], device=maps.device, dtype=maps.dtype)
    weights = torch.softmax(-0.5 * ((cells[:, None] - cells) / sigma) ** 2, 1)
    return weights @ maps @ weights.T
