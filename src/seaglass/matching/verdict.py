"""Decides whether a guess is a match. Every method's answer passes through here."""

import numpy as np

from seaglass.matching.blocks import CELL, REACH, Window
from seaglass.matching.growth import Fit, creep, grow, strongest
from seaglass.matching.patterns import USUAL_CHANCE, is_periodic, luck
from seaglass.matching.pose import near, scale_of, transform, turn
from seaglass.matching.sampling import affordable_step, first_step, tile_around, views_for
from seaglass.matching.scene import Scene, View
from seaglass.matching.search import search_poses
from seaglass.matching.votes import Guess, elect
from seaglass.matching.warp import Warp

PROMISES = 1.5  # the evidence that is worth a look at other samplings
# Levels of proof. Unrelated images reach about 3.
CONTINUES = 2.0  # enough beside ground that has matched
CONVINCES = 6.0
BEYOND_DOUBT = 30.0

MIRRORED = (
    "one image fits the other best as a mirror image, which no two views from above do. "
    "If their pings were drawn in opposite orders, flip one."
)
AMBIGUOUS = "the same ground fits in two different poses. Give a rough pose to choose one."


def is_decisive(fit: Fit) -> bool:
    """Whether so much of the overlap agrees that no other pose is worth seeking."""
    return (
        fit.share > 0.7
        or (fit.proof >= BEYOND_DOUBT and fit.share > 0.3)
        or fit.proof >= 2 * BEYOND_DOUBT
    )


def _is_doubtful(fit: Fit) -> bool:
    return fit.proof < BEYOND_DOUBT or fit.share <= 0.5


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
        fit.inliers.evidence @ (same_ground & (apart > CELL * best.step)) > 0.7 * best.proof
    )


def confidence(fit: Fit) -> float:
    """0.5 for a fit that just convinces, and towards 1 with more proof."""
    return fit.proof / (fit.proof + CONVINCES)


def weigh(a: Scene, b: Scene, guess: Guess) -> Fit | None:
    """The best fit that grows from a guess, at the sampling where the images share most."""
    scale = scale_of(guess.affine)
    usual = first_step(a, b, scale)
    finer = max(min(guess.step, usual) / 1.6, min(affordable_step(a, b, scale), usual))
    steps = [guess.step]
    for step in usual, finer, 1.6 * usual:
        steps += [step] if np.abs(np.log(np.divide(steps, step))).min() > 0.15 else []
    best = None
    for step in steps:
        warp = best.warp if best else Warp.flat(guess.affine)
        view_a, view_b = views_for(a, b, warp.affine, step)
        window = tile_around(view_a, guess.anchor)
        fit = grow(view_a, view_b, warp, window)
        if fit and CONTINUES / 2 < fit.proof < CONVINCES:
            fit = strongest(fit, creep(view_a, view_b, fit.warp, window))
        if fit and fit.proof >= CONVINCES and _is_spurious(view_a, view_b, fit, window):
            continue
        best = strongest(best, fit)
        if best is None or not _is_promising(best) or best.proof >= BEYOND_DOUBT:
            break
    return best


def _is_promising(fit: Fit) -> bool:
    """Evidence that nothing backs must also exceed what so many blocks gather by chance."""
    chance = 0 if fit.proof > CONTINUES / 2 else USUAL_CHANCE * fit.tried
    return fit.evidence >= PROMISES + chance


def _is_spurious(a: View, b: View, fit: Fit, window: Window) -> bool:
    """Whether a pattern of the sonar or the screen, and not the seabed, could give this proof."""
    if is_periodic(a, b, fit, window):
        return True
    return _is_doubtful(fit) and fit.proof < CONVINCES * luck(a, b, fit, window)


def is_mirrored(a: Scene, b: Scene, fit: Fit) -> bool:
    """Whether the same ground fits better as a mirror image.

    A hull, or any strip along the axis of a reflection, matches its own mirror image.
    """
    if not _is_doubtful(fit):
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
    return any(rival and rival.proof > fit.proof for rival in mirrored)
