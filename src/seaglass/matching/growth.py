"""Grows a guess into a warp over one window of A, and weighs the evidence for it."""

from dataclasses import dataclass

from seaglass.core.arrays import Array
from seaglass.matching.blocks import CELL, Blocks, Window, measure
from seaglass.matching.pose import scale_of
from seaglass.matching.scene import View
from seaglass.matching.warp import Warp, fit_warp

_FEWEST_BLOCKS = 4
_MOST_ROUNDS = 25
_HOPELESS = 0.9  # the evidence from a first look below which a guess is dropped
COVERED = 0.75  # the share of inliers at which a window is done


@dataclass(frozen=True, eq=False)
class Fit:
    warp: Warp
    inliers: Blocks
    tried: int  # blocks that both images show
    step: float  # pixels of A in a sample

    @property
    def evidence(self) -> float:
        return float(self.inliers.evidence.sum())

    @property
    def proof(self) -> float:
        return self.inliers.proof

    @property
    def share(self) -> float:
        return len(self.inliers) / self.tried


def strongest(*fits: Fit | None) -> Fit | None:
    return max(filter(None, fits), key=lambda fit: fit.proof + 0.2 * fit.evidence, default=None)


def bend(blocks: Blocks, guess: Array, step: float) -> Fit | None:
    """A supple warp through the backed blocks, however far from affine. For a sure match only."""
    return _fit(blocks, guess, step, supple=True)


def _fit(blocks: Blocks, guess: Array, step: float, *, supple: bool) -> Fit | None:
    """A warp through the clear blocks, or None if too few agree on a possible one."""
    clear = blocks[(blocks.evidence > 0) & (blocks.backed | (not supple))]
    if len(clear) < _FEWEST_BLOCKS:
        return None
    tolerance_px = step * scale_of(guess)
    warp, distances = fit_warp(
        clear.points_a,
        clear.points_b,
        clear.evidence + 0.3 * clear.evidence.mean(),
        guess,
        spacing_px=CELL * step,
        tolerance_px=tolerance_px,
        smooth_nodes=1.2 if supple else 2.0,
        supple=supple,
    )
    inliers = clear[distances < 1.25 * tolerance_px]
    return Fit(warp, inliers, len(blocks), step) if len(inliers) >= _FEWEST_BLOCKS else None


def grow(a: View, b: View, warp: Warp, window: Window) -> Fit | None:
    """Measure and refit for as long as that brings in more of the window."""
    best = None
    for _ in range(_MOST_ROUNDS):
        fit = _fit(measure(a, b, warp, window), warp.affine, float(a.step.mean()), supple=False)
        if fit is None or fit.evidence < _HOPELESS:
            break
        if best is not None and fit.evidence < 1.08 * best.evidence + 0.3:
            return strongest(best, fit)
        best, warp = fit, fit.warp
    return best


def creep(a: View, b: View, warp: Warp, window: Window) -> Fit | None:
    """Measure and bend, so that the matched ground widens by a block or two each round."""
    best, stalled = None, 0
    for _ in range(_MOST_ROUNDS):
        fit = bend(measure(a, b, warp, window), warp.affine, float(a.step.mean()))
        if fit is None:
            break
        stalled = stalled + 1 if best and fit.evidence < 1.03 * best.evidence else 0
        best, warp = strongest(best, fit), fit.warp
        if stalled == 2 or fit.share > COVERED:
            break
    return best
