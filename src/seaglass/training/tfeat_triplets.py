"""Pairs of patches that show the same ground, drawn from an endless, seeded stream of sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from seaglass.core.arrays import Array
from seaglass.matching.patches import Despeckled, cut_patches, sonar_brisk, sonar_sift
from seaglass.matching.pose import inside
from seaglass.matching.scene import Scene
from seaglass.training.tfeat_views import draw_views

_SITES_IN_BATCH = 8
_SITES_IN_PLAY = 96
_STEPS_A_SITE = 8  # between one new site and the next
_SAME_SAMPLES = 2.2  # keypoints this close show the same point
_DISTINCT_SAMPLES = 5.0  # patches this far apart are each other's negatives


@dataclass(frozen=True, eq=False)
class Site:
    """Keypoints of A with their partners in B, in samples, and the map between their steps."""

    a: Array
    b: Array
    points_a: Array
    points_b: Array
    linear: Array


@dataclass(frozen=True, eq=False)
class Batch:
    anchors: Array  # N x 32 x 32
    positives: Array
    distinct: Array  # N x N: whether positive j may serve as a negative for anchor i


class Sites:
    """Site `index` depends on nothing but the seed, so a resumed run sees what it would have."""

    def __init__(self, images: Sequence[Array], seed: Sequence[int]) -> None:
        self._images, self._seed = images, seed
        self._site = lru_cache(2 * _SITES_IN_PLAY)(self._make)

    def batch(self, step: int, size: int, rng: np.random.Generator) -> Batch:
        newest = step // _STEPS_A_SITE + _SITES_IN_BATCH
        in_play = np.arange(max(newest - _SITES_IN_PLAY, 0), newest)
        return self.batch_of(rng.choice(in_play, _SITES_IN_BATCH, replace=False), size, rng)

    def batch_of(self, indices: Array, size: int, rng: np.random.Generator) -> Batch:
        anchors, positives, places = [], [], []
        for order, share in enumerate(np.array_split(range(size), len(indices))):
            site = self._site(int(indices[order]))
            chosen = rng.permutation(np.resize(rng.permutation(len(site.points_a)), len(share)))
            frame = _any_frame(rng)
            astray = site.linear @ frame @ _errors(len(chosen), rng)
            anchors.append(cut_patches(site.a, site.points_a[chosen], frame))
            positives.append(cut_patches(site.b, site.points_b[chosen], astray))
            places.append(site.points_a[chosen] @ (1, 1j) + 1e4 * order)
        place = np.concatenate(places)
        distinct = np.abs(place[:, None] - place) > _DISTINCT_SAMPLES
        return Batch(np.concatenate(anchors), np.concatenate(positives), distinct)

    def _make(self, index: int) -> Site:
        rng = np.random.default_rng([*self._seed, index])
        while True:  # a crop may be blank, but most sites are simulated and never are
            if site := _site(self._images, rng):
                return site


def _site(images: Sequence[Array], rng: np.random.Generator) -> Site | None:
    views = draw_views(images, rng)
    step = np.full(2, rng.uniform(1.7, 3.0))
    a, b = (Despeckled.of(Scene(image), step) for image in (views.a, views.b))
    detector = sonar_sift if rng.random() < 0.5 else sonar_brisk
    points_a, found_b = a.keypoints(detector), b.keypoints(detector)
    if min(len(points_a), len(found_b)) < 32:
        return None
    true_b = b.to_samples(views.a_to_b(a.to_pixels(points_a)))
    apart, nearest = KDTree(found_b).query(true_b)
    kept = inside(true_b, b.values.shape) & (apart < _SAME_SAMPLES)
    if kept.sum() < 32:
        return None
    linear = np.linalg.lstsq(*(x[kept] - x[kept].mean(axis=0) for x in (points_a, true_b)))[0].T
    # Matching tries A both as it is and in negative, so training takes whichever suits.
    patches_a = cut_patches(a.values, points_a[kept], np.eye(2))
    sign = np.sign(np.vdot(patches_a, cut_patches(b.values, true_b[kept], linear)))
    return Site(sign * a.values, b.values, points_a[kept], found_b[nearest[kept]], linear)


def _any_frame(rng: np.random.Generator) -> Array:
    """Mostly upright, as patches are cut for matching, but looking to port or to starboard."""
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.25 else 0.0
    return _turns(np.array([angle]))[0] * rng.choice([-1, 1], 2) * np.exp(rng.uniform(-0.1, 0.2))


def _errors(count: int, rng: np.random.Generator) -> Array:
    """How far the pose that a search tries is from the true one: turn, scale, stretch, shear."""
    stretch = np.eye(2) + rng.normal(0, 0.04, (count, 2, 2))
    scale = np.exp(rng.normal(0, 0.05, (count, 1, 1)))
    return _turns(rng.normal(0, np.radians(4), count)) @ stretch * scale


def _turns(radians: Array) -> Array:
    cosine, sine = np.cos(radians), np.sin(radians)
    return np.stack([cosine, -sine, sine, cosine], axis=1).reshape(-1, 2, 2)
