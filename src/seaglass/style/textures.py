"""The built-in styles, and any style at the size at which it is used. RGB, float32, 0 to 1."""

from collections.abc import Callable

import cv2
import numpy as np

from seaglass.core.arrays import Array

_SIDE_PX = 256
LARGEST_PX = 512
SMALLEST_PX = 32  # VGG's deepest style layer is 16 times smaller


def _noise(rng: np.random.Generator, sigma_px: float) -> Array:
    smooth = cv2.GaussianBlur(rng.standard_normal((_SIDE_PX, _SIDE_PX)), (0, 0), sigma_px)
    return (smooth - smooth.mean()) / smooth.std()


def _tinted(brightness: Array, tint: tuple[float, float, float]) -> Array:
    return np.clip(brightness[..., None] * tint, 0, 1).astype(np.float32)


def material() -> Array:
    """Rough, pitted stone under a low lamp."""
    rng = np.random.default_rng(1)
    ridges = sum(-sigma * np.abs(_noise(rng, sigma)) for sigma in (1.5, 3, 6, 12))
    pits = np.maximum(_noise(rng, 1.6) - 1.4, 0)
    down, across = np.gradient(0.6 * ridges - 4 * pits + 0.2 * _noise(rng, 0.6))
    lit = (0.7 + 0.5 * across + 0.5 * down) / np.sqrt(1 + across**2 + down**2)
    brightness = (0.15 + 0.75 * np.maximum(lit, 0)) * (1 + 0.08 * _noise(rng, 10) - 0.4 * pits)
    return _tinted(brightness, (1.0, 0.9, 0.76))


def glass() -> Array:
    """Hammered glass: smooth dimples, each a lens on a soft background, with bright rims."""
    from scipy.spatial import KDTree  # slow to import, and every match command loads this module

    rng = np.random.default_rng(2)
    centres = rng.uniform(0, _SIDE_PX, (260, 2))
    places = np.indices((_SIDE_PX, _SIDE_PX), float).T
    places += 1.5 * np.dstack([_noise(rng, 6), _noise(rng, 6)])
    distances, nearest = KDTree(centres).query(places, 2)
    offsets = places - centres[nearest[..., 0]]
    through = (places - 2.5 * offsets).astype(np.float32)
    seen = cv2.remap(
        _noise(rng, 12),
        through[..., 0],
        through[..., 1],
        cv2.INTER_LINEAR,
        None,
        cv2.BORDER_REFLECT,
    )
    rims = np.exp(-((distances[..., 1] - distances[..., 0]) ** 2) / 3)
    brightness = 0.55 + 0.1 * seen + rims * (0.12 + 0.02 * offsets.sum(axis=2))
    return _tinted(cv2.GaussianBlur(brightness, (0, 0), 0.7), (0.8, 0.97, 1.0))


BUILT_IN: dict[str, Callable[[], Array]] = {"glass": glass, "material": material}


def at_scale(style: Array, scale: float) -> Array:
    """Shrunk to the area of a 512 px square if larger, then scaled, and cut to its middle."""
    height, width = style.shape[:2]
    factor = max(
        scale * min(1, LARGEST_PX / np.sqrt(height * width)), SMALLEST_PX / min(height, width)
    )
    kept = round(1.5 * LARGEST_PX / factor)
    top, left = max(height - kept, 0) // 2, max(width - kept, 0) // 2
    method = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    middle = style[top : top + kept, left : left + kept]
    return cv2.resize(middle, None, fx=factor, fy=factor, interpolation=method).clip(0, 1)
