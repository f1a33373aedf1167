"""Changes one tile by L-BFGS, until its style loss has fallen as far as was asked."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import torch
from torch import Tensor

# An image to its style loss and its content loss.
Losses = Callable[[Tensor], tuple[Tensor, Tensor]]

_CONTENT_WEIGHT = 0.5  # against the style loss as a share of its first value
_FIRST_STEP = 0.004  # root mean square, where white is 1


@dataclass(frozen=True, eq=False)
class Descent:
    image: Tensor
    loss_before: float
    loss_after: float


class _Arrived(Exception):
    """torch's L-BFGS has no other way to stop in the middle of a line search."""


def descend(
    start: Tensor,
    free: Tensor,
    losses: Losses,
    strength: float,
    most_steps: int,
    on_share: Callable[[float], None],
) -> Descent:
    """`start` is H x W x C from 0 to 1, and changes only where `free` (H x W) is 1.

    `on_share` hears how much of the work is done, from 0 to 1.
    """
    change = torch.zeros_like(start, requires_grad=True)
    # L-BFGS first moves by a sum of 1 at most, which bfloat16 would round away.
    unit = _FIRST_STEP * float(free.sum()) * start.shape[2] / 1.5
    best, before, lowest, steps = start, 0.0, 0.0, 0

    def evaluate() -> Tensor:
        nonlocal best, before, lowest, steps
        image = (start + unit * change * free[..., None]).clamp(0, 1)
        style, content = losses(image)
        loss = style.item()
        if not steps:
            before = lowest = loss
        goal = (1 - strength) * before
        if loss < lowest:
            # The last step is cut short, so that a gentle strength stays gentle.
            best = best.lerp(image.detach(), min((lowest - goal) / (lowest - loss), 1))
            lowest = max(loss, goal)
        steps += 1
        if lowest <= goal or steps > most_steps:
            raise _Arrived
        on_share(max((before - lowest) / (before - goal), steps / (most_steps + 1)))
        total = style / before + _CONTENT_WEIGHT * content
        (change.grad,) = torch.autograd.grad(total, change)
        return total.detach()

    optimiser = torch.optim.LBFGS(
        [change], max_iter=most_steps + 1, history_size=10, line_search_fn="strong_wolfe"
    )
    with suppress(_Arrived):
        optimiser.step(evaluate)
    with torch.no_grad():
        return Descent(best, before, losses(best)[0].item())
