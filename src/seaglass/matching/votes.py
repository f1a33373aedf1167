"""Turns many doubtful sightings of small patches into a few guesses at the whole pose."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.pose import fit_affine, invert, scale_of, through, transform
from seaglass.matching.scene import View


@dataclass(frozen=True, eq=False)
class Guess:
    """A map from one image to the other. `anchor` and `step` are in pixels of the first."""

    affine: Array
    anchor: Array  # where it is surest
    step: float  # the sampling at which it was found

    def reversed(self) -> "Guess":
        anchor = transform(self.affine, self.anchor)
        return Guess(invert(self.affine), anchor, self.step * scale_of(self.affine))


@dataclass(frozen=True, eq=False)
class Sightings:
    """Places in one image that resemble probes from the other, shape (probes, places, ...)."""

    probes: Array  # (probes, 2) pixels
    places: Array  # (probes, places, 2) pixels
    linear: Array  # (probes, places, 2, 2): how the probe was turned and stretched
    score: Array  # (probes, places): correlation, in standard deviations of chance


def elect(sightings: Sightings, searched: View, count: int) -> Iterator[Guess]:
    """Up to `count` distinct maps from probes to places, the best supported first.

    A sighting is supported by those of other probes that lie where it predicts, in a like pose.
    """
    probes, each = sightings.score.shape
    if not probes:
        return
    step = float(np.sqrt(searched.step.prod()))
    source = np.repeat(sightings.probes, each, axis=0)
    target = sightings.places.reshape(-1, 2)
    linear = sightings.linear.reshape(-1, 2, 2)
    # A probe that resembles many places, as a straight edge does, says little by any of them.
    lead = sightings.score - np.median(sightings.score, axis=1, keepdims=True)
    weight = (np.clip(lead, -0.3, 3) + 0.6) * (sightings.score > 0)

    support = _agreement(source, target, linear, step) * weight.ravel().astype(np.float32)
    by_probe = support.reshape(-1, probes, each)
    votes = by_probe.max(axis=2).sum(axis=1)

    for _ in range(count):
        best = int(votes.argmax())
        if votes[best] <= 0:
            return
        backers = by_probe[best].argmax(axis=1) + each * np.arange(probes)
        backing = support[best, backers].astype(float) ** 2
        mean = np.average(linear[backers], axis=0, weights=backing)
        guess = through(mean, source[best], target[best])
        affine = fit_affine(source[backers], target[backers], backing, guess, 4 * step)
        yield Guess(affine, source[best], step / scale_of(mean))
        votes[support[best] > 0] = votes[best] = 0


def _agreement(source: Array, target: Array, linear: Array, step: float) -> Array:
    """For each two sightings, 1 if their mean pose explains the line between them, down to 0."""
    source, target, linear = (x.astype(np.float32) for x in (source, target, linear))
    length, miss = np.zeros((2, len(source), len(source)), np.float32)
    for axis in 0, 1:
        half = linear[:, axis] @ source.T / 2
        half -= half.diagonal()[:, None].copy()
        expected = half - half.T
        length += expected**2
        miss += (expected + target[:, axis, None] - target[:, axis]) ** 2
    flat = linear.reshape(-1, 4)
    size = 0.485 * (flat**2).sum(axis=1)
    alike = flat @ flat.T > size[:, None] + size
    return np.maximum(1 - miss / (2 * step + 0.12 * np.sqrt(length)) ** 2, 0) * alike
