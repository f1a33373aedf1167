"""Measures shifts between two pictures of the seabed, each lit from a known side.

Relief is bright on the side that faces the sonar. Between opposite looks, the highest peak of a
plain correlation therefore pairs the near face of a rock with its far face, and is out by the
rock's width. A change of lighting turns the phase of the correlation along the difference of the
two looks, but hardly moves its envelope. So the envelope is what is measured here.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from seaglass.core.arrays import Array

BLOCK = 32  # pixels a side
REACH = 5  # pixels searched each way
_LAGS = np.arange(-2 * REACH, 2 * REACH + 1) / 2
_FALSE_SHARE = 0.2  # of the shifts that are kept, those that may be chance
_STANDS_OUT = 2.0  # how far the overall shift must lead any other, in power
_TAPER = np.sin(np.clip((12 - np.abs(np.arange(BLOCK) - BLOCK / 2)) / 6, 0, 1) * np.pi / 2) ** 2


def texture(value: Array, usable: Array) -> Array:
    """What is correlated: each wavelength is weighted by how far it stands above the speckle."""
    weight = usable.astype(np.float32)
    logged = np.where(usable, np.log(np.abs(value) + 0.3), np.float32(0))
    mean = cv2.GaussianBlur(logged, (0, 0), 6) / (cv2.GaussianBlur(weight, (0, 0), 6) + 1e-6)
    height, width = (fft.next_fast_len(max(side + 8, 64)) for side in value.shape)
    spectrum = fft.fft2((logged - mean) * weight, (height, width))
    power = cv2.resize(np.abs(fft.fftshift(spectrum)) ** 2, (41, 41), interpolation=cv2.INTER_AREA)
    power = cv2.GaussianBlur(power, (0, 0), 1) + 1e-12
    power /= np.median(power)  # most wavelengths hold only speckle
    gain = np.sqrt(np.maximum(power - 1, 0.1 * np.minimum(power, 1) ** 3)) / power
    flat = fft.ifft2(spectrum * fft.ifftshift(cv2.resize(gain, (width, height)))).real
    flat = flat[: len(value), : value.shape[1]] * weight
    # One bright rock must not outvote the rest of its block.
    spread = np.sqrt((flat**2).sum() / max(weight.sum(), 1)) + 1e-20
    return np.tanh(flat / (6 * spread))


@dataclass(frozen=True)
class Shifts:
    found: Array  # indices of the places at which the shift is clear
    shift: Array  # (found, 2) pixels from the first picture to the second
    covariance: Array  # (found, 2, 2) up to a common factor; a furrow fixes one direction only


def local_shifts(a: Array, b: Array, places: Array, across: Array) -> Shifts:
    """Shifts between two textures at whole pixels (x, y). `across` is one look less the other."""
    first, second = (
        sliding_window_view(np.pad(own, BLOCK // 2), (BLOCK, BLOCK))[places[:, 1], places[:, 0]]
        for own in (a, b)
    )
    # Only the first block is tapered, since tapering both would favour small shifts.
    first = first * np.outer(_TAPER, _TAPER).astype(np.float32)
    first = fft.fft2(first).conj() * _one_sided((BLOCK, BLOCK), across)
    second = fft.fft2(second)
    power = _envelopes(first * second)
    strength = power.max(axis=(1, 2))
    # Any furrow looks much like another. Pairing the blocks wrongly shows what chance gives here.
    decoys = [np.roll(second, len(second) * turn // 7, axis=0) for turn in (2, 3)]
    found = _above_chance(strength, [_envelopes(first * own).max(axis=(1, 2)) for own in decoys])

    # The centre and spread of the top of each peak.
    weights = (power[found] / strength[found, None, None]).reshape(len(found), _LAGS.size**2) ** 6
    weights /= weights.sum(axis=1, keepdims=True)
    lags = np.stack(np.meshgrid(_LAGS, _LAGS), axis=-1).reshape(-1, 2)
    shift = weights @ lags
    moments = (weights @ (lags[:, :, None] * lags[:, None, :]).reshape(-1, 4)).reshape(-1, 2, 2)
    covariance = moments - shift[:, :, None] * shift[:, None, :] + 0.05 * np.eye(2)
    covariance *= 10 / strength[found, None, None]
    inside = np.abs(shift).max(axis=1) < REACH - 1
    return Shifts(found[inside], shift[inside], covariance[inside])


def _envelopes(spectra: Array) -> Array:
    """The power of each block's correlation at every lag, over its mean at all lags."""
    inverse = np.exp(2j * np.pi * np.outer(_LAGS, fft.fftfreq(BLOCK))).astype(np.complex64)
    power = np.abs(inverse @ spectra @ inverse.T) ** 2
    return power / ((np.abs(spectra) ** 2).sum(axis=(1, 2), keepdims=True) + 1e-20)


def _above_chance(strength: Array, decoys: list[Array]) -> Array:
    """The indices of as many of the strongest as can be kept while few of them are false."""
    order, chance = np.argsort(-strength, kind="stable"), np.sort(np.concatenate(decoys))
    false = (len(chance) - np.searchsorted(chance, strength[order])) / len(decoys) + 1
    enough = np.flatnonzero(false <= _FALSE_SHARE * np.arange(1, len(order) + 1))
    return np.sort(order[: enough.max(initial=-1) + 1])


def _one_sided(shape: tuple[int, ...], across: Array) -> Array:
    """Weights, (places, *shape), that keep half of a spectrum, or all of it for equal looks.

    Long waves keep both halves, since they show sediment more than relief.
    """
    down, right = np.meshgrid(*map(fft.fftfreq, shape), indexing="ij", sparse=True)
    along = across[:, 0, None, None] * right + across[:, 1, None, None] * down
    return 1 + np.clip(along * 4, -1, 1).astype(np.float32)


def overall_shift(a: Array, b: Array, reach: int, across: Array) -> Array | None:
    """The one shift (x, y) that fits two whole textures, if it stands out from all others."""
    shape = tuple(fft.next_fast_len(side + reach) for side in np.maximum(a.shape, reach + 1))
    lags = np.arange(-reach, reach + 1)
    second = fft.fft2(b, shape) * _one_sided(shape, across[None])[0]

    def correlation(first: Array, spectrum: Array) -> Array:
        return np.abs(fft.ifft2(fft.fft2(first, shape).conj() * spectrum)[np.ix_(lags, lags)])

    shared = correlation(np.sign(a) ** 2, fft.fft2(np.sign(b) ** 2, shape))

    def best(first: Array) -> tuple[Array, float]:
        power = correlation(first, second) ** 2 / (shared + 0.1 * shared.max() + 1e-9)
        y, x = lags[list(np.unravel_index(power.argmax(), power.shape))]
        rivals = power[np.hypot(lags - x, lags[:, None] - y) > 1.5 * REACH]
        return np.array([x, y]), float(power.max() / (rivals.max(initial=0) + 1e-20))

    shift, lead = best(a)
    if lead < _STANDS_OUT:
        return None
    # Any rock fits any other, so the shift must still win without the spot that does most for it.
    support = cv2.blur(np.abs(a * np.roll(b, -shift, axis=(1, 0))), (5, 5))
    rest = cv2.circle(a.copy(), cv2.minMaxLoc(support)[3], 8, (0,), -1)
    again, lead = best(rest)
    return shift if lead > _STANDS_OUT**0.5 and np.abs(again - shift).max() <= 2 else None
