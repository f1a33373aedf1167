"""The methods whose inliers are keypoints."""

from collections.abc import Iterator

import numpy as np

from seaglass.core.progress import Progress
from seaglass.matching.blocks import CELL
from seaglass.matching.growth import Fit
from seaglass.matching.keypoints import TOLERANCE_PX, Paired
from seaglass.matching.pose import Prior
from seaglass.matching.result import Finding
from seaglass.matching.scene import Scene
from seaglass.matching.verdict import (
    AMBIGUOUS,
    CONVINCES,
    MIRRORED,
    confidence,
    is_decisive,
    is_mirrored,
    rivals,
    weigh,
)
from seaglass.matching.warp import fit_warp

_FEWEST_INLIERS = 6


def match_keypoints(
    pairings: Iterator[Paired], a: Scene, b: Scene, prior: Prior | None, progress: Progress
) -> Finding | str:
    """Cross-check and RANSAC. Speckle gives inliers by chance, so the seabed must agree too."""
    progress("searching", 0, None)
    refusal, convincing = "", []
    for paired in pairings:
        progress("searching", 0, None)
        if len(paired.points_a) < _FEWEST_INLIERS:
            continue
        if prior and not prior.allows(paired.points_a, paired.points_b, paired.guess.affine):
            refusal = refusal or "the keypoints agree on a pose that is not near the given one."
            continue
        fit = weigh(a, b, paired.guess)
        if fit is None or fit.proof < CONVINCES:
            refusal = refusal or _unsupported(paired)
            continue
        finding = _finding(paired, fit)
        convincing.append((paired, fit, finding))
        # A hull also fits itself end for end, so only a decisive fit ends the search.
        if finding and is_decisive(fit):
            break
    if not convincing:
        return refusal or "too few keypoints agree on a possible pose."
    most = max(fit.proof for _, fit, _ in convincing)
    near_best = [each for each in convincing if each[1].proof > 0.8 * most]
    paired, fit, finding = max(near_best, key=lambda each: len(each[2].points_a) if each[2] else 0)
    if finding is None:
        return _unsupported(paired)
    if any(rivals(other, fit) for _, other, _ in convincing):
        return AMBIGUOUS
    return MIRRORED if is_mirrored(a, b, fit) else finding


def _finding(paired: Paired, fit: Fit) -> Finding | None:
    """The keypoints' own warp, if it lies where the seabed's does."""
    points_a, points_b, guess = paired.points_a, paired.points_b, paired.guess
    warp, _ = fit_warp(
        points_a,
        points_b,
        np.ones(len(points_a)),
        guess.affine,
        spacing_px=CELL * guess.step,
        tolerance_px=TOLERANCE_PX,
        smooth_nodes=4.0,
    )
    apart = np.linalg.norm(warp(fit.inliers.points_a) - fit.inliers.points_b, axis=1)
    if np.median(apart) > max(TOLERANCE_PX, guess.step):
        return None
    return Finding(points_a, points_b, warp, paired.tried, confidence(fit))


def _unsupported(paired: Paired) -> str:
    return f"{len(paired.points_a)} keypoints agree on a pose, but the seabed around them does not."
