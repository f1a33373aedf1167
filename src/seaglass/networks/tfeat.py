"""TFeat (Balntas et al., BMVC 2016): a 32 x 32 grey patch to 128 numbers."""

from pathlib import Path

import onnx
from torch import Tensor, nn

from seaglass.core.errors import FileError
from seaglass.networks.backbones import read_weights


class TFeat(nn.Module):
    """Parameters have the names that they have in the published weights."""

    def __init__(self) -> None:
        super().__init__()
        # Pooling before tanh gives what the paper's order does, with a quarter of the tanh.
        self.features = nn.Sequential(
            nn.InstanceNorm2d(1),
            nn.Conv2d(1, 32, 7),
            nn.MaxPool2d(2),
            nn.Tanh(),
            nn.Conv2d(32, 64, 6),
            nn.Tanh(),
        )
        self.descr = nn.Sequential(nn.Linear(64 * 8 * 8, 128), nn.Tanh())

    def forward(self, patches: Tensor) -> Tensor:
        """N x 1 x 32 x 32, in any unit, to N x 128 from -1 to 1. Compare by Euclidean distance."""
        return self.descr(self.features(patches).flatten(1))


def with_published(model: Path, path: Path) -> bytes:
    """An ONNX `model` of TFeat, with the authors' weights from their torch file or safetensors."""
    weights = read_weights(path)
    shapes = {name: values.shape for name, values in TFeat().state_dict().items()}
    if {name: values.shape for name, values in weights.items()} != shapes:
        raise FileError(path, "does not hold the weights of TFeat.")
    if not all(values.isfinite().all() for values in weights.values()):
        raise FileError(path, "holds weights that are not numbers.")
    loaded = onnx.load(model)
    stored = {tensor.name: tensor for tensor in loaded.graph.initializer}
    for name, values in weights.items():
        stored[name].CopyFrom(onnx.numpy_helper.from_array(values.detach().numpy(), name))
    return loaded.SerializeToString()
