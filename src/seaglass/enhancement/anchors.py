"""Ties a set's colour matrix to something of known colour: a grey card or a colour chart."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError
from seaglass.core.pixels import LUMA
from seaglass.enhancement.correction import fit_matrix

# The published sRGB values of the 24-patch ColorChecker Classic, row by row.
CHART = np.frombuffer(
    bytes.fromhex(
        "735244 c29682 627a9d 576c43 8580b1 67bdaa "
        "d67e2c 505ba6 c15a63 5e3c6c 9dbc40 e0a32e "
        "383d96 469449 af363c e7c71f bb5695 0885a1 "
        "f3f3f2 c8c8c8 a0a0a0 7a7a79 555555 343434 "
    ),
    np.uint8,
).reshape(4, 6, 3)
_BURNT, _BLACK = 0.98, 0.06
_MOST_CARD_SPREAD = 0.15
_MOST_CARD_GAIN = 2.0
_LEAST_CHART_CORRELATION = 0.85
# Where the water has left the chart no colour, the set's matrix stands and noise is not amplified.
_CHART_RIDGE = 1e-4
_PATCH_PX = 24

# Gives a region as float32 sRGB of this width and height, its corners being the region's.
Region = Callable[[Array, int, int], Array]


def corners_of(region: Sequence[float], width: int, height: int) -> Array:
    """Four (x, y), clockwise, from x, y, width, height or from four corners in any order."""
    if len(region) == 4:
        x, y, across, down = region
        region = (x, y, x + across, y, x + across, y + down, x, y + down)
    elif len(region) != 8:
        raise UsageError("a region is x,y,width,height, or the x,y of its four corners.")
    corners = np.array(region, np.float32).reshape(4, 2)
    if not ((corners >= 0) & (corners <= (width, height))).all():
        raise UsageError(f"the region does not lie within its {width} x {height} pixels.")
    corners = corners[np.argsort(np.arctan2(*(corners - corners.mean(0)).T[::-1]))]
    if cv2.contourArea(corners) < 9:
        raise UsageError("the region is too small: it must be at least 3 x 3 pixels.")
    return corners


def to_grey_card(matrix: Array, region: Region, corners: Array) -> Array:
    """The matrix with each channel scaled so that the card is neutral, and as bright as before."""
    pixels = region(corners, _PATCH_PX, _PATCH_PX).reshape(-1, 3)
    low, card, high = np.quantile(pixels, [0.1, 0.5, 0.9], axis=0)
    if card.max() > _BURNT or card.max() < _BLACK:
        raise UsageError("the grey card is burnt out or black. Use another photo of it.")
    if ((high - low) @ LUMA) / 2 > _MOST_CARD_SPREAD * card.max():
        raise UsageError("the region is not of one colour. Mark only the inside of the card.")
    restored = matrix @ [*card, 1]
    grey = max(restored @ LUMA, _BLACK)
    # A channel that is nearly black cannot be scaled up to grey, so the rest is added.
    gain = (grey / np.maximum(restored, 1e-3)).clip(1 / _MOST_CARD_GAIN, _MOST_CARD_GAIN)
    anchored = gain[:, None] * matrix
    anchored[:, 3] += grey - gain * restored
    return anchored


def to_chart(matrix: Array, region: Region, corners: Array) -> Array:
    """The matrix that gives the chart's patches their true colours. It may lie any way up."""
    truth = CHART.reshape(-1, 3) / 255

    def likeness(patches: Array) -> float:
        # Red is often lost. Green and blue, less what they share, still tell the patches apart.
        design = np.column_stack([patches, np.ones(len(patches))])
        fitted = design @ np.linalg.lstsq(design, truth[:, 1:])[0]
        return float(1 - (fitted - truth[:, 1:]).var() / truth[:, 1:].var()) ** 0.5

    patches = max((_patches(region, np.roll(corners, turn, 0)) for turn in range(4)), key=likeness)
    if not likeness(patches) >= _LEAST_CHART_CORRELATION:
        raise UsageError(
            "the region does not look like a 24-patch colour chart. "
            "Give the four outer corners of its patches."
        )
    exposed = patches.max(1) <= _BURNT
    if exposed.sum() < len(patches) / 2:
        raise UsageError("the chart is burnt out. Use another photo of it.")
    seen = patches[exposed]
    shortfall = truth[exposed] - (seen @ matrix[:, :3].T + matrix[:, 3])
    return matrix + fit_matrix(seen, seen + shortfall, _CHART_RIDGE) - np.eye(3, 4)


def _patches(region: Region, corners: Array) -> Array:
    """The median of the middle of each patch, 24 x 3."""
    rows, columns = CHART.shape[:2]
    grid = region(corners, columns * _PATCH_PX, rows * _PATCH_PX)
    middle = slice(_PATCH_PX // 3, -_PATCH_PX // 3)
    cells = grid.reshape(rows, _PATCH_PX, columns, _PATCH_PX, 3)[:, middle, :, middle]
    return np.median(cells, axis=(1, 3)).reshape(-1, 3)
