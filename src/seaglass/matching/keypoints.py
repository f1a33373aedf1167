"""Keypoints paired by cross-check and RANSAC, for any detector and any descriptor."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.pose import Prior, is_plausible, scale_of
from seaglass.matching.sampling import first_step
from seaglass.matching.scene import Scene
from seaglass.matching.votes import Guess

Keypoints = Sequence[cv2.KeyPoint]
TOLERANCE_PX = 5.0


@dataclass(frozen=True)
class Features:
    """A detector and a descriptor, both of an 8-bit grey image.

    `describe` returns the keypoints that it kept, and a row for each: uint8 rows are compared
    bit by bit, float32 rows by distance.
    """

    detect: Callable[[Array, Array], Keypoints]
    describe: Callable[[Array, Keypoints], tuple[Keypoints, Array]]


def _from_opencv(create: Callable[[], cv2.Feature2D]) -> Features:
    return Features(
        lambda grey, mask: create().detect(grey, mask),
        lambda grey, keypoints: create().compute(grey, keypoints),
    )


SIFT = _from_opencv(cv2.SIFT.create)
BRISK = _from_opencv(cv2.xfeatures2d.BRISK.create)


@dataclass(frozen=True, eq=False)
class Paired:
    points_a: Array  # RANSAC's inliers
    points_b: Array
    guess: Guess
    tried: int  # pairs that passed the cross-check


# Gives its likeliest pairing first, and does the work for another only when asked for it.
Pairer = Callable[[Scene, Scene, Prior | None], Iterator[Paired]]


def pairer_of(features: Features) -> Pairer:
    return lambda a, b, prior: filter(None, [pair_keypoints(a, b, features, prior)])


def pair_keypoints(
    a: Scene,
    b: Scene,
    features: Features,
    prior: Prior | None = None,
    *,
    most_pixels: int = 4_000_000,
    most_keypoints: int = 8000,
) -> Paired | None:
    """Both images shrink alike until the smaller has `most_pixels`, or the larger 4 times that."""
    smaller, larger = sorted([a.usable.size, b.usable.size])
    shrink = max(1.0, np.sqrt(max(smaller, larger / 4) / most_pixels))
    # Descriptors are not mirror-proof, so a mirrored prior has to flip the image itself.
    flip = _mirrors(prior)
    points_a, rows_a = _extract(a, features, shrink, most_keypoints, flip=False)
    points_b, rows_b = _extract(b, features, shrink, most_keypoints, flip=flip)
    if min(len(points_a), len(points_b)) < 4:
        return None
    mutual, partners = cross_check(rows_a, rows_b)
    return consensus(a, b, points_a[mutual], points_b[partners], prior, TOLERANCE_PX * shrink)


def consensus(
    a: Scene, b: Scene, points_a: Array, points_b: Array, prior: Prior | None, tolerance_px: float
) -> Paired | None:
    """The pairs of points that agree on one affine map, by RANSAC, if that map is possible."""
    tried = len(points_a)
    if prior is not None and prior.max_shift_px is not None:
        near = prior.shifts(points_a, points_b) <= prior.max_shift_px
        points_a, points_b = points_a[near], points_b[near]
    if len(points_a) < 4:
        return None
    affine, agree = cv2.estimateAffine2D(
        points_a, points_b, ransacReprojThreshold=tolerance_px, maxIters=10_000
    )
    if affine is None or not is_plausible(affine, mirrored=_mirrors(prior)):
        return None
    inliers = agree.ravel() > 0
    guess = Guess(affine, np.median(points_a[inliers], axis=0), first_step(a, b, scale_of(affine)))
    return Paired(points_a[inliers], points_b[inliers], guess, tried)


def _mirrors(prior: Prior | None) -> bool:
    return prior is not None and bool(np.linalg.det(prior.affine[:, :2]) < 0)


def cross_check(rows_a: Array, rows_b: Array) -> tuple[Array, Array]:
    """Indices of the rows that are each other's nearest, by matrix products."""
    if rows_a.dtype == np.uint8:
        rows_a, rows_b = (np.unpackbits(x, axis=1).astype(np.float32) for x in (rows_a, rows_b))

    def nearest(queries: Array, rows: Array) -> Array:
        half_length = np.einsum("ij,ij->i", rows, rows) / 2
        parts = np.array_split(queries, len(queries) // 256 + 1)
        return np.concatenate([(part @ rows.T - half_length).argmax(axis=1) for part in parts])

    partners, back = np.unique(nearest(rows_a, rows_b), return_inverse=True)
    chosen = nearest(rows_b[partners], rows_a)
    mutual = back[chosen] == np.arange(len(partners))
    return chosen[mutual], partners[mutual]


def _extract(
    scene: Scene, features: Features, shrink: float, most: int, *, flip: bool
) -> tuple[Array, Array]:
    """Keypoints in the scene's own pixels, and their descriptors."""
    amplitude, usable = scene.averaged(np.full(2, shrink))
    if flip:
        amplitude, usable = cv2.flip(amplitude, 1), cv2.flip(usable, 1)
    mask = cv2.erode(usable.astype(np.uint8), np.ones((7, 7), np.uint8))
    if not mask.any():
        return np.empty((0, 2)), np.empty((0, 0))
    low, middle, high = np.percentile(amplitude[mask > 0], [0.1, 50, 99.9])
    amplitude = np.where(usable > 0, amplitude, np.float32(middle))
    grey = np.clip((amplitude - low) / (high - low + 1e-30) * 255, 0, 255).astype(np.uint8)
    # Detectors that use threads return keypoints in any order, which RANSAC would pass on.
    found = sorted(features.detect(grey, mask), key=lambda k: (-k.response, k.pt, k.angle))
    kept, rows = features.describe(grey, found[:most]) if found else ((), mask[:0])
    points = np.array([keypoint.pt for keypoint in kept]).reshape(-1, 2)
    if flip:
        points[:, 0] = grey.shape[1] - 1 - points[:, 0]
    return (points + 0.5) * np.divide(scene.shape, grey.shape)[::-1] - 0.5, rows
