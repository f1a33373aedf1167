"""Finds labels, scale bars and logos that were drawn on both images, and so match perfectly."""

import cv2
import numpy as np

from seaglass.core.arrays import Array

_MOST_PIXELS = 20e6  # above any screenshot
_MARGIN_PX = 16  # takes in the box behind a label


def rigid_shift(points_a: Array, points_b: Array) -> Array | None:
    """The whole-pixel shift (x, y) by which many of the points moved, if there is one."""
    shifts, counts = np.unique(np.rint(points_b - points_a) @ (1, 1j), return_counts=True)
    commonest = shifts[counts.argmax()]
    many = counts.max() > 0.15 * len(points_a)
    return np.array([commonest.real, commonest.imag], int) if many else None


def shared_overlay(a: Array, b: Array, shift_px: Array) -> tuple[Array, Array] | None:
    """Masks of A and B, true around any drawing that they share under this shift (x, y).

    No two echoes are equal. So sharp, bright marks that are, on ground that is not, were drawn.
    """
    shift = shift_px[::-1]
    start, stop = np.maximum(-shift, 0), np.minimum(a.shape, b.shape - shift)
    if max(a.size, b.size) > _MOST_PIXELS or (stop <= start).any():
        return None
    in_a, in_b = (tuple(map(slice, start + by, stop + by)) for by in (0, shift))
    with np.errstate(all="ignore"):
        marks = _equal_marks(a[in_a].astype(np.float32), b[in_b].astype(np.float32))
    if marks is None or not marks.any():
        return None
    drawn_a, drawn_b = np.zeros(a.shape, bool), np.zeros(b.shape, bool)
    drawn_a[in_a] = drawn_b[in_b] = _with_margin(marks.view(np.uint8))
    return drawn_a, drawn_b


def _with_margin(marks: Array) -> Array:
    """Wide around labels, but narrow along ruled lines, or a grid would hide the whole image."""
    ruled = (marks.mean(axis=0) > 0.3) | (marks.mean(axis=1, keepdims=True) > 0.3)
    lines: Array = cv2.dilate(ruled.view(np.uint8), np.ones((3, 3), np.uint8))
    labels: Array = marks & ~lines
    return lines | cv2.dilate(labels, np.ones((2 * _MARGIN_PX + 1,) * 2, np.uint8))


def _equal_marks(a: Array, b: Array) -> Array | None:
    box = np.full(7, 1 / 7)
    detail_a, detail_b = (image - cv2.sepFilter2D(image, -1, box, box) for image in (a, b))
    some_a, some_b = detail_a[::5, ::5], detail_b[::5, ::5]
    live = (np.abs(some_a) > 1e-4 * np.abs(a[::5, ::5])) & np.isfinite(some_b)
    if not live.any():
        return None
    usual, apart = (np.median(np.abs(values[live])) for values in (some_a, some_a - some_b))
    if apart < 0.7 * usual:
        return None  # the ground is equal too: these are copies of one image
    height = np.minimum(detail_a, detail_b)
    sharp = height > 3 * usual
    equal = sharp & (np.abs(a - b) < 0.15 * height)
    equals, sharps = (cv2.blur(x.astype(np.float32), (21, 21)) for x in (equal, sharp))
    return equal & (equals > 0.04) & (equals > 0.6 * sharps)
