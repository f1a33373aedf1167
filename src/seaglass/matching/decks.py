"""Matches a lone wreck whose shadows fall different ways in two images.

Any two hulls of one size fit by their outlines, so the decks must agree too. Shadows and the
glint of walls depend on the look, and are left out. Even so one deck is slight evidence, which
suffices only near a given pose.
"""

from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.hulls import LENGTH_SAMPLES, SHADOW, Hull
from seaglass.matching.pose import Prior, invert, scale_of, through, transform, turn
from seaglass.matching.result import Finding
from seaglass.matching.warp import Warp

_REACH = 8  # samples searched each way
_LEAST_DECK = 500  # samples lit in both images
_SAME_SIDE = 0.55  # the correlation below which two decks that are lit alike are not one
# A like outline alone can give this much proof, and then the decks must agree closely.
_OUTLINE_PROOF, _CLOSELY = 15.0, 0.75
_EVERY_PART = 0.3  # the correlation that bow, middle and stern each need
# Scores, out of 2: the correlation of the outlines plus that of the decks.
_CONVINCES = 1.2
_MIRRORED = 1.7  # a true opposite look is lit as a mirror image is, and can come close to this


@dataclass(frozen=True, eq=False)
class _Chart:
    """A hull drawn lengthwise."""

    highlights: Array
    deck: Array  # its markings, and 0 where they do not show
    shown: Array  # 0 or 1
    to_pixels: Array


@dataclass(frozen=True, eq=False)
class _Overlay:
    score: float
    a: _Chart
    b: _Chart  # cut to the size of `a`

    @property
    def shared(self) -> Array:
        return self.a.shown * self.b.shown > 0

    def agreement(self, parts: int) -> list[float]:
        """The correlation of the decks in equal parts along the hull."""
        first, second = (
            np.array_split(chart.deck.T[self.shared.T], parts) for chart in (self.a, self.b)
        )
        pairs = zip(first, second, strict=True)
        return [float(x @ y / np.sqrt((x @ x) * (y @ y) + 1e-9)) for x, y in pairs]


def match_decks(a: Hull, b: Hull, prior: Prior) -> Finding | None:
    """The prior's map, turned, scaled and shifted onto the wreck, if that is the same one."""
    linear = prior.affine[:, :2]
    best = None if _lit_alike(a, b, linear) else _overlay(a, b, linear, mirrored=False)
    if best is None or best.shared.sum() < _LEAST_DECK:
        return None
    # Small decks agree by chance more easily.
    needed = _CONVINCES + 5 / np.sqrt(best.shared.sum())
    if best.score < needed or min(best.agreement(parts=3)) < _EVERY_PART:
        return None
    if _is_mirrored(a, b, linear):
        return None

    rows, columns = np.nonzero(best.shared)
    tried = (rows % 4 == 0) & (columns % 4 == 0)
    agree = tried & (cv2.blur(best.a.deck * best.b.deck, (7, 7))[rows, columns] > 0)
    samples = np.column_stack([columns, rows])[agree]
    points_a, points_b = (transform(chart.to_pixels, samples) for chart in (best.a, best.b))
    affine = best.b.to_pixels @ np.vstack([invert(best.a.to_pixels), (0, 0, 1)])
    if not agree.any() or not prior.allows(points_a, points_b, affine):
        return None
    confidence = best.score / (best.score + needed)
    return Finding(points_a, points_b, Warp.flat(affine), int(tried.sum()), confidence)


def decks_differ(a: Hull, b: Hull, affine: Array, proof: float) -> bool:
    """Whether a map lays one hull on another that is lit alike, but has other markings."""
    frame, half, beam = _layout(a, affine)
    apart = np.linalg.solve(b.axes, transform(affine, a.centre) - b.centre)
    if np.linalg.norm(apart) > 1 or not _lit_alike(a, b, affine[:, :2]):
        return False
    moved = replace(b, centre=transform(affine, a.centre))
    laid = _slide(
        _chart(a, frame, half, beam), _chart(moved, affine[:, :2] @ frame, half + _REACH, beam)
    )
    needed = _CLOSELY if proof < _OUTLINE_PROOF else _SAME_SIDE
    return bool(laid.shared.sum() >= _LEAST_DECK and laid.agreement(parts=1)[0] < needed)


def _is_mirrored(a: Hull, b: Hull, linear: Array) -> bool:
    mirror = _overlay(a, b, linear, mirrored=True)
    return mirror is not None and mirror.score > _MIRRORED


