"""The convolutions of VGG16, VGG19 and AlexNet, with ImageNet weights in torchvision's layout."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn

from seaglass.core.errors import FileError
from seaglass.core.files import StrPath
from seaglass.models.published import weights_file

DEFAULT_VGG = "timm/vgg16.tv_in1k"
_VGG_DEPTHS = {"vgg16": (2, 2, 3, 3, 3), "vgg19": (2, 2, 4, 4, 4)}
_VGG_WIDTHS = (64, 128, 256, 512, 512)


class Backbone(nn.Module):
    """Frozen features. Layers have their papers' names: "conv1_1", "relu1_1", "pool1", ..."""

    def __init__(self, name: str) -> None:
        super().__init__()
        layers = _alexnet() if name == "alexnet" else _vgg(_VGG_DEPTHS[name])
        self.name, self.layer_names = name, list(layers)
        self.features = nn.Sequential(*layers.values())

    def forward(self, images: Tensor, layers: Sequence[str]) -> list[Tensor]:
        """The named layers' outputs. Nothing past the deepest of them is computed."""
        wanted = [self.layer_names.index(name) for name in layers]
        found = {}
        for index, layer in enumerate(list(self.features)[: max(wanted) + 1]):
            images = layer(images)
            if index in wanted:
                found[index] = images
        return [found[index] for index in wanted]


def imagenet_normalised(rgb: Tensor) -> Tensor:
    """B x 3 x H x W from 0 to 1, as the backbones saw it in training."""
    mean, deviation = rgb.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[
        ..., None, None
    ]
    return (rgb - mean) / deviation


def load_backbone(source: StrPath = DEFAULT_VGG) -> Backbone:
    """Whichever of the three networks a hub name or a file holds."""
    path = weights_file(source)
    weights = read_weights(path, "features.")
    shapes = {key: value.shape for key, value in weights.items()}
    for name in (*_VGG_DEPTHS, "alexnet"):
        with torch.device("meta"):
            backbone = Backbone(name)
        if shapes == {key: value.shape for key, value in backbone.state_dict().items()}:
            backbone.load_state_dict(weights, assign=True)
            return backbone.eval().requires_grad_(False)
    raise FileError(path, "does not hold the weights of VGG16, VGG19 or AlexNet.")


def read_weights(path: Path, prefix: str = "") -> dict[str, Tensor]:
    """The tensors whose names start with `prefix`, as float32. No code in the file is run."""
    try:
        if path.suffix.lower() == ".safetensors":
            with safe_open(path, "pt") as file:
                names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
                return {name: file.get_tensor(name).float() for name in names}
        stored = torch.load(path, map_location="cpu", weights_only=True)
        return {name: value.float() for name, value in stored.items() if name.startswith(prefix)}
    except Exception as error:  # both loaders report damage in many ways
        raise FileError(path, "is not a file of plain weights, or is damaged.") from error


def _vgg(depths: Sequence[int]) -> dict[str, nn.Module]:
    layers: dict[str, nn.Module] = {}
    inputs = 3
    for stage, (depth, width) in enumerate(zip(depths, _VGG_WIDTHS, strict=True), 1):
        for index in range(1, depth + 1):
            layers[f"conv{stage}_{index}"] = nn.Conv2d(inputs, width, 3, padding=1)
            layers[f"relu{stage}_{index}"] = nn.ReLU()
            inputs = width
        layers[f"pool{stage}"] = nn.MaxPool2d(2)
    return layers


def _alexnet() -> dict[str, nn.Module]:
    shapes = [(3, 64, 11, 4, 2), (64, 192, 5, 1, 2), (192, 384, 3, 1, 1)]
    shapes += [(384, 256, 3, 1, 1), (256, 256, 3, 1, 1)]
    layers: dict[str, nn.Module] = {}
    for stage, shape in enumerate(shapes, 1):
        layers[f"conv{stage}"], layers[f"relu{stage}"] = nn.Conv2d(*shape), nn.ReLU()
        if stage in (1, 2, 5):
            layers[f"pool{stage}"] = nn.MaxPool2d(3, 2)
    return layers
