"""The methods whose inliers are keypoints."""

from collections.abc import Iterator

import numpy as np

from seaglass.core.progress import Progress
from seaglass.matching.blocks import CELL
from seaglass.matching.keypoints import TOLERANCE_PX, Paired
from seaglass.matching.pose import Prior
from seaglass.matching.result import Finding
from seaglass.matching.scene import Scene
from seaglass.matching.verdict import CONVINCES, MIRRORED, confidence, is_mirrored, weigh
from seaglass.matching.warp import fit_warp

_FEWEST_INLIERS = 6


def match_keypoints(
    pairings: Iterator[Paired], a: Scene, b: Scene, prior: Prior | None, progress: Progress
) -> Finding | str:
    """Cross-check and RANSAC. Speckle gives inliers by chance, so the seabed must agree too."""
    progress("searching", 0, None)
    refusal = ""
    for paired in pairings:
        progress("searching", 0, None)
        if len(paired.points_a) >= _FEWEST_INLIERS:
            outcome = _checked(paired, a, b, prior)
            if isinstance(outcome, Finding) or outcome == MIRRORED:
                return outcome
            refusal = refusal or outcome
    return refusal or "too few keypoints agree on a possible pose."


def _checked(paired: Paired, a: Scene, b: Scene, prior: Prior | None) -> Finding | str:
    points_a, points_b, guess = paired.points_a, paired.points_b, paired.guess
    if prior and not prior.allows(points_a, points_b, guess.affine):
        return "the keypoints agree on a pose that is not near the given one."
    warp, _ = fit_warp(
        points_a,
        points_b,
        np.ones(len(points_a)),
        guess.affine,
        spacing_px=CELL * guess.step,
        tolerance_px=TOLERANCE_PX,
        smooth_nodes=4.0,
    )
    fit = weigh(a, b, guess)
    if fit and fit.proof >= CONVINCES:
        apart = np.linalg.norm(warp(fit.inliers.points_a) - fit.inliers.points_b, axis=1)
        if np.median(apart) <= max(TOLERANCE_PX, guess.step):
            if is_mirrored(a, b, fit):
                return MIRRORED
            return Finding(points_a, points_b, warp, paired.tried, confidence(fit))
    return f"{len(points_a)} keypoints agree on a pose, but the seabed around them does not."
