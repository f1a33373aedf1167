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
_PLACES_AT_ONCE = 512  # keeps the products in the processor's cache


@cache
def _basis() -> tuple[Array, list[slice]]:
    """Rows that take a flattened patch to its coefficients, and the rows of each harmonic.

    A harmonic's rows are its rings' cosines, then their sines.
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
    ends = np.cumsum([len(part) for part in parts])
    spans = [slice(end - len(part), end) for part, end in zip(parts, ends, strict=True)]
    return np.vstack(parts).astype(np.float32), spans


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
        degrees = np.arange(angles) * 360 / angles
        phase = np.radians(degrees)[:, None] * np.arange(_HARMONICS)
        synthesis = np.stack([np.cos(phase), np.sin(phase)], -1).reshape(angles, -1)
        synthesis = synthesis.astype(np.float32)
        score: Array = np.zeros((len(probes), len(shapes), len(self.chunks), angles), np.float32)
        place: Array = np.zeros(score.shape, np.intp)
        for index, shape in enumerate(shapes):
            sampling = np.linalg.inv(shape) * self.view.step
            view = source.view(*np.maximum(np.linalg.norm(sampling, axis=1), 1))
            patches = np.array([cut_patch(view, probe, sampling, RADIUS) for probe in probes])
            whole = (patches != 0).mean(axis=(1, 2)) > 0.6
            if whole.any():
                place[whole, index], score[whole, index] = self._correlate(
                    patches[whole], synthesis
                )

        score, place = score.reshape(len(probes), -1), place.reshape(len(probes), -1)
        kept = np.argsort(-score, axis=1)[:, :_KEPT]
        shape_of, _, angle_of = np.unravel_index(kept, (len(shapes), len(self.chunks), angles))
        return Sightings(
            probes,
            self.places[np.take_along_axis(place, kept, axis=1)],
            np.array([turn(angle) for angle in degrees])[angle_of] @ np.array(shapes)[shape_of],
            np.take_along_axis(score, kept, axis=1),
        )

    def _correlate(self, patches: Array, synthesis: Array) -> tuple[Array, Array]:
        """Each chunk's best place and its score, both of shape (patches, chunks, angles)."""
        coefficients, spans = _coefficients(patches).T, _basis()[1]
        # Each harmonic's complex product, as a real matrix that gives its two parts.
        factors = []
        for span in spans:
            real, imaginary = np.hsplit(coefficients[:, span], 2)
            factors.append(np.block([[real, imaginary], [-imaginary, real]]))
        places, scores = [], []
        for index, chunk in enumerate(self.chunks):
            products = np.empty((_HARMONICS, 2 * len(patches), chunk.shape[1]), np.float32)
            for factor, span, product in zip(factors, spans, products, strict=True):
                np.matmul(factor, chunk[span], out=product)
            response = synthesis @ products.reshape(2 * _HARMONICS, -1)
            response = np.abs(response, out=response).reshape(len(synthesis), len(patches), -1)
            best = response.argmax(axis=2)
            places.append(best.T + index * _PLACES_AT_ONCE)
            scores.append(np.take_along_axis(response, best[..., None], axis=2)[..., 0].T)
        return np.stack(places, axis=1), np.stack(scores, axis=1) * np.sqrt(len(coefficients.T))


def _coefficients(patches: Array) -> Array:
    """One column of unit length for each patch."""
    columns = _basis()[0] @ patches.reshape(len(patches), -1).T
    return columns / (np.sqrt(np.einsum("ij,ij->j", columns, columns)) + 1e-6)
