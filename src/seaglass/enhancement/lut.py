"""A colour matrix as a 3D look-up table in the .cube format, for video editors."""

import numpy as np

from seaglass.core.arrays import Array

_POINTS = 33


def cube_text(matrix: Array, strength: float = 1.0) -> str:
    """The table of a 3 x 4 matrix on [r, g, b, 1]. As the format demands, red varies fastest."""
    colours = np.indices((_POINTS,) * 3).reshape(3, -1)[::-1].T / (_POINTS - 1)
    corrected = colours + strength * (colours @ matrix[:, :3].T + matrix[:, 3] - colours)
    rows = (f"{r:.6f} {g:.6f} {b:.6f}\n" for r, g, b in corrected.clip(0, 1).tolist())
    return f'TITLE "Seaglass"\nLUT_3D_SIZE {_POINTS}\n' + "".join(rows)
