"""Allows for two passes lighting the seabed from different sides.

A ridge keeps its light and dark edges if both passes see the same flank, and swaps them if not.
Sediment patches never swap. So the sign of the correlation depends on which way a wave runs,
and the signs can cancel. Over direction t it is close to a + b cos 2t + c sin 2t.
"""

from functools import cache

import numpy as np

from seaglass.core.arrays import Array

_PLAIN_ENOUGH = 0.93  # the share of the strength above which the plain correlation is kept


def relight(surfaces: Array) -> Array:
    """Correlation surfaces (blocks x shifts on a square) under the mix of signs that suits most."""
    parts = np.stack([surfaces, *(surfaces @ part for part in _filters(surfaces.shape[1]))])
    energy = np.einsum("kns,kns->ns", parts, parts)
    each, best = np.arange(len(surfaces)), energy.argmax(axis=1)
    peaks = parts[:, each, best]
    # Either sign of the whole mix will do, so the blocks vote by second moments.
    mix = np.linalg.eigh(peaks @ peaks.T)[1][:, -1]
    return surfaces if abs(mix[0]) > _PLAIN_ENOUGH else np.tensordot(mix, parts, 1)


@cache
def _filters(shifts: int) -> list[Array]:
    """Matrices that weight a flattened surface's waves by cos 2t and by sin 2t, at unit gain."""
    frequency = np.fft.fftfreq(64)
    doubled = 2 * np.arctan2(frequency[:, None], frequency)
    y, x = np.divmod(np.arange(shifts), round(np.sqrt(shifts)))
    kernels = (np.fft.ifft2(wave(doubled)).real for wave in (np.cos, np.sin))
    return [
        (kernel / np.linalg.norm(kernel))[y[:, None] - y, x[:, None] - x].astype(np.float32)
        for kernel in kernels
    ]
