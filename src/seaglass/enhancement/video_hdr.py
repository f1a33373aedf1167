"""HLG, PQ and wide-gamut video as the sRGB that methods know, by ITU-R BT.2100 and BT.2408."""

from collections.abc import Callable

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.pixels import convert_depth
from seaglass.enhancement.yuv import YuvFormat

_PQ, _HLG, _BT2020 = 16, 18, 9  # their numbers in ITU-T H.273
_GAMMA = 2.2
_SIGNALS = np.linspace(0, 1, 256)
_BT2020_TO_SRGB = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


def pq_light(signal: Array) -> Array:
    """Light as a share of reference white, which is 203 cd/m2."""
    root = signal ** (32 / 2523)
    ratio = np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)
    return ratio ** (8192 / 1305) * 10_000 / 203


def hlg_light(signal: Array) -> Array:
    """Light as a share of reference white, which is a signal of 0.75."""
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, upper) / 0.26496256


_TRANSFERS: dict[int, Callable[[Array], Array]] = {_PQ: pq_light, _HLG: hlg_light}


def is_like_srgb(yuv: YuvFormat) -> bool:
    return yuv.transfer not in _TRANSFERS and yuv.primaries != _BT2020


class VideoSpace:
    """The ColourSpace of one frame, of which `small` is a copy.

    sRGB's white stands for reference white, or for the frame's highlights if they are brighter.
    """

    def __init__(self, yuv: YuvFormat, small: Array) -> None:
        light = _TRANSFERS.get(yuv.transfer, lambda signal: signal**_GAMMA)(_SIGNALS)
        highlights = np.quantile(small[::2, ::2], 0.995)
        self._light = light / max(1.0, float(np.interp(highlights, _SIGNALS, light)))
        self._gamut = _BT2020_TO_SRGB if yuv.primaries == _BT2020 else np.eye(3)

    def to_srgb(self, rgb: Array) -> Array:
        linear = self._light[rgb] @ self._gamut.T
        return convert_depth(linear.clip(0, 1).astype(np.float32) ** (1 / _GAMMA), np.uint8)

    def from_srgb(self, rgb: Array) -> Array:
        linear = (_SIGNALS**_GAMMA)[rgb] @ np.linalg.inv(self._gamut).T
        signal = np.interp(linear, self._light, _SIGNALS)
        return convert_depth(signal.astype(np.float32), np.uint8)
