"""Finds the one bright object, such as a wreck, that stands on otherwise plain seabed."""

from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.pose import pixel_grid
from seaglass.matching.scene import Scene

SHADOW = 0.55  # of the seabed's echo
LENGTH_SAMPLES = 36  # in a standard deviation along the hull, at most
_SURVEY_SAMPLES = 300_000
_LEAST_AREA_PX = 700  # anything smaller shows too little to be told from another
_ALONE = 0.6  # its share of all that is bright


@dataclass(frozen=True, eq=False)
class Hull:
    echo: Array  # the image, over the echo of the ground around the hull
    step: Array  # pixels (x, y) in a sample of that
    outline: Array  # (N, 2) pixels, convex
    centre: Array
    axes: Array  # 2 x 2; its columns are the standard deviations along and across, in pixels
    look: Array  # from the hull towards its shadow; 0 if it has none


def lone_hulls(a: Scene, b: Scene) -> tuple[Hull, Hull] | None:
    """One in each image, if both have one."""
    first = _lone_hull(a)
    second = first and _lone_hull(b)
    return (first, second) if first and second else None


def _lone_hull(scene: Scene) -> Hull | None:
    shrink = max(np.sqrt(scene.usable.size / _SURVEY_SAMPLES), 1)
    amplitude, usable = scene.averaged(np.full(2, shrink))
    if np.count_nonzero(usable[::6, ::6]) < 50:
        return None
    smooth = cv2.blur(amplitude, (3, 3)) / np.maximum(cv2.blur(usable, (3, 3)), 0.1)
    logged = np.log(smooth + 0.02 * smooth.mean() + 1e-30)
    level, spread = _seabed_level(logged, usable > 0)
    excess = np.maximum(logged - level - max(3 * spread, 0.25), 0) * usable
    # Shadows join the bright parts of one object.
    dark = (logged - level < np.log(SHADOW)) & (usable > 0)
    marked = (excess > 0) | dark
    _, labels = cv2.connectedComponents(cv2.dilate(marked.view(np.uint8), np.ones((3, 3))))
    shares = np.bincount(labels.ravel(), excess.ravel())
    if shares.max() <= _ALONE * shares.sum():
        return None
    own = (labels == shares.argmax()) & (excess > 0)
    bright = own & (excess > 0.3 * np.median(excess[own]))
    step = np.divide(scene.shape, usable.shape)[::-1]
    corners = cv2.convexHull(cv2.findNonZero(bright.view(np.uint8))).reshape(-1, 2)
    outline = ((corners + 0.5) * step - 0.5).astype(np.float32)
    moments = cv2.moments(outline)
    area = moments["m00"]
    if not _LEAST_AREA_PX < area < 0.3 * scene.area:
        return None
    xx, xy, yy = (moments[name] / area for name in ("mu20", "mu11", "mu02"))
    variances, directions = np.linalg.eigh([[xx, xy], [xy, yy]])
    x, y = directions[:, 1]
    axes = np.array([[x, -y], [y, x]]) * np.sqrt(variances[::-1])
    centre = np.array([moments["m10"], moments["m01"]]) / area
    shadow = (np.argwhere(dark & (labels == shares.argmax()))[:, ::-1] + 0.5) * step - 0.5
    look = (shadow - centre).sum(axis=0)
    echo, _ = scene.averaged(np.full(2, max(np.sqrt(variances[1]) / LENGTH_SAMPLES, 1)))
    step = np.divide(scene.shape, echo.shape)[::-1]
    return Hull(echo / np.exp(level[own].mean()), step, outline, centre, axes, look)


def _seabed_level(logged: Array, usable: Array) -> tuple[Array, float]:
    """A quadratic surface through the plain ground, and that ground's deviation from it."""
    rows, columns = (np.linspace(-1, 1, side, dtype=np.float32) for side in logged.shape)
    x, y = np.moveaxis(pixel_grid(columns, rows), -1, 0)
    terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)
    known, values = (layer[::6, ::6][usable[::6, ::6]] for layer in (terms, logged))
    apart = np.abs(values - np.median(values))
    for _ in range(4):
        plain = apart <= 3 * np.median(apart)
        surface = np.linalg.lstsq(known[plain], values[plain])[0]
        apart = np.abs(values - known @ surface)
    return terms @ surface, 1.48 * float(np.median(apart))
