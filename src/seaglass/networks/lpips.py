"""LPIPS 0.1: Zhang, Isola, Efros, Shechtman and Wang, CVPR 2018."""

from importlib.metadata import distribution
from pathlib import Path

import torch
from torch.nn import functional as F

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.core.files import StrPath
from seaglass.networks.backbones import (
    DEFAULT_VGG,
    imagenet_normalised,
    load_backbone,
    read_weights,
)

_LAYERS = {
    "vgg16": ("vgg", ["relu1_2", "relu2_2", "relu3_3", "relu4_3", "relu5_3"]),
    "alexnet": ("alex", ["relu1", "relu2", "relu3", "relu4", "relu5"]),
}


class Lpips:
    """Perceptual distance between two H x W x 3 uint8 pictures; 0 if they are the same."""

    def __init__(self, backbone: StrPath | None = None) -> None:
        self._network = load_backbone(backbone or DEFAULT_VGG)
        self.backbone = self._network.name
        if self.backbone not in _LAYERS:
            raise FileError(str(backbone), "is VGG19, but LPIPS is defined on VGG16 and AlexNet.")
        short_name, self._layers = _LAYERS[self.backbone]
        # torchmetrics carries the authors' linear weights. Its own LPIPS needs torchvision.
        inside = f"torchmetrics/functional/image/lpips_models/{short_name}.pth"
        linear = read_weights(Path(str(distribution("torchmetrics").locate_file(inside))))
        self._linear = [linear[f"lin{index}.model.1.weight"] for index in range(5)]

    @torch.no_grad()
    def __call__(self, result: Array, reference: Array) -> float:
        both = torch.stack([torch.tensor(rgb) for rgb in (result, reference)]).permute(0, 3, 1, 2)
        layers = self._network(imagenet_normalised(both / 255), self._layers)
        distance = 0.0
        for features, weights in zip(layers, self._linear, strict=True):
            first, second = F.normalize(features, dim=1, eps=1e-10)
            distance += float(((first - second).square() * weights[0]).sum(0).mean())
        return distance
