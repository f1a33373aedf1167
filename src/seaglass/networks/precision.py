"""Runs networks in bfloat16 where that is quicker."""

import torch


def quick_precision(device: torch.device) -> torch.autocast:
    """A processor without bfloat16 instructions emulates them, several times slower."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
