"""Where `dense` looks, in order: the cheap and likely poses first."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching import rings, search
from seaglass.matching.keypoints import SIFT, pair_keypoints
from seaglass.matching.pose import Prior, scale_of, shear, turn
from seaglass.matching.sampling import TILE, finer_steps, first_step, tiles, views_for
from seaglass.matching.scene import Scene
from seaglass.matching.votes import Guess, elect

_SAME_OR_OPPOSITE = [np.eye(2), -np.eye(2)]
_MIRRORED = [np.diag([1.0, -1.0]), np.diag([-1.0, 1.0])]
_SIZES = 0.9, 1, 1.11

_RING_PLACES = 14_000
_OCTAVES = np.linspace(-1, 1, 15)


def without_prior(a: Scene, b: Scene) -> Iterator[Guess]:
    step = first_step(a, b, 1.0)
    yield from _at_poses(a, b, _SAME_OR_OPPOSITE, step)
    yield from _at_poses(a, b, _SAME_OR_OPPOSITE, 1.6 * step)
    yield from _by_keypoints(a, b)
    # A mirror image is refused, but the user is told, and is spared the rest of the search.
    yield from _at_poses(a, b, _MIRRORED, step)
    yield from _by_rings(a, b)
    # Fine texture may be all that two large images share.
    for finer in finer_steps(a, b, 1.0, step):
        if a.view(finer).is_oversampled and b.view(finer).is_oversampled:
            break
        yield from islice(_at_poses(a, b, _SAME_OR_OPPOSITE, finer), 1)


def with_prior(a: Scene, b: Scene, prior: Prior) -> Iterator[Guess]:
    linear, scale = prior.affine[:, :2], scale_of(prior.affine)
    each_way = round(prior.max_turn_deg / 7)
    turns = np.arange(-each_way, each_way + 1) * prior.max_turn_deg / (each_way + 0.5)
    around = [linear @ turn(angle) * size for angle in sorted(turns, key=abs) for size in _SIZES]
    first = first_step(a, b, scale)
    # A few poses at a time, nearest first: their votes are compared in pairs.
    plan = [([linear], first)] + [
        (around[i : i + 9], 1.4 * first) for i in range(0, len(around), 9)
    ]
    for poses, step in plan + [([linear], finer) for finer in finer_steps(a, b, scale, first)]:
        if prior.max_shift_px is None:
            yield from _at_poses(a, b, poses, step)
        else:
            yield from _near(a, b, prior.affine, poses, step, prior.max_shift_px)


def _at_poses(a: Scene, b: Scene, poses: list[Array], step: float) -> Iterator[Guess]:
    """Any shift under a few poses of like scale. The smaller image gives the probes."""
    source, target = views_for(a, b, poses[len(poses) // 2], step)
    swap = target.usable.sum() < 0.7 * source.usable.sum()
    if swap:
        source, target, poses = target, source, list(np.linalg.inv(poses))
    count = search.PROBES * min(-(-max(source.usable.shape) // TILE), 3)
    sightings = search.search_poses(source, target, source.probes(count, search.RADIUS), poses)
    for guess in elect(sightings, target, 3):
        yield guess.reversed() if swap else guess


def _near(
    a: Scene, b: Scene, affine: Array, poses: list[Array], step: float, reach_px: float
) -> Iterator[Guess]:
    view_a, view_b = views_for(a, b, affine, step)
    for window in tiles(view_a):
        sightings = search.search_near(view_a, view_b, window, affine, poses, reach_px)
        yield from elect(sightings, view_b, 2)


def _by_keypoints(a: Scene, b: Scene) -> Iterator[Guess]:
    """Quick, and good with a wreck or rugged ground seen from one side."""
    paired = pair_keypoints(a, b, SIFT, most_pixels=45_000, most_keypoints=800)
    if paired is not None:
        yield paired.guess


def _by_rings(a: Scene, b: Scene) -> Iterator[Guess]:
    swap = b.area < a.area
    source, target = (b, a) if swap else (a, b)
    step = max(min(np.sqrt(target.area / _RING_PLACES), min(source.shape) / 32), 1.5)
    if target.area / step**2 > 4 * _RING_PLACES:
        return
    index = rings.RingIndex(target.view(step))
    probes = source.view(step).probes(24, rings.RADIUS)
    if not len(probes) or not len(index.places):
        return
    for shapes, angles in _shapes():
        for guess in elect(index.search(source, probes, shapes, angles), index.view, 5):
            yield guess.reversed() if swap else guess


def _shapes() -> Iterator[tuple[list[Array], int]]:
    """Scales and stretches to try, likeliest first, each with its number of angles."""
    yield _scaled(_OCTAVES[4:-4]), rings.ANGLES
    # Lines of one survey run the same or opposite ways, but speed, range and sway differ.
    steps = np.linspace(-1, 1, 11)
    stretches = [np.diag([2**x, 2**y]) for x in steps for y in steps if 0.1 < abs(x - y) < 1.1]
    yield stretches + [shear(sway) for sway in (-0.6, -0.4, -0.2, 0.2, 0.4, 0.6)], 2
    yield _scaled([*_OCTAVES[:4], *_OCTAVES[-4:]]), rings.ANGLES


def _scaled(octaves: Iterable[float]) -> list[Array]:
    return [np.eye(2) * 2**octave for octave in octaves]
