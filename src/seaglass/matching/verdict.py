"""Decides whether a guess is a match. Every method's answer passes through here."""

import numpy as np

from seaglass.matching.blocks import CELL, REACH
from seaglass.matching.growth import Fit, grow
from seaglass.matching.pose import near, scale_of, transform, turn
from seaglass.matching.sampling import first_step, tile_around, views_for
from seaglass.matching.scene import Scene
from seaglass.matching.search import search_poses
from seaglass.matching.votes import Guess, elect
from seaglass.matching.warp import Warp

# Levels of evidence. The best that unrelated images reach is in docs/matching.md.
PROMISES = 1.5  # worth a look at other samplings
CONTINUES = 3.0  # enough beside ground that has matched
STANDS_ALONE = 6.0  # enough for a patch some way from it
CONVINCES = 9.0
BEYOND_DOUBT = 30.0

MIRRORED = (
    "one image fits the other best as a mirror image, which no two views from above do. "
    "If their pings were drawn in opposite orders, flip one."
)
AMBIGUOUS = "the same ground fits in two different poses. Give a rough pose to choose one."


def convinces(fit: Fit) -> bool:
    """Chance gathers evidence too over a large window, but in scattered blocks."""
    backed = float(fit.inliers.evidence @ fit.inliers.backed)
    return fit.evidence >= CONVINCES and backed >= CONTINUES


def is_decisive(fit: Fit) -> bool:
    """Whether so much of the overlap agrees that no other pose is worth seeking."""
    return (
        fit.share > 0.7
        or (fit.evidence >= BEYOND_DOUBT and fit.share > 0.3)
        or fit.evidence >= 2 * BEYOND_DOUBT
    )


def repeats(guess: Guess, fit: Fit) -> bool:
    """Whether a guess says only what a fit already does."""
    apart = np.linalg.norm(
        transform(guess.affine, fit.inliers.points_a) - fit.inliers.points_b, axis=1
    )
    return bool(np.median(apart) < REACH * fit.step * scale_of(fit.warp.affine))


def rivals(fit: Fit, best: Fit) -> bool:
    """Whether a fit, nearly as good as the best, takes the same ground of A somewhere else."""
    points_a, points_b = fit.inliers.points_a, fit.inliers.points_b
    same_ground = near(points_a, best.inliers.points_a, 2 * CELL * best.step)
    apart = np.linalg.norm(best.warp(points_a) - points_b, axis=1) / scale_of(best.warp.affine)
    return bool(
        fit.inliers.evidence @ (same_ground & (apart > CELL * best.step)) > 0.7 * best.evidence
    )


def confidence(fit: Fit) -> float:
    """0.5 for a fit that just convinces, and towards 1 with more evidence."""
    return fit.evidence / (fit.evidence + CONVINCES)


def weigh(a: Scene, b: Scene, guess: Guess) -> Fit | None:
    """The best fit that grows from a guess, at the sampling where the images share most."""
    usual = first_step(a, b, scale_of(guess.affine))
    sure = [guess.step, usual] if guess.step > 1.2 * usual else [guess.step]
    finer = max(min(guess.step, usual) / 1.6, 1.0)
    others = [step for step in (finer, 1.6 * usual) if abs(np.log(step / guess.step)) > 0.15]
    best = None
    for index, step in enumerate(sure + others):
        evidence = best.evidence if best else 0.0
        if evidence >= BEYOND_DOUBT or (index >= len(sure) and evidence < PROMISES):
            break
        warp = best.warp if best and evidence >= PROMISES else Warp.flat(guess.affine)
        view_a, view_b = views_for(a, b, warp.affine, step)
        fit = grow(view_a, view_b, warp, tile_around(view_a, guess.anchor))
        if fit and fit.evidence > evidence:
            best = fit
    return best


def is_mirrored(a: Scene, b: Scene, fit: Fit) -> bool:
    """Whether the same ground fits better as a mirror image.

    A hull, or any strip along the axis of a reflection, matches its own mirror image.
    """
    if fit.evidence >= BEYOND_DOUBT and fit.share > 0.5:
        return False
    step = first_step(a, b, scale_of(fit.warp.affine))
    view_a, view_b = views_for(a, b, fit.warp.affine, step)
    clearer = fit.inliers[fit.inliers.evidence >= np.median(fit.inliers.evidence)]
    probes = clearer.points_a[:: -(-len(clearer) // 6)]
    reach = 32 * view_b.step
    box = clearer.points_b.min(axis=0) - reach, clearer.points_b.max(axis=0) + reach
    poses = [fit.warp.affine[:, :2] @ turn(angle) * (1, -1) for angle in range(0, 360, 9)]
    sightings = search_poses(view_a, view_b, probes, poses, np.tile(box, (len(probes), 1, 1)))
    mirrored = (weigh(a, b, guess) for guess in elect(sightings, view_b, 2))
    return any(rival and rival.evidence > fit.evidence for rival in mirrored)
