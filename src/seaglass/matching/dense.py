"""The default method: correlate areas of seabed, with either sign."""

from collections.abc import Iterable
from functools import cache

from seaglass.core.progress import Progress
from seaglass.matching import guesses, verdict
from seaglass.matching.decks import decks_differ, match_decks
from seaglass.matching.follow import follow, sharpen
from seaglass.matching.growth import Fit
from seaglass.matching.hulls import Hull, lone_hulls
from seaglass.matching.pose import Prior
from seaglass.matching.result import Finding
from seaglass.matching.scene import Scene
from seaglass.matching.tfeat_search import turned_pairings
from seaglass.matching.votes import Guess


def match_dense(a: Scene, b: Scene, prior: Prior | None, progress: Progress) -> Finding | str:
    """Guess poses until one grows into a convincing fit, then spread that over the overlap."""
    usual = guesses.with_prior(a, b, prior) if prior else guesses.without_prior(a, b)
    fits = _convincing_fits(a, b, usual, prior, progress)
    hulls = cache(lambda: lone_hulls(a, b))
    if not fits and prior is None and hulls():
        # The learned descriptor is slower, but finds some wrecks seen from another heading.
        fits = _convincing_fits(a, b, (x.guess for x in turned_pairings(a, b)), prior, progress)
    if not fits:
        return _by_lone_wreck(hulls(), prior)
    # Likely poses come first, so a later one has to be clearly better.
    most = max(fit.proof for fit in fits)
    seed = next(fit for fit in fits if fit.proof > 0.8 * most)
    placed = prior is not None and prior.max_shift_px is not None
    if (prior is None and seed.warp.mirrors) or (not placed and verdict.is_mirrored(a, b, seed)):
        return verdict.MIRRORED
    if any(verdict.rivals(fit, seed) for fit in fits):
        return verdict.AMBIGUOUS
    doubted = seed.proof < verdict.BEYOND_DOUBT and hulls()
    if doubted and decks_differ(*doubted, seed.warp.affine, seed.proof):
        return "the images show wrecks of like outline, but their decks differ."
    fit = sharpen(a, b, follow(a, b, seed, progress, leaps=not placed), progress)
    sure = max(verdict.confidence(seed), verdict.confidence(fit))
    return Finding(fit.inliers.points_a, fit.inliers.points_b, fit.warp, fit.tried, sure)


def _by_lone_wreck(hulls: tuple[Hull, Hull] | None, prior: Prior | None) -> Finding | str:
    """The last resort, where no seabed matches."""
    if prior is None:
        hint = " If both show one wreck, from different sides, give a rough pose." if hulls else ""
        return f"the images show no common ground at any angle or scale.{hint}"
    found = hulls and match_decks(*hulls, prior)
    return found or "the images show no common ground near the given pose."


def _convincing_fits(
    a: Scene, b: Scene, guessed: Iterable[Guess], prior: Prior | None, progress: Progress
) -> list[Fit]:
    """A hull also fits itself end for end, so only a decisive fit ends the search."""
    fits: list[Fit] = []
    for guess in guessed:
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
