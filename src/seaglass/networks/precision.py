"""Where a network runs, and in what precision."""

import torch

from seaglass.core.errors import UsageError


def device_named(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise UsageError("this torch finds no CUDA device. Use --device cpu.")
    return torch.device(name)


def quick_precision(device: torch.device) -> torch.autocast:
    """A processor without bfloat16 instructions emulates them, several times slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
