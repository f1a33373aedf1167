"""The default method: correlate areas of seabed, with either sign."""

from seaglass.core.progress import Progress
from seaglass.matching import guesses, verdict
from seaglass.matching.follow import follow, sharpen
from seaglass.matching.growth import Fit
from seaglass.matching.pose import Prior
from seaglass.matching.result import Finding
from seaglass.matching.scene import Scene


def match_dense(a: Scene, b: Scene, prior: Prior | None, progress: Progress) -> Finding | str:
    """Guess poses until one grows into a convincing fit, then spread that over the overlap."""
    fits = _convincing_fits(a, b, prior, progress)
    if not fits:
        where = "near the given pose" if prior else "at any angle or scale"
        return f"the images show no common ground {where}."
    # Likely poses come first, so a later one has to be clearly better.
    most = max(fit.proof for fit in fits)
    seed = next(fit for fit in fits if fit.proof > 0.8 * most)
    placed = prior is not None and prior.max_shift_px is not None
    if (prior is None and seed.warp.mirrors) or (not placed and verdict.is_mirrored(a, b, seed)):
        return verdict.MIRRORED
    if any(verdict.rivals(fit, seed) for fit in fits):
        return verdict.AMBIGUOUS
    fit = sharpen(a, b, follow(a, b, seed, progress, leaps=not placed), progress)
    sure = max(verdict.confidence(seed), verdict.confidence(fit))
    return Finding(fit.inliers.points_a, fit.inliers.points_b, fit.warp, fit.tried, sure)


def _convincing_fits(a: Scene, b: Scene, prior: Prior | None, progress: Progress) -> list[Fit]:
    """A hull also fits itself end for end, so only a decisive fit ends the search."""
    fits: list[Fit] = []
    for guess in guesses.with_prior(a, b, prior) if prior else guesses.without_prior(a, b):
        progress("searching", 0, None)
        if any(verdict.repeats(guess, fit) for fit in fits):
            continue
        fit = verdict.weigh(a, b, guess)
        if fit is None or fit.proof < verdict.CONVINCES:
            continue
        if prior is None or prior.allows(
            fit.inliers.points_a, fit.inliers.points_b, fit.warp.affine
        ):
            fits.append(fit)
            if verdict.is_decisive(fit) or (prior and prior.max_shift_px):
                break
    return fits
