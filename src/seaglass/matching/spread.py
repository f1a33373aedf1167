"""Spreads a match over the rest of its window, where sway or relief bends it far from affine."""

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.blocks import CELL, Blocks, Window, join
from seaglass.matching.growth import COVERED, Fit, bend, creep, grow
from seaglass.matching.pose import scale_of, shear
from seaglass.matching.sampling import TILE
from seaglass.matching.scene import View
from seaglass.matching.search import search_near
from seaglass.matching.verdict import CONVINCES
from seaglass.matching.votes import elect
from seaglass.matching.warp import Warp

_LEAP_BELOW = 0.5  # share of the blocks that are inliers
_MOST_LEAPS = 6


def spread(a: View, b: View, fit: Fit, window: Window, *, leaps: bool) -> Fit:
    """Creep outwards and, with `leaps`, start again beyond shadows and sharp turns."""
    if fit.share < COVERED:
        fit = creep(a, b, fit.warp, window) or fit
    for _ in range(_MOST_LEAPS * leaps):
        islands = _islands(a, b, fit, window) if fit.share < _LEAP_BELOW else []
        joined = islands and bend(join([fit.inliers, *islands]), fit.warp.affine, fit.step)
        wider = joined and creep(a, b, joined.warp, window)
        if not wider or wider.evidence < fit.evidence:
            break
        fit = wider
    return fit


def _islands(a: View, b: View, fit: Fit, window: Window) -> list[Blocks]:
    """Patches that match on their own, away from the ground that has matched."""
    free = _away_from(a, fit.inliers)
    affine = fit.warp.affine
    poses = [affine[:, :2] @ shear(sway) for sway in (0, -0.25, 0.25, -0.5, 0.5)]
    sightings = search_near(a, b, window, affine, poses, TILE / 3 * fit.step, where=free)
    islands = []
    for guess in elect(sightings, b, 3):
        grown = grow(a, b, Warp.flat(guess.affine), window)
        if grown is None:
            continue
        new = grown.inliers[free[_indices(a, grown.inliers)] & grown.inliers.backed]
        if new.evidence.sum() >= CONVINCES and _within_reach(new, fit):
            islands.append(new)
            free &= _away_from(a, new)
    return islands


def _within_reach(island: Blocks, fit: Fit) -> bool:
    """Ground cannot be displaced by more than its distance from the matched ground."""
    centre = np.median(island.points_a, axis=0)
    gap_px = np.linalg.norm(fit.inliers.points_a - centre, axis=1).min()
    moved_px = np.median(np.linalg.norm(island.points_b - fit.warp(island.points_a), axis=1))
    return bool(moved_px < gap_px * scale_of(fit.warp.affine))


def _away_from(view: View, blocks: Blocks) -> Array:
    matched = np.zeros(view.usable.shape, np.uint8)
    matched[_indices(view, blocks)] = 1
    return cv2.dilate(matched, np.ones((3 * CELL + 1,) * 2, np.uint8)) == 0


def _indices(view: View, blocks: Blocks) -> tuple[Array, Array]:
    x, y = view.to_samples(blocks.points_a).astype(int).T
    return y, x
