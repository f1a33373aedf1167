"""Flattens the spectrum of a texture, place by place.

Ripples, parallel scars and the long edges of a wreck correlate almost anywhere along their
length. Once no direction or wavelength dominates, a true match is one sharp peak.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seaglass.core.arrays import Array

_SIDE = 32  # of a tile; tiles overlap by half
_HOP = _SIDE // 2
_FLOOR = 0.1  # of a tile's mean power; weaker frequencies are not raised further


@cache
def _matrices() -> tuple[Array, Array, Array, Array]:
    """Windowed Fourier transforms, and smoothings of the spectrum, each down and then across.

    At this size a matrix product is several times faster than an FFT.
    """
    index = np.arange(_SIDE)
    window = np.sin(np.pi * (index + 0.5) / _SIDE)
    down = (np.exp(-2j * np.pi * np.outer(index, index) / _SIDE) * window).astype(np.complex64)
    across = np.ascontiguousarray(down[: _HOP + 1].T).view(np.float32)
    apart = (index[:, None] - index + _HOP) % _SIDE - _HOP
    smooth = np.exp(-0.5 * apart**2).astype(np.float32) * (np.abs(apart) <= 3)
    half = smooth[: _HOP + 1, : _HOP + 1]
    return down, across, smooth / smooth.sum(axis=0), half / half.sum(axis=0)


def whiten(texture: Array) -> Array:
    """float32 in and out. The result's scale is arbitrary, but even over the image."""
    down, across, smooth_down, smooth_across = _matrices()
    height, width = texture.shape
    padded = np.pad(texture, [(_HOP, _HOP + -side % _HOP) for side in texture.shape])
    pieces = sliding_window_view(padded, _SIDE, axis=1)[:, ::_HOP]
    rows = (pieces.reshape(-1, _SIDE) @ across).view(np.complex64).reshape(len(padded), -1)
    spectra = down @ sliding_window_view(rows, _SIDE, axis=0)[::_HOP].swapaxes(1, 2)

    power = smooth_down @ (spectra.real**2 + spectra.imag**2)
    by_tile = len(power), _SIDE, -1, _HOP + 1
    power = (power.reshape(-1, _HOP + 1) @ smooth_across).reshape(by_tile)
    power += _FLOOR * power.mean(axis=1, keepdims=True).mean(axis=3, keepdims=True) + 1e-3
    power[..., [0, -1]] *= 4  # the other columns also stand for their mirror images
    spectra *= (1 / np.sqrt(power)).reshape(spectra.shape)

    tiles = down.conj().T @ spectra
    rows = tiles[1:, :_HOP] + tiles[:-1, _HOP:]
    pieces = (rows.view(np.float32).reshape(-1, _SIDE + 2) @ across.T).reshape(
        len(rows) * _HOP, -1, _SIDE
    )
    flat = pieces[:, 1:, :_HOP] + pieces[:, :-1, _HOP:]
    return flat.reshape(len(flat), -1)[:height, :width]
