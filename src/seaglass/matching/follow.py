"""Carries a match from one window over the whole overlap, then sharpens it.

The work goes tile by tile, so time and memory grow in step with the length of a strip.
"""

from dataclasses import replace

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.progress import Progress
from seaglass.matching.blocks import CELL, Window, join, measure
from seaglass.matching.growth import Fit, bend, creep, grow, strongest
from seaglass.matching.pose import fit_affine, inside, near, pixel_grid, scale_of
from seaglass.matching.sampling import TILE, finer_steps, tiles, views_for
from seaglass.matching.scene import Scene, View
from seaglass.matching.search import search_near
from seaglass.matching.spread import spread
from seaglass.matching.verdict import CONTINUES, PROMISES
from seaglass.matching.votes import elect
from seaglass.matching.warp import Warp


def follow(a: Scene, b: Scene, seed: Fit, progress: Progress, *, leaps: bool) -> Fit:
    """Each tile starts from the nearest one that has matched, so drift may build up freely."""
    view_a, view_b = views_for(a, b, seed.warp.affine, seed.step)
    if max(view_a.usable.shape) <= TILE:
        return spread(view_a, view_b, seed, tiles(view_a)[0], leaps=leaps)
    windows = tiles(view_a)
    lattices = [_lattice(view_a, window) for window in windows]
    solved, centres, tried = [seed], [seed.inliers.points_a.mean(axis=0)], 0
    order = np.argsort([np.linalg.norm(points.mean(axis=0) - centres[0]) for points in lattices])
    for done, index in enumerate(order):
        progress("following", done, len(order))
        centre = lattices[index].mean(axis=0)
        distances = np.linalg.norm(centres - centre, axis=1)
        guess = _continued(solved[distances.argmin()], centre)
        if not inside(guess(lattices[index]), b.shape).any():
            continue
        fit = _match_tile(view_a, view_b, guess, windows[index], distances.min())
        fit = fit and spread(view_a, view_b, fit, windows[index], leaps=leaps)
        if fit is None or fit.proof < CONTINUES:
            tried += len(measure(view_a, view_b, guess, windows[index]))
        else:
            solved.append(fit)
            centres.append(fit.inliers.points_a.mean(axis=0))
            tried += fit.tried
    progress("following", len(order), len(order))
    blocks = join([fit.inliers for fit in solved[1:] or solved])
    whole = bend(blocks, seed.warp.affine, seed.step)
    return Fit(whole.warp, whole.inliers, max(tried, seed.tried), seed.step) if whole else seed


def sharpen(a: Scene, b: Scene, fit: Fit, progress: Progress) -> Fit:
    """Refit at ever finer sampling, while the two images share finer detail."""
    steps = finer_steps(a, b, scale_of(fit.warp.affine), fit.step)
    if not steps and not fit.inliers.backed.all():
        return _refit(a, b, fit, fit.step, progress) or fit
    for step in steps:
        finer = _refit(a, b, fit, step, progress)
        if finer is None or finer.evidence < 0.7 * fit.evidence:
            break
        fit = finer
    return fit


def _refit(a: Scene, b: Scene, fit: Fit, step: float, progress: Progress) -> Fit | None:
    view_a, view_b = views_for(a, b, fit.warp.affine, step)
    windows = [w for w in tiles(view_a) if inside(fit.warp(_lattice(view_a, w)), b.shape).any()]
    parts, tried = [], 0
    for done, window in enumerate(windows, 1):
        part = creep(view_a, view_b, fit.warp, window)
        tried += part.tried if part else len(measure(view_a, view_b, fit.warp, window))
        parts += [part.inliers] if part else []
        progress("sharpening", done, len(windows))
    if not parts:
        return None
    # Where only broad features are shared, the coarser inliers still hold the warp.
    found = join(parts)
    kept = fit.inliers[~near(fit.inliers.points_a, found.points_a, 2 * CELL * fit.step)]
    whole = bend(join([found, kept]), fit.warp.affine, step)
    return whole and replace(whole, tried=max(tried, len(whole.inliers)))


def _lattice(view: View, window: Window) -> Array:
    """Points spread over a window, in pixels."""
    rows, columns = (np.linspace(side.start, side.stop - 1, 12) for side in window)
    return view.to_pixels(pixel_grid(columns, rows).reshape(-1, 2))


def _continued(fit: Fit, towards: Array) -> Warp:
    """The affine map of the part of a fit that lies nearest to a point."""
    points_a, points_b = fit.inliers.points_a, fit.inliers.points_b
    distances = np.linalg.norm(points_a - towards, axis=1)
    weights = np.exp((distances.min() - distances) / (TILE / 6 * fit.step))
    return Warp.flat(fit_affine(points_a, points_b, weights, fit.warp.affine, CELL * fit.step))


def _match_tile(a: View, b: View, guess: Warp, window: Window, gap_px: float) -> Fit | None:
    """Grow the guess; if the trail is lost, as after blank ground, search around it."""
    fit = grow(a, b, guess, window)
    if fit is None or fit.share < 0.3:
        step = float(a.step.mean())
        reach_px = min(16 * step + 0.15 * gap_px, TILE * step)
        sightings = search_near(a, b, window, guess.affine, [guess.affine[:, :2]], reach_px)
        others = [grow(a, b, Warp.flat(g.affine), window) for g in elect(sightings, b, 2)]
        fit = strongest(fit, *others)
    return fit if fit and fit.evidence >= PROMISES else None
