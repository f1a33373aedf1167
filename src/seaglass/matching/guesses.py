"""Where `dense` looks, in order: the cheap and likely poses first."""

from collections.abc import Iterator

import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching import rings, search
from seaglass.matching.follow import TILE, tiles
from seaglass.matching.growth import views_for
from seaglass.matching.keypoints import SIFT, pair_keypoints
from seaglass.matching.pose import Prior, scale_of, turn
from seaglass.matching.scene import Scene
from seaglass.matching.votes import Guess, elect

SAME_OR_OPPOSITE = [np.eye(2), -np.eye(2)]
MIRRORED = [np.diag([1.0, -1.0]), np.diag([-1.0, 1.0])]

_SAMPLES = 60_000  # in the view at which a stretch of a large image is first searched
_MOST_SEARCHED = 3e6  # samples
_RING_PLACES = 14_000


def finest_step(a: Scene, b: Scene, scale: float) -> float:
    """Pixels of A in a sample. Two average out some speckle; small images cannot spare that."""
    smaller = min(a.area * scale, b.area / scale)
    return float(max(np.clip(np.sqrt(smaller) / 80, 1, 2) / np.sqrt(scale), 1, 1 / scale))


def first_step(a: Scene, b: Scene, scale: float) -> float:
    """A step at which a stretch of the smaller image, up to twice as long as wide, is quick."""
    area_a, area_b = (min(scene.area, 2 * min(scene.shape) ** 2) for scene in (a, b))
    step, finest = np.sqrt(min(area_a, area_b / scale**2) / _SAMPLES), finest_step(a, b, scale)
    return float(step) if step > 1.2 * finest else finest


def without_prior(a: Scene, b: Scene) -> Iterator[tuple[str, Iterator[Guess]]]:
    """Named stages, each of which does its work only when it is read."""
    step = first_step(a, b, 1.0)
    yield "same or opposite heading", at_poses(a, b, SAME_OR_OPPOSITE, step)
    yield "keypoints", _by_keypoints(a, b)
    yield "any angle and scale", _by_rings(a, b)
    for finer in _finer_steps(a, b, 1.0):
        yield "finer detail", at_poses(a, b, SAME_OR_OPPOSITE, finer)


def with_prior(a: Scene, b: Scene, prior: Prior) -> Iterator[tuple[str, Iterator[Guess]]]:
    linear, scale = prior.affine[:, :2], scale_of(prior.affine)
    turns = np.linspace(-1, 1, 2 * round(prior.max_turn_deg / 7) + 1) * prior.max_turn_deg
    around = [
        linear @ turn(angle) * size for angle in turns * (len(turns) > 1) for size in (0.9, 1, 1.11)
    ]
    first = first_step(a, b, scale)
    plan = [([linear], first), (around, 1.4 * first)]
    for poses, step in plan + [([linear], finer) for finer in _finer_steps(a, b, scale)]:
        if prior.max_shift_px is None:
            yield "near the given pose", at_poses(a, b, poses, step)
        else:
            yield "near the given pose", _near(a, b, prior.affine, poses, step, prior.max_shift_px)


def at_poses(a: Scene, b: Scene, poses: list[Array], step: float) -> Iterator[Guess]:
    """Any shift under a few poses of like scale. The smaller image gives the probes."""
    source, target = views_for(a, b, poses[len(poses) // 2], step)
    swap = target.usable.sum() < 0.7 * source.usable.sum()
    if swap:
        source, target, poses = target, source, list(np.linalg.inv(poses))
    count = search.PROBES * min(-(-max(source.usable.shape) // TILE), 3)
    sightings = search.search_poses(source, target, source.probes(count, search.RADIUS), poses)
    for guess in elect(sightings, target, 3):
        yield guess.reversed() if swap else guess


def _finer_steps(a: Scene, b: Scene, scale: float) -> Iterator[float]:
    """Fine texture may be all that two large images share."""
    step, finest = first_step(a, b, scale), finest_step(a, b, scale)
    largest = max(a.usable.size, b.usable.size / scale**2)
    while step > 1.3 * finest and largest / (step := max(step / 2, finest)) ** 2 < _MOST_SEARCHED:
        yield step


def _near(
    a: Scene, b: Scene, affine: Array, poses: list[Array], step: float, reach_px: float
) -> Iterator[Guess]:
    view_a, view_b = views_for(a, b, affine, step)
    for window in tiles(view_a):
        sightings = search.search_near(view_a, view_b, window, affine, poses, reach_px)
        yield from elect(sightings, view_b, 2)


def _by_keypoints(a: Scene, b: Scene) -> Iterator[Guess]:
    """Quick, and good with a wreck or rugged ground seen from one side."""
    paired = pair_keypoints(a, b, SIFT, most_pixels=150_000, blur_px=1.0)
    if paired is not None:
        yield paired.guess(first_step(a, b, scale_of(paired.affine)))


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
        for guess in elect(index.search(source, probes, shapes, angles), index.view, 6):
            yield guess.reversed() if swap else guess


def _shapes() -> Iterator[tuple[list[Array], int]]:
    """Scales and stretches to try, likeliest first, each with its number of angles."""
    octaves = np.linspace(-1, 1, 15)
    yield [np.eye(2) * 2**octave for octave in octaves[4:-4]], rings.ANGLES
    # Lines of one survey run the same or opposite ways, but speed and range setting differ.
    steps = np.linspace(-1, 1, 11)
    yield [np.diag([2**x, 2**y]) for x in steps for y in steps if 0.1 < abs(x - y) < 1.1], 2
    yield [np.eye(2) * 2**octave for octave in [*octaves[:4], *octaves[-4:]]], rings.ANGLES
