"""Backbones with generated weights, in torchvision's layout."""

import torch
from safetensors.torch import save_file

_CONVOLUTIONS = {
    "vgg16": [0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28],
    "vgg19": [0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28, 30, 32, 34],
    "alexnet": [0, 3, 6, 8, 10],
}
_WIDTHS = {
    "vgg16": [64] * 2 + [128] * 2 + [256] * 3 + [512] * 6,
    "vgg19": [64] * 2 + [128] * 2 + [256] * 4 + [512] * 8,
    "alexnet": [64, 192, 384, 256, 256],
}


def write_backbone(path, name):
    """A .safetensors file, or a torch pickle under any other suffix."""
    generator, weights, inputs = torch.Generator().manual_seed(0), {}, 3
    for index, width in zip(_CONVOLUTIONS[name], _WIDTHS[name], strict=True):
        side = {0: 11, 3: 5}.get(index, 3) if name == "alexnet" else 3
        kernel = torch.randn(width, inputs, side, side, generator=generator)
        weights[f"features.{index}.weight"] = kernel * (2 / kernel[0].numel()) ** 0.5
        weights[f"features.{index}.bias"] = torch.zeros(width)
        inputs = width
    weights["classifier.0.bias"] = torch.zeros(4)
    (save_file if path.suffix == ".safetensors" else torch.save)(weights, path)
    return path
