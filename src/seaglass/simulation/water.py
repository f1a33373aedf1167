"""Puts a clear picture under water, by the image formation model of Akkaynak and Treibitz (2018).

seen = light * (clear * exp(-attenuation * distance) + veil * (1 - exp(-backscatter * distance)))
"""

from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.pixels import convert_depth

# Approximate diffuse attenuation per metre of Jerlov's water types, for a camera's red, green
# and blue. I to III are open ocean; 1C to 9C are coastal.
JERLOV = {
    "I": (0.30, 0.064, 0.019),
    "IB": (0.32, 0.08, 0.04),
    "II": (0.34, 0.10, 0.07),
    "III": (0.38, 0.13, 0.13),
    "1C": (0.40, 0.13, 0.18),
    "3C": (0.45, 0.20, 0.30),
    "5C": (0.52, 0.31, 0.50),
    "7C": (0.63, 0.46, 0.85),
    "9C": (0.76, 0.63, 1.50),
}
_GAMMA = 2.2


@dataclass(frozen=True)
class Water:
    jerlov: str = "II"
    depth_m: float = 5.0
    scattering_per_m: float = 0.12
    veil: float = 0.2  # brightness of open water, as a share of white


def submerge(clear: Array, distance_m: Array, water: Water) -> Array:
    """`clear` (H x W x 3) as seen through `water`. `distance_m` is a map of any resolution.

    The camera exposes for the colour that is absorbed least.
    """
    absorption = np.array(JERLOV[water.jerlov], np.float32)
    light = np.exp((absorption.min() - absorption) * water.depth_m)
    path_m = distance_m[..., None].astype(np.float32)
    direct = light * np.exp(-(absorption + water.scattering_per_m) * path_m)
    backscatter = 1 - np.exp(-(absorption / 2 + water.scattering_per_m) * path_m)
    size = clear.shape[1::-1]
    linear = cv2.pow(convert_depth(clear, np.float32), _GAMMA) * cv2.resize(direct, size)
    linear += cv2.resize(light * water.veil * backscatter, size)
    exposure = 0.7 / np.quantile(linear[::8, ::8], 0.995)
    seen = cv2.pow(linear * np.float32(min(exposure, 2)), 1 / _GAMMA)
    return convert_depth(seen.clip(0, 1), clear.dtype)