def _lit_alike(a: Hull, b: Hull, linear: Array) -> bool:
    """Whether the shadows fall within 45 degrees of each other."""
    look = linear @ a.look
    return bool(look @ b.look > 0.7 * np.linalg.norm(look) * np.linalg.norm(b.look))


def _layout(a: Hull, linear: Array) -> tuple[Array, Array, float]:
    """The frame, half size and beam of a chart of A, no finer than B's pixels."""
    size = np.linalg.norm(a.axes, axis=0)
    step = max(size[0] / LENGTH_SAMPLES, 1 / scale_of(linear), 1)
    return a.axes / size * step, np.ceil(2.3 * size / step + 3).astype(int), size[1] / step


def _overlay(a: Hull, b: Hull, linear: Array, *, mirrored: bool) -> _Overlay | None:
    """The best fit of B on A, near the one that makes their lengths and headings agree."""
    frame, half, beam = _layout(a, linear)
    along = np.linalg.solve(linear @ frame, b.axes[:, 0])
    stretch = np.linalg.norm(along) / np.linalg.solve(frame, a.axes)[0, 0]
    if not 0.7 < stretch < 1.4:
        return None
    along *= np.sign(along[0])
    aligned = linear @ frame @ turn(np.degrees(np.arctan2(*along[::-1]))) * stretch
    aligned *= 1, -1 if mirrored else 1
    fixed = _chart(a, frame, half, beam)

    def tried(pose: Array) -> _Overlay:
        return _slide(fixed, _chart(b, pose, half + _REACH, beam))

    for degrees, sizes in (2.0, (0.94, 0.97, 1, 1.03, 1.06)), (0.8, (0.988, 1, 1.012)):
        poses = [aligned @ turn(degrees * way) * by for way, by in product((-1, 0, 1), sizes)]
        best = max(map(tried, poses), key=lambda overlay: overlay.score)
        aligned = best.b.to_pixels[:, :2]
    return best


def _slide(a: _Chart, b: _Chart) -> _Overlay:
    def summed(first: Array, second: Array) -> Array:
        return cv2.matchTemplate(second, first, cv2.TM_CCORR)

    power = summed(a.deck**2, b.shown) * summed(a.shown, b.deck**2)
    scores = summed(a.deck, b.deck) / np.sqrt(np.maximum(power, 1))
    scores += cv2.matchTemplate(b.highlights, a.highlights, cv2.TM_CCOEFF_NORMED)
    _, score, _, (x, y) = cv2.minMaxLoc(scores)
    cut = slice(y, y + a.deck.shape[0]), slice(x, x + a.deck.shape[1])
    to_pixels = through(b.to_pixels[:, :2], np.zeros(2), transform(b.to_pixels, np.array([x, y])))
    return _Overlay(score, a, _Chart(b.highlights[cut], b.deck[cut], b.shown[cut], to_pixels))


def _chart(hull: Hull, frame: Array, half: Array, beam: float) -> _Chart:
    """`frame` takes samples to pixels. `half` the chart's size, and `beam`, are in samples."""
    to_pixels = through(frame, half, hull.centre)
    to_echo = through(frame / hull.step[:, None], half, (hull.centre + 0.5) / hull.step - 0.5)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    echo = cv2.warpAffine(hull.echo, to_echo, (2 * half + 1).tolist(), flags=flags)
    outline = np.rint(transform(invert(to_pixels), hull.outline)).astype(np.int32)
    filled = cv2.fillConvexPoly(np.zeros(echo.shape, np.uint8), outline, (1,))
    within: Array = cv2.distanceTransform(filled, cv2.DIST_L2, 3) > 0.3 * beam + 1.5

    smooth = _blurred(echo, 0.7)
    lit = smooth[within & (smooth > SHADOW)]
    glint = 1.5 * np.percentile(lit, 75) if lit.size else 0
    plain: Array = ((smooth > SHADOW) & (smooth <= glint)).view(np.uint8)
    plain = cv2.erode(plain, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    shown = (within & (plain > 0)).astype(np.float32)
    logged = np.log(echo + 0.1) * shown
    fine, broad = (_blurred(logged, sigma) / (_blurred(shown, sigma) + 1e-6) for sigma in (1, 6))
    marks = (fine - broad) * shown
    deck = np.tanh(marks / (1.5 * np.sqrt((marks**2).sum() / (shown.sum() + 1)) + 1e-9))
    return _Chart(np.log(np.maximum(_blurred(echo, 1), 1.1)), deck, shown, to_pixels)


def _blurred(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma)
