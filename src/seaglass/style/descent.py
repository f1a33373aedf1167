"""Changes one tile by gradient descent, until its style loss has fallen as far as was asked."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from seaglass.core.arrays import Array

# An image, on the CPU, to its style loss and its content loss.
Losses = Callable[[Tensor], tuple[Tensor, Tensor]]

_CONTENT_WEIGHT = 0.05  # against the style loss as a share of its first value
_STEP = 0.07  # root mean square, in standard deviations of the tile
_MOMENTUM = 0.6
_ANCHOR_PX = 4.0


@dataclass(frozen=True, eq=False)
class Descent:
    image: Array
    loss_before: float
    loss_after: float


def descend(
    start: Array,
    free: Array,
    spread: Array,
    losses: Losses,
    strength: float,
    most_steps: int,
    on_share: Callable[[float], None] = lambda share: None,
) -> Descent:
    """`start` is float32, H x W x C from 0 to 1, and changes only where `free` (H x W) is true.

    `spread` (C x C) steers the changes of colour, which would otherwise be specks of every hue.
    `on_share` hears how much of the work is done, from 0 to 1.
    """
    image = best = np.ascontiguousarray(start)
    anchored, velocity = _anchor(image), np.zeros_like(image)
    size = _STEP * max(float(image[free].std()), 0.03)
    for step in range(most_steps + 1):
        pixels = torch.tensor(image, requires_grad=True)
        style, content = losses(pixels)
        loss = style.item()
        if step == 0:
            before = lowest = loss
            goal = (1 - strength) * before
        elif loss < lowest:
            # The last step is cut short, so that a gentle strength stays gentle.
            best = best + (image - best) * min((lowest - goal) / (lowest - loss), 1)
            lowest = loss
        else:
            size *= 0.6
        if not lowest > goal or step == most_steps:
            break
        on_share(max((before - lowest) / (before - goal), step / most_steps))
        [gradient] = torch.autograd.grad(style / before + _CONTENT_WEIGHT * content, pixels)
        direction = _balanced(gradient.numpy() @ spread) * free[..., None]
        velocity = _MOMENTUM * velocity + _unit(direction, free)
        image = np.where(
            free[..., None], anchored(image - size * _unit(velocity, free)).clip(0, 1), start
        )
    del style, content  # and with them their graph
    with torch.no_grad():
        return Descent(best, before, losses(torch.tensor(best))[0].item())


def _blur(values: Array, sigma_px: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma_px).reshape(values.shape)


def _unit(values: Array, free: Array) -> Array:
    return values / (float(np.sqrt(np.square(values[free]).mean())) + 1e-20)


def _balanced(gradient: Array) -> Array:
    """VGG's gradient is nearly all fine grain, and strongest in the dark.

    Evened out over place and scale, it does in a few steps what takes L-BFGS dozens.
    """
    power = _blur(np.square(gradient).mean(axis=2, keepdims=True), 3)
    even = gradient / np.sqrt(power + (1e-6 * power.mean() + 1e-36))
    return even + 2 * _blur(even, 1) + 4 * _blur(even, 3) + 8 * _blur(even, 8)


def _anchor(start: Array) -> Callable[[Array], Array]:
    """Undoes any local shift of a changed image against `start` (Lucas and Kanade)."""
    smooth = _blur(start, 1)
    down, across = np.gradient(smooth, axis=(0, 1))

    def covariance(first: Array, second: Array) -> Array:
        product = _blur(first * second, _ANCHOR_PX)
        product -= _blur(first, _ANCHOR_PX) * _blur(second, _ANCHOR_PX)
        return product.mean(axis=2, keepdims=True)

    # A change of local brightness or contrast is no shift, so both are fitted too.
    variance = np.maximum(covariance(smooth, smooth), 0) + 1e-6
    gain_x, gain_y = (covariance(slope, smooth) / variance for slope in (across, down))
    xx = covariance(across, across) - gain_x * gain_x * variance
    xy = covariance(across, down) - gain_x * gain_y * variance
    yy = covariance(down, down) - gain_y * gain_y * variance
    damping = 0.03 * np.abs(xx + yy) + 1e-6
    xx, yy = xx + damping, yy + damping
    determinant = np.maximum(xx * yy - xy * xy, damping * damping)

    def anchored(image: Array) -> Array:
        change = _blur(image - start, 1)
        contrast = covariance(smooth, change)
        x = covariance(across, change) - gain_x * contrast
        y = covariance(down, change) - gain_y * contrast
        return image - (across * (yy * x - xy * y) + down * (xx * y - xy * x)) / determinant

    return anchored
