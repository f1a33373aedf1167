"""Joins overlapping lines. Brightness passes gradually from one to the next, and detail quickly.

A plain mean would blur the detail, and cancel the shadows of opposite looks.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.mapping.render import Patch, View, patches
from seaglass.mapping.strips import Strip

_WEIGHT_COLUMNS = 64  # on each side
_FEATHER = 0.15  # of the range: how far a line fades towards the edge of its data
_DETAIL_PX = 20  # anything broader counts as brightness
_SHARPNESS = 6.0  # of the change of detail, over that of brightness


def blend(view: View, strips: Iterable[Strip]) -> Array:
    """The mosaic in a view, float32 with NaN where no line looked."""
    rim = _DETAIL_PX
    wider = view.part(-rim, -rim, view.width + 2 * rim, view.height + 2 * rim)
    totals, weights = np.zeros((2, 2, wider.height, wider.width))
    for strip in strips:
        poses = strip.poses()
        for patch in patches(wider, strip, poses):
            known = ~np.isnan(patch.value)
            value, level = np.where(known, patch.value, 0), _log_weight(strip, poses, patch)
            for total, summed, power in zip(totals, weights, (1, _SHARPNESS), strict=True):
                weight = np.exp(power * level, dtype=float) * known
                summed[patch.window] += weight
                total[patch.window] += weight * value
    with np.errstate(invalid="ignore"):
        gradual, quick = (totals / weights).astype(np.float32)
    # Targets and shadows are capped, or those of a hidden line would leave a smudge.
    step = np.clip(np.nan_to_num(gradual - quick), -0.3, 0.3)
    step = cv2.blur(cv2.blur(step, (rim + 1, rim + 1)), (rim + 1, rim + 1))
    return (quick * (1 + step))[rim:-rim, rim:-rim]


def _log_weight(strip: Strip, poses: Array, patch: Patch) -> Array:
    """High at a line's good range; low at nadir, at far range, and near the edge of its data."""
    values = strip.values()
    thin = max(strip.columns // _WEIGHT_COLUMNS, 1)
    row_m = max(np.ptp(poses["along_m"]) / len(poses), strip.cell_m)
    thin_rows = max(round(thin * strip.cell_m / row_m), 1)
    feather = max(_FEATHER * strip.columns / thin, 1)
    first = max(int(patch.row.min() / thin_rows - feather) - 2, 0) * thin_rows
    rows = np.s_[first : int(patch.row.max() + (feather + 3) * thin_rows) : thin_rows]
    known = np.pad(np.isfinite(values[rows, ::thin]), 1).view(np.uint8)
    inside = cv2.distanceTransform(known, cv2.DIST_L2, 5)[1:-1, 1:-1]
    ground_m = np.abs(np.arange(0, 2 * strip.columns, thin) + 0.5 - strip.columns) * strip.cell_m
    reach_m = np.maximum(poses["reach_m"][rows].max(axis=1, keepdims=True), strip.cell_m)
    nadir_m = np.clip(3 * poses["altitude_m"][rows, None], 0.25 * reach_m, 0.5 * reach_m)
    quality = 0.2 + 0.8 * np.sin(np.minimum(ground_m / nadir_m, 1) * np.pi / 2)
    quality *= 1 - 0.7 * np.minimum(ground_m / reach_m, 1) ** 1.5
    table = 12 * np.log(quality) - 22 * (1 - np.minimum(inside / feather, 1)) ** 2
    return cv2.remap(
        table.astype(np.float32),
        (patch.ground_m / np.float32(strip.cell_m) + np.float32(strip.columns - 0.5)) / thin,
        (patch.row - np.float32(first)) / thin_rows,
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
