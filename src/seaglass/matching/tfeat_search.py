"""Pairs keypoints by TFeat.

In speckle a keypoint's own angle and size are mostly noise, and its angle reverses with the look
direction, as does the shading of relief. So for sonar weights all patches are cut alike, and whole
poses are tried in turn, each with A as it is and in negative.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.keypoints import (
    Features,
    Paired,
    consensus,
    cross_check,
    pairer_of,
)
from seaglass.matching.patches import Despeckled, Detector, sonar_brisk
from seaglass.matching.pose import Prior, scale_of, turn
from seaglass.matching.sampling import first_step
from seaglass.matching.scene import Scene
from seaglass.matching.tfeat import Descriptor, load_descriptor

_SAMPLES_A_QUERY, _SAMPLES_A_TARGET = 55, 24  # of area, for each keypoint of A and of B
_FEWEST_KEYPOINTS, _MOST_KEYPOINTS = 300, 12_000
_MOST_SAMPLES, _MOST_BRIEF_SAMPLES = 2e6, 130_000
_TOLERANCE_SAMPLES = 2.5
_PATCH_SAMPLES = 1.2  # between the points of a patch
_SCOUTS, _FAR_SCOUTS = 150, 60  # keypoints of A that try each likely pose, and each other one
_TURN_STEP_DEG = 20
_WORTH_RECUTTING = range(8, 100)  # inliers


@dataclass(frozen=True)
class TFeatPairer:
    paper: Features  # whose detector goes with the published weights
    sonar: Detector
    descriptor: Descriptor | None = None  # the shipped one

    def __call__(self, a: Scene, b: Scene, prior: Prior | None) -> Iterator[Paired]:
        descriptor = self.descriptor or load_descriptor()
        if descriptor.published:
            features = replace(self.paper, describe=descriptor.describe_as_published)
            return pairer_of(features)(a, b, prior)
        return _Search(a, b, prior, self.sonar, descriptor).pairings()


def turned_pairings(a: Scene, b: Scene) -> Iterator[Paired]:
    """A short search for `dense`: any turn, at one scale, of images that are not long strips."""
    if max(a.area, b.area) / first_step(a, b, 1.0) ** 2 <= _MOST_BRIEF_SAMPLES:
        yield from _Search(a, b, None, sonar_brisk, load_descriptor()).best_of(
            _turns([1]), _FAR_SCOUTS, 2
        )


def _turns(scales: list[float]) -> list[Array]:
    return [turn(angle) * scale for angle in range(0, 360, _TURN_STEP_DEG) for scale in scales]


class _Search:
    """B is described once, upright. A is described under each pose, so that it looks like B."""

    def __init__(
        self, a: Scene, b: Scene, prior: Prior | None, detector: Detector, descriptor: Descriptor
    ) -> None:
        self.a, self.b, self.prior = a, b, prior
        self.detector, self.descriptor = detector, descriptor
        scale = scale_of(prior.affine) if prior else 1.0
        coarsest = np.sqrt(max(a.usable.size * scale**2, b.usable.size) / _MOST_SAMPLES)
        self.step_b = max(first_step(a, b, scale) * scale, float(coarsest))
        sheet, points = self._detect(b, self.step_b, _SAMPLES_A_TARGET)
        self.points_b = sheet.to_pixels(points)
        self.rows_b = descriptor.describe(sheet.values, points, _PATCH_SAMPLES * np.eye(2))
        self._sheets_a: dict[int, tuple[Despeckled, Array]] = {}

    def pairings(self) -> Iterator[Paired]:
        likely = [self.prior.affine[:, :2]] if self.prior else [np.eye(2), -np.eye(2)]
        yield from self.best_of(likely, _SCOUTS, 3)
        for poses in self._other_poses():
            yield from self.best_of(poses, _FAR_SCOUTS, 2)

    def _other_poses(self) -> Iterator[list[Array]]:
        if self.prior is None:
            yield from map(_turns, [[1.0], [0.8, 1.25], [0.64, 1.56], [0.51, 1.95]])
        elif each_way := round(self.prior.max_turn_deg / _TURN_STEP_DEG + 0.01):
            angles = np.linspace(-1, 1, 2 * each_way + 1) * self.prior.max_turn_deg
            yield [self.prior.affine[:, :2] @ turn(angle) for angle in angles]

    def best_of(self, poses: list[Array], scouts: int, count: int) -> Iterator[Paired]:
        """Pair in full under the poses that a few keypoints like most."""
        trials = [(pose, sign) for pose in poses for sign in (1, -1)]
        trials.sort(key=lambda trial: -len(self._agreeing(trial[0], trial[1], scouts)[0]))
        return filter(None, starmap(self._paired, trials[:count]))

    def _paired(self, pose: Array, sign: int) -> Paired | None:
        """Patches cut by the map that the first pairs give look more alike, and pair better."""
        first = self._consensus(pose, sign)
        if first is None or len(first.points_a) not in _WORTH_RECUTTING:
            return first
        second = self._consensus(first.guess.affine[:, :2], sign)
        return second if second and len(second.points_a) > len(first.points_a) else first

    def _consensus(self, pose: Array, sign: int) -> Paired | None:
        points_a, points_b, tried = self._agreeing(pose, sign, None)
        tolerance_px = _TOLERANCE_SAMPLES * self.step_b
        paired = consensus(self.a, self.b, points_a, points_b, self.prior, tolerance_px)
        return paired and replace(paired, tried=tried)

    def _agreeing(self, pose: Array, sign: int, count: int | None) -> tuple[Array, Array, int]:
        """Of the cross-checked pairs, the largest group that suits the pose; and their number."""
        sheet, points = self._sheet_a(scale_of(pose))
        points = points[:count]
        if not len(points) or not len(self.points_b):
            return points, points, 0
        frame = _PATCH_SAMPLES * np.linalg.inv(pose) * self.step_b / sheet.step[:, None]
        rows = self.descriptor.describe(sheet.values, points, frame, sign)
        mutual, partners = cross_check(rows, self.rows_b)
        points_a, points_b = sheet.to_pixels(points[mutual]), self.points_b[partners]
        group = _largest_group(points_a @ pose.T, points_b, _TOLERANCE_SAMPLES * self.step_b)
        return points_a[group], points_b[group], len(mutual)

    def _sheet_a(self, scale: float) -> tuple[Despeckled, Array]:
        key = round(3 * np.log2(scale))
        if key not in self._sheets_a:
            self._sheets_a[key] = self._detect(self.a, self.step_b / scale, _SAMPLES_A_QUERY)
        return self._sheets_a[key]

    def _detect(self, scene: Scene, step: float, samples_each: int) -> tuple[Despeckled, Array]:
        sheet = Despeckled.of(scene, np.full(2, step))
        count = np.clip(sheet.usable.sum() / samples_each, _FEWEST_KEYPOINTS, _MOST_KEYPOINTS)
        return sheet, sheet.keypoints(self.detector)[: int(count)]


def _largest_group(posed_a: Array, points_b: Array, tolerance_px: float) -> Array:
    """Which pairs lie as the best supported one predicts, give or take an error in the pose."""
    place, shift = ((xy @ (1, 1j)).astype(np.complex64) for xy in (posed_a, points_b - posed_a))

    def agree(index: int | slice, slack: float) -> Array:
        apart = np.abs(place[index, None] - place)
        allowed = 1.5 * tolerance_px + slack * np.minimum(apart, 40 * tolerance_px)
        return np.abs(shift[index, None] - shift) < allowed

    parts = [slice(start, start + 256) for start in range(0, len(place), 256)]
    support = np.concatenate([agree(part, 0.15).sum(axis=1) for part in parts])
    return agree(int(support.argmax()), 0.35)
