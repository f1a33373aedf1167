"""The default method: correlate areas of seabed, with either sign."""

from seaglass.core.progress import Progress
from seaglass.matching import guesses
from seaglass.matching.follow import follow, sharpen
from seaglass.matching.growth import Fit
from seaglass.matching.pose import Prior
from seaglass.matching.result import Finding
from seaglass.matching.scene import Scene
from seaglass.matching.verdict import CONVINCES, MIRRORED, confidence, is_mirrored, weigh


def match_dense(a: Scene, b: Scene, prior: Prior | None, progress: Progress) -> Finding | str:
    """Guess poses until one grows into a convincing fit, then spread that over the overlap."""
    seed = _find_seed(a, b, prior, progress)
    if isinstance(seed, str):
        return seed
    fit = sharpen(a, b, follow(a, b, seed, progress))
    inliers = fit.inliers
    sure = max(confidence(seed), confidence(fit))
    return Finding(inliers.points_a, inliers.points_b, fit.warp, fit.tried, sure)


def _find_seed(a: Scene, b: Scene, prior: Prior | None, progress: Progress) -> Fit | str:
    for guess in guesses.with_prior(a, b, prior) if prior else guesses.without_prior(a, b):
        progress("searching", 0, None)
        fit = weigh(a, b, guess)
        if fit is None or fit.evidence < CONVINCES:
            continue
        if prior is None:
            return MIRRORED if fit.warp.mirrors or is_mirrored(a, b, fit) else fit
        if prior.allows(fit.inliers.points_a, fit.inliers.points_b, fit.warp.affine):
            return MIRRORED if prior.max_shift_px is None and is_mirrored(a, b, fit) else fit
    where = "near the given pose" if prior else "at any angle or scale"
    return f"the images show no common ground {where}."
