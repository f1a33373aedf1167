"""Gatys's content and style losses, on the layers that he chose."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from seaglass.networks.backbones import Backbone, imagenet_normalised
from seaglass.networks.precision import quick_precision

STYLE_LAYERS = "relu1_1", "relu2_1", "relu3_1", "relu4_1", "relu5_1"
FINE_LAYERS = STYLE_LAYERS[:2]
CONTENT_LAYER = "relu4_2"


def features(backbone: Backbone, image: Tensor, layers: Sequence[str]) -> list[Tensor]:
    """Each layer's h x w x channels, of an H x W x 1 or 3 image from 0 to 1."""
    batch = imagenet_normalised(image.permute(2, 0, 1)[None])
    with quick_precision(image.device):
        maps = backbone(batch.contiguous(memory_format=torch.channels_last), layers)
    return [each[0].permute(1, 2, 0) for each in maps]


def gram(layer: Tensor, guide: Tensor | None = None) -> Tensor:
    """Mean products of a layer's channels, over all of it or where `guide` (H x W) is 1."""
    rows = layer.flatten(0, 1)
    if guide is None:
        return _Products.apply(rows) / len(rows)
    weights = functional.adaptive_avg_pool2d(guide[None], (layer.shape[0], layer.shape[1]))
    return _Products.apply(rows * weights.view(-1, 1).sqrt().to(rows.dtype)) / weights.sum()


def style_loss(grams: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor:
    """Each layer is weighted by its target's size, so that all count whatever the backbone."""
    return torch.stack([relative_error(*pair) for pair in zip(grams, targets, strict=True)]).mean()


def relative_error(values: Tensor, target: Tensor) -> Tensor:
    return (values.float() - target.float()).square().sum() / (
        target.float().square().sum() + 1e-12
    )


class _Products(torch.autograd.Function):
    """The transpose of a matrix times itself. Symmetry halves the work of the gradient."""

    @staticmethod
    def forward(context: Any, rows: Tensor) -> Tensor:
        context.save_for_backward(rows)
        # Summing parts in float32 keeps more digits than bfloat16 has.
        return torch.stack([(part.T @ part).float() for part in rows.split(4096)]).sum(dim=0)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        (rows,) = context.saved_tensors
        return rows @ (gradient + gradient.T).to(rows.dtype)
