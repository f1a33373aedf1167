"""A generated reef with known true colours and distances."""

import cv2
import numpy as np

from seaglass.core.arrays import Array

_SAND = (0.80, 0.73, 0.58)
_OPEN_WATER = (0.16, 0.42, 0.66)
_ROCKS = [(0.45, 0.40, 0.34), (0.36, 0.33, 0.30), (0.50, 0.44, 0.30)]
_CORALS = [(0.85, 0.33, 0.22), (0.90, 0.66, 0.22), (0.62, 0.34, 0.66), (0.45, 0.60, 0.28)]
_FISH = [(0.98, 0.80, 0.10), (0.98, 0.45, 0.12)]
_HORIZON = 0.3
_FARTHEST_M = 14.0


def reef_scene(width: int = 960, height: int = 640, seed: int = 0) -> tuple[Array, Array]:
    """Sand, boulders, corals and fish in clear light: (H x W x 3 uint8, H x W metres)."""
    rng = np.random.default_rng(seed)
    rows, columns = np.mgrid[:height, :width].astype(np.float32) / height
    grain, lumps, mottle = (_noise(rng, width, height, cells) for cells in (260, 70, 14))

    def ground_distance_m(row: Array | float) -> Array:
        return np.minimum(0.95 / np.maximum(row - _HORIZON + 0.04, 1e-3), _FARTHEST_M)

    distance = ground_distance_m(rows)
    ripples = np.sin(60 * distance + 9 * (columns - 0.7) * distance + 1.3 * mottle) / distance**2
    sand = (1 + 0.14 * ripples + 0.035 * grain + 0.04 * mottle)[..., None] * _SAND
    far = ((distance - 6) / (_FARTHEST_M - 6)).clip(0, 1)[..., None]
    image = sand * (1 - far) + far * (1.25 - 1.2 * rows[..., None]) * _OPEN_WATER

    def paint(window: tuple[slice, ...], cover: Array, colour: Array, metres: float) -> None:
        image[window] += cover[..., None] * (colour - image[window])
        distance[window] += cover * (metres - distance[window])

    def patch(row: float, column: float, size: float) -> tuple[tuple[slice, ...], Array, Array]:
        ends = (np.array([[row], [column]]) + np.array([-2, 2]) * size) * height
        window = tuple(slice(*pair) for pair in ends.clip(0).astype(int))
        return window, (columns[window] - column) / size, (rows[window] - row) / size

    for row in np.sort(_HORIZON + 0.08 + 0.66 * rng.random(70) ** 1.7):
        metres = float(ground_distance_m(row))
        coral = rng.random() < 0.55
        size = rng.uniform(0.06, 0.16 if coral else 0.26) / metres
        window, x, y = patch(row, rng.uniform(0, width / height), size)
        image[window] *= 1 - 0.75 * np.exp(-(((x - 0.2) ** 2 + 5 * (y - 0.6) ** 2) ** 2))[..., None]
        radius = np.hypot(x, 1.25 * y) + 0.06 * mottle[window] + 0.025 * lumps[window]
        dome = np.sqrt((1 - radius**2).clip(0))
        texture = 0.3 * np.tanh(2 * np.sin(3 * lumps[window])) if coral else 0.12 * lumps[window]
        shade = (0.4 + 0.55 * dome - 0.42 * y - 0.15 * x) * (1 + texture + 0.07 * grain[window])
        colour = shade[..., None] * rng.choice(_CORALS if coral else _ROCKS)
        paint(window, ((1 - radius) * size * height).clip(0, 1), colour, metres)

    for metres in np.sort(rng.uniform(1.4, 4, 12))[::-1]:
        size = 0.085 / metres
        window, x, y = patch(rng.uniform(0.08, 0.55), rng.uniform(0, width / height), size)
        x = x * rng.choice([-1, 1])
        tail = np.minimum(-0.7 * (x + 0.75) - np.abs(y), x + 1.4)
        cover = (np.maximum(1 - np.hypot(x, 1.9 * y), tail) * size * height).clip(0, 1)
        stripe = (np.abs(x - 0.1) < 0.13)[..., None]
        shade = (0.9 - 0.4 * y) * (np.hypot(x - 0.62, y + 0.1) > 0.08)
        paint(window, cover, shade[..., None] * np.where(stripe, 1, rng.choice(_FISH)), metres)
    return np.rint(image.clip(0, 1) * 255).astype(np.uint8), distance


def _noise(rng: np.random.Generator, width: int, height: int, cells: int) -> Array:
    coarse = rng.standard_normal((cells, max(1, cells * width // height)), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
