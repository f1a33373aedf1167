"""The default method: correlate areas of seabed, with either sign."""

from seaglass.core.progress import Progress
from seaglass.matching import guesses
from seaglass.matching.follow import follow, sharpen, tile_around
from seaglass.matching.growth import Fit, grow, views_for
from seaglass.matching.pose import Prior, scale_of
from seaglass.matching.result import Finding
from seaglass.matching.scene import Scene
from seaglass.matching.verdict import confidence, convinces
from seaglass.matching.votes import Guess
from seaglass.matching.warp import Warp


def match_dense(a: Scene, b: Scene, prior: Prior | None, progress: Progress) -> Finding | str:
    stages = guesses.with_prior(a, b, prior) if prior else guesses.without_prior(a, b)
    for name, stage in stages:
        progress(name, 0, None)
        for guess in stage:
            fit = try_guess(a, b, guess)
            if fit is None or not convinces(fit):
                continue
            if prior and not prior.allows(
                fit.inliers.points_a, fit.inliers.points_b, fit.warp.affine
            ):
                continue
            sure = confidence(fit)
            fit = follow(a, b, fit, progress)
            fit = sharpen(a, b, fit, guesses.finest_step(a, b, scale_of(fit.warp.affine)))
            return Finding(
                fit.inliers.points_a,
                fit.inliers.points_b,
                fit.warp,
                fit.tried,
                max(sure, confidence(fit)),
            )
    return "no part of one image agrees with the other"


def try_guess(a: Scene, b: Scene, guess: Guess) -> Fit | None:
    """Grow a guess at the sampling that it was found at and, if that is coarse, at a finer one."""
    usual = guesses.first_step(a, b, scale_of(guess.affine))
    warp, best = Warp.flat(guess.affine), None
    for step in [guess.step, usual] if guess.step > 1.2 * usual else [guess.step]:
        view_a, view_b = views_for(a, b, warp.affine, step)
        fit = grow(view_a, view_b, warp, tile_around(view_a, guess.anchor))
        if fit and (best is None or fit.evidence > best.evidence):
            warp, best = fit.warp, fit
    return best
