import pytest
from support.backbones import write_backbone


@pytest.fixture(scope="package")
def vgg16(tmp_path_factory):
    return write_backbone(tmp_path_factory.mktemp("backbones") / "vgg16.safetensors", "vgg16")
