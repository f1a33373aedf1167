"""Looks for patches of one image in the other at every angle at once.

A round patch is written as harmonics around rings. Turning it only shifts their phases, so one
product per harmonic, and a small inverse Fourier transform, give the correlation at all angles.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seaglass.core.arrays import Array
from seaglass.matching.pose import turn
from seaglass.matching.scene import Scene, View
from seaglass.matching.search import cut_patch
from seaglass.matching.votes import Sightings

RADIUS = 12  # of a patch, in samples
_HARMONICS = 20
ANGLES = 56
_KEPT = 48  # sightings of each probe
_PLACES_AT_ONCE, _PATCHES_AT_ONCE = 512, 12  # keeps the products in the processor's cache


@cache
def _basis() -> tuple[Array, list[slice]]:
    """Rows that take a flattened patch to its coefficients, and the rows of each harmonic.

    A harmonic's rows are its rings' cosines, then their sines. Even harmonics come first.
    """
    y, x = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1].reshape(2, -1)
    distance, bearing = np.hypot(x, y), np.arctan2(y, x)
    radii = np.arange(RADIUS, 0.5, -1.25)
    parts = []
    for harmonic in range(_HARMONICS):
        # A small ring has too few samples to carry a high harmonic.
        rings = np.exp(-(((distance - radii[2.5 * radii >= harmonic, None]) / 0.9) ** 2))
        waves = np.linalg.qr((rings * (distance > 0)).T)[0].T * np.exp(1j * harmonic * bearing)
        parts.append(np.vstack([waves.real, waves.imag]) * (np.sqrt(2) if harmonic else 1))
    order = [*range(0, _HARMONICS, 2), *range(1, _HARMONICS, 2)]
    ends = dict(zip(order, np.cumsum([len(parts[each]) for each in order]), strict=True))
    spans = [slice(ends[each] - len(part), ends[each]) for each, part in enumerate(parts)]
    return np.vstack([parts[each] for each in order]).astype(np.float32), spans


class RingIndex:
    """The harmonics of the patch around every usable sample of a view."""

    def __init__(self, view: View) -> None:
        self.view = view
        rows, columns = np.nonzero(view.clear(RADIUS, 0.65))
        self.places = view.to_pixels(np.column_stack([columns, rows]))
        patches = sliding_window_view(np.pad(view.texture, RADIUS), (2 * RADIUS + 1,) * 2)
        self.chunks = []
        for start in range(0, len(rows), _PLACES_AT_ONCE):
            chunk = slice(start, start + _PLACES_AT_ONCE)
            self.chunks.append(_coefficients(patches[rows[chunk], columns[chunk]]))

    def search(self, source: Scene, probes: Array, shapes: list[Array], angles: int) -> Sightings:
        """The best places for each probe, stretched by each 2 x 2 shape and then turned."""
        patches = np.array([self._cut(source, probes, shape) for shape in shapes]).swapaxes(0, 1)
        whole = (patches != 0).mean(axis=(2, 3)) > 0.6
        score: Array = np.zeros((*whole.shape, len(self.chunks), angles), np.float32)
        place: Array = np.zeros(score.shape, np.intp)
        if whole.any():
            correlate = self._end_for_end if angles == 2 else self._at_all_angles
            place[whole], score[whole] = correlate(_coefficients(patches[whole]).T)

        score, place = score.reshape(len(probes), -1), place.reshape(len(probes), -1)
        kept = np.argsort(-score, axis=1)[:, :_KEPT]
        shape_of, chunk_of, angle_of = np.unravel_index(
            kept, (len(shapes), len(self.chunks), angles)
        )
        turns = np.array([turn(360 * angle / angles) for angle in range(angles)])
        return Sightings(
            probes,
            self.places[np.take_along_axis(place, kept, axis=1) + chunk_of * _PLACES_AT_ONCE],
            turns[angle_of] @ np.array(shapes)[shape_of],
            np.take_along_axis(score, kept, axis=1) * np.sqrt(len(_basis()[0])),
        )

    def _cut(self, source: Scene, probes: Array, shape: Array) -> list[Array]:
        sampling = np.linalg.inv(shape) * self.view.step
        # Steps are rounded, so that many shapes share a view.
        octaves = np.log2(np.linalg.norm(sampling, axis=1) / self.view.step)
        view = source.view(*np.maximum(self.view.step * 2 ** (np.rint(3 * octaves) / 3), 1))
        return [cut_patch(view, probe, sampling, RADIUS) for probe in probes]

    def _end_for_end(self, patches: Array) -> tuple[Array, Array]:
        """As `_at_all_angles`, at 0 and 180 degrees. Half a turn negates the odd harmonics."""
        split, each = _basis()[1][1].start, np.arange(len(patches))
        places = np.zeros((len(patches), len(self.chunks), 2), np.intp)
        scores = np.zeros(places.shape, np.float32)
        for index, chunk in enumerate(self.chunks):
            even, odd = patches[:, :split] @ chunk[:split], patches[:, split:] @ chunk[split:]
            best = (np.abs(even) + np.abs(odd)).argmax(axis=1)
            even, odd = even[each, best], odd[each, best]
            turned = (even * odd < 0).astype(np.intp)
            places[each, index, turned], scores[each, index, turned] = best, abs(even) + abs(odd)
        return places, scores

    def _at_all_angles(self, patches: Array) -> tuple[Array, Array]:
        """Each chunk's best place and its score, both of shape (patches, chunks, angles)."""
        phase = np.outer(np.arange(ANGLES) * 2 * np.pi / ANGLES, np.arange(_HARMONICS))
        synthesis = np.stack([np.cos(phase), np.sin(phase)], -1).reshape(ANGLES, -1)
        synthesis, spans = synthesis.astype(np.float32), _basis()[1]
        # Each harmonic's complex product, as a real matrix that gives its two parts.
        factors = []
        for span in spans:
            real, imaginary = np.hsplit(patches[:, span], 2)
            factors.append(np.stack([patches[:, span], np.hstack([-imaginary, real])], axis=1))
        places = np.empty((len(patches), len(self.chunks), ANGLES), np.intp)
        scores = np.empty(places.shape, np.float32)
        for index, chunk in enumerate(self.chunks):
            for start in range(0, len(patches), _PATCHES_AT_ONCE):
                some = slice(start, start + _PATCHES_AT_ONCE)
                count = len(patches[some])
                products = np.empty((_HARMONICS, 2 * count, chunk.shape[1]), np.float32)
                for factor, span, product in zip(factors, spans, products, strict=True):
                    np.matmul(
                        factor[some].swapaxes(0, 1).reshape(2 * count, -1), chunk[span], out=product
                    )
                response = synthesis @ products.reshape(2 * _HARMONICS, -1)
                places[some, index], scores[some, index] = _strongest(
                    response.reshape(ANGLES, count, -1)
                )
        return places, scores


def _strongest(response: Array) -> tuple[Array, Array]:
    """From (angles, patches, places), the best place of either sign and its score, by patch."""
    rows = np.abs(response, out=response).reshape(-1, response.shape[2])
    best = rows.argmax(axis=1)
    score = rows[np.arange(len(rows)), best]
    return best.reshape(len(response), -1).T, score.reshape(len(response), -1).T


def _coefficients(patches: Array) -> Array:
    """One column of unit length for each patch."""
    columns = _basis()[0] @ patches.reshape(len(patches), -1).T
    return columns / (np.sqrt(np.einsum("ij,ij->j", columns, columns)) + 1e-6)
