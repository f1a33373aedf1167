"""Other people's weights: from Hugging Face by name, or from a file that the user gives."""

import os
from pathlib import Path

from seaglass.core.errors import FileError, SeaglassError
from seaglass.core.files import StrPath


def weights_file(source: StrPath, filename: str = "model.safetensors") -> Path:
    """A local file, or `filename` of a hub model such as "timm/vgg16.tv_in1k", fetched once."""
    path, name = Path(source), os.fspath(source)
    if path.is_file():
        return path
    if name.count("/") != 1 or name[0] in "./~" or path.suffix in (".safetensors", ".pth", ".pt"):
        raise FileError(path, "is neither a file nor the name of a Hugging Face model.")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, filename)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, filename))
    except Exception as error:  # the hub client's errors share no narrower base
        raise SeaglassError(
            f"{name}: cannot be downloaded from Hugging Face ({type(error).__name__}). "
            "Give the weights as a local file."
        ) from error
