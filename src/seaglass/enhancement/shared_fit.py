"""Fits one correction to a sample of a set.

A frame of bare sand, restored alone, is stretched until it looks like a reef. So the method is
shown collages, which hold the range of the whole set, and one matrix is fitted to its answers.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.enhancement.correction import fit_matrix

SAMPLE_PX = 256
_COLLAGES = 16
_MOST_ACROSS = 3
_COLOURS = 256
# In robust deviations, and at least so many levels of 255: a photo of the deck, or a failed flash.
_ODD_DEVIATIONS, _ODD_LEVELS = 3.5, 45.0


def typical(samples: Sequence[Array]) -> list[int]:
    """The indices of the samples (H x W x 3 uint8) whose colour is not far from the set's."""
    red, green, blue = np.array([cv2.mean(sample)[:3] for sample in samples]).T
    traits = np.column_stack([green, red - green, blue - green])
    apart = np.abs(traits - np.median(traits, axis=0))
    allowed = np.maximum(_ODD_DEVIATIONS * 1.48 * np.median(apart, axis=0), _ODD_LEVELS)
    oddness = (apart / allowed).max(axis=1)
    return np.flatnonzero(oddness <= max(1, np.median(oddness))).tolist()


def fit_set_matrix(samples: Sequence[Array], restore: Callable[[Array], Array]) -> Array:
    """The 3 x 4 matrix that does to the samples, taken together, what `restore` would."""
    collages = _collages(samples)
    before = np.stack([collage[::2, ::2] for collage in collages]) / np.float32(255)
    after = np.stack([restore(collage)[::2, ::2] for collage in collages]) / np.float32(255)
    return fit_matrix(before, after)


def typical_colours(samples: Sequence[Array]) -> Array:
    pixels = np.stack([sample[::8, ::8] for sample in samples]).reshape(-1, 3)
    return np.random.default_rng(0).choice(pixels, _COLOURS)


def _collages(samples: Sequence[Array]) -> list[Array]:
    if len(samples) == 1:
        return list(samples)
    across = 2 if len(samples) <= 4 else _MOST_ACROSS
    side = (-(-SAMPLE_PX // across),) * 2
    tiles = np.stack([cv2.resize(s, side, interpolation=cv2.INTER_AREA) for s in samples])
    rng = np.random.default_rng(0)
    # Dealt like cards, so that every sample counts equally.
    count = _COLLAGES * across**2
    dealt = np.concatenate([rng.permutation(len(tiles)) for _ in range(-(-count // len(tiles)))])
    grids = tiles[dealt[:count]].reshape(_COLLAGES, across, across, *side, 3)
    return list(grids.swapaxes(2, 3).reshape(_COLLAGES, across * side[0], across * side[1], 3))
