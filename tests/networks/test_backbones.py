import pytest
import torch
from support.backbones import write_backbone
from support.water import clear_reef, murky_reef

from seaglass.core.errors import FileError
from seaglass.networks.backbones import load_backbone, read_weights
from seaglass.networks.lpips import Lpips


@pytest.mark.parametrize(
    ("name", "file", "layer", "shape"),
    [
        ("vgg16", "a.safetensors", "pool5", (512, 2, 2)),
        ("vgg19", "a.pth", "relu4_4", (512, 8, 8)),
        ("alexnet", "a.pth", "relu5", (256, 3, 3)),
    ],
)
def test_a_file_is_recognised_by_its_layout(tmp_path, name, file, layer, shape):
    backbone = load_backbone(write_backbone(tmp_path / file, name))
    (features,) = backbone(torch.rand(1, 3, 64, 64), [layer])
    assert (backbone.name, features.shape[1:]) == (name, shape)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_checkpoint_cannot_run_code(tmp_path):
    torch.save({"features.0.weight": Trap(tmp_path / "sprung")}, tmp_path / "a.pth")
    with pytest.raises(FileError, match="not a file of plain weights"):
        load_backbone(tmp_path / "a.pth")
    assert not (tmp_path / "sprung").exists()


def test_a_missing_file_is_not_looked_for_on_the_hub():
    with pytest.raises(FileError, match="neither a file nor"):
        load_backbone("weights/vgg16.pth")


@pytest.mark.parametrize(("name", "short"), [("vgg16", "vgg"), ("alexnet", "alex")])
def test_lpips_agrees_with_torchmetrics(tmp_path, monkeypatch, name, short):
    from torchmetrics.functional.image import lpips

    path = write_backbone(tmp_path / "a.safetensors", name)
    assert len(read_weights(path, "features.")) in (26, 10)
    # Its backbone would come from torchvision, so it is lent ours.
    monkeypatch.setattr(
        lpips, "_get_tv_model_features", lambda *_, **__: load_backbone(path).features
    )
    theirs = lpips._LPIPS(net=short)
    pair = [torch.tensor(rgb).permute(2, 0, 1)[None] / 255 for rgb in (murky_reef(), clear_reef())]
    expected = theirs(*pair, normalize=True).item()
    assert Lpips(path)(murky_reef(), clear_reef()) == pytest.approx(expected, rel=1e-3)
