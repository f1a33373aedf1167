"""Generated TFeat weights, laid out as the published ones are."""

import torch
from safetensors.torch import save_file

_SHAPES = {"features.1": (32, 1, 7, 7), "features.4": (64, 32, 6, 6), "descr.0": (128, 4096)}


def write_tfeat(path):
    """A .safetensors file, or a torch pickle under any other suffix."""
    generator, weights = torch.Generator().manual_seed(0), {}
    for name, shape in _SHAPES.items():
        kernel = torch.randn(shape, generator=generator)
        weights[f"{name}.weight"] = kernel / kernel[0].numel() ** 0.5
        weights[f"{name}.bias"] = 0.1 * torch.randn(shape[0], generator=generator)
    (save_file if path.suffix == ".safetensors" else torch.save)(weights, path)
    return path
