"""Muon (Jordan et al., 2024) for convolutions. torch's own takes only matrices, in bfloat16."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from seaglass.networks.normalisation import inverse_root

_MOMENTUM = 0.9
_ROOT_STEPS = 12
# Gives an update the size that Adam's would have, so that one learning rate serves both.
_UPDATE_RMS = 0.2


class Muon(torch.optim.Optimizer):
    """Steps along the whitened momentum, so that weak directions learn as fast as strong ones."""

    def __init__(self, kernels: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(kernels, {"lr": 0.0, "weight_decay": weight_decay})

    @staticmethod
    def suits(parameter: Tensor) -> bool:
        """Hidden convolutions. The first and last layers, and biases, are better left to Adam."""
        return parameter.ndim == 4 and min(parameter.shape[:2]) >= 16

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            momentum.lerp_(kernel.grad, 1 - _MOMENTUM)
            ahead = kernel.grad.lerp(momentum, _MOMENTUM).flatten(1)
            ahead = ahead / (ahead.norm() + 1e-12)
            gram = ahead @ ahead.T + 1e-7 * torch.eye(len(ahead), device=ahead.device)
            direction = inverse_root(gram[None], _ROOT_STEPS)[0] @ ahead
            size = group["lr"] * _UPDATE_RMS * ahead.shape[1] ** 0.5
            kernel.mul_(1 - group["lr"] * group["weight_decay"])
            kernel.sub_(direction.view(kernel.shape), alpha=size)
