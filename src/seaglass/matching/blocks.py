"""Measures, block by block, how far a warp is from the truth and how clearly that shows."""

from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.lighting import relight
from seaglass.matching.pose import pixel_grid
from seaglass.matching.scene import View
from seaglass.matching.warp import Warp

CELL = 8  # samples between blocks
REACH = 4  # samples searched each way
_CLEAR = 1.0  # the clarity from which a block is evidence
_BACKED = 0.25  # the evidence around a block that makes it more than chance

_SHIFTS = pixel_grid(np.arange(-REACH, REACH + 1), np.arange(-REACH, REACH + 1)).reshape(-1, 2)
_APART = ((_SHIFTS[:, None] - _SHIFTS) ** 2).sum(axis=2) > 4

Window = tuple[slice, slice]  # rows and columns of a view


@dataclass(frozen=True, eq=False)
class Blocks:
    """One row for each block that both images show."""

    points_a: Array
    points_b: Array  # where the block correlates best, with either sign
    evidence: Array  # 0 where that peak is not clear
    backed: Array  # whether blocks over other ground nearby peak at much the same shift

    def __len__(self) -> int:
        return len(self.evidence)

    @property
    def proof(self) -> float:
        """The evidence of the backed blocks. Chance gathers evidence too, but little of this."""
        return float(self.evidence @ self.backed)

    def __getitem__(self, chosen: Array) -> "Blocks":
        return Blocks(*(column[chosen] for column in vars(self).values()))


def join(parts: list[Blocks]) -> Blocks:
    return Blocks(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def measure(a: View, b: View, warp: Warp, window: Window) -> Blocks:
    """Lay B over a window of A, and correlate every block at each small shift."""
    rows, columns = (side // CELL for side in a.usable[window].shape)
    height, width = rows * CELL, columns * CELL
    top, left = window[0].start, window[1].start
    window = slice(top, top + height), slice(left, left + width)
    # One more cell all round holds the shifts. The warp is smooth, so it is taken once a cell.
    centres = pixel_grid(np.arange(-2, columns + 2), np.arange(-2, rows + 2)) * CELL
    centres = a.to_pixels(centres + np.add((left, top), (CELL - 1) / 2))
    coarse = b.to_samples(warp(centres)).astype(np.float32)
    margin = 2 * CELL - REACH
    places = cv2.resize(coarse, None, fx=CELL, fy=CELL)[margin:-margin, margin:-margin]
    laid = cv2.remap(b.texture, places, None, cv2.INTER_CUBIC)
    unshifted = slice(REACH, -REACH), slice(REACH, -REACH)
    shared = cv2.remap(b.usable, places[unshifted], None, cv2.INTER_NEAREST) * a.usable[window]
    fixed = a.texture[window] * shared

    def per_cell(values: Array) -> Array:
        return cv2.resize(values, (columns, rows), interpolation=cv2.INTER_AREA)

    cover, energy = per_cell(shared), per_cell(fixed * fixed)
    seen = (shared[CELL // 2 :: CELL, CELL // 2 :: CELL] > 0) & (cover > 0.5)
    products = cv2.merge(
        [per_cell(fixed * laid[y : y + height, x : x + width]) for x, y in _SHIFTS + REACH]
    )
    points_a = centres[2:-2, 2:-2][seen]

    def in_blocks_of(cells: int) -> Blocks:
        sums, power = (
            cv2.blur(values, (cells, cells), borderType=cv2.BORDER_CONSTANT)[seen]
            for values in (products, energy)
        )
        chance = np.sqrt(np.maximum(power, 0.05)) / (CELL * cells)
        shift, clarity = _peaks(relight(sums / chance[:, None]))
        # Blocks overlap, so each counts for one cell; and none counts for much.
        evidence = np.clip(clarity - _CLEAR, 0, 5) / (3 * cells)
        backed = _backing(seen, shift, evidence, cells) > _BACKED
        return Blocks(points_a, warp(points_a + shift * a.step), evidence, backed)

    small = in_blocks_of(3)
    if 2 * np.count_nonzero(small.evidence) > len(small):
        return small
    # Faint texture shows only over more ground.
    large = in_blocks_of(7)
    widespread = np.count_nonzero(large.evidence) > 0.4 * len(large)
    return large if widespread and large.proof > 2 * small.evidence.sum() else small


def _backing(seen: Array, shift: Array, evidence: Array, cells: int) -> Array:
    """The evidence, of like shift, in a ring of blocks that share no ground with each one."""
    reach = cells + 1
    ring = pixel_grid(*[np.arange(-reach, reach + 1)] * 2).reshape(-1, 2)
    ring = ring[np.abs(ring).max(axis=1) >= cells]
    inner = np.pad(seen, reach)
    grid = np.zeros((3, inner.size), np.float32)
    places = np.flatnonzero(inner)
    grid[:, places] = *shift.T, evidence
    clear = places[evidence > 0]
    x, y, weight = grid.take(clear[:, None] + ring @ (1, inner.shape[1]), axis=1)
    own_x, own_y, _ = grid[:, clear, None]
    backing = np.zeros(len(places))
    backing[evidence > 0] = (weight * ((x - own_x) ** 2 + (y - own_y) ** 2 < 1.5**2)).sum(axis=1)
    return backing


def _peaks(surfaces: Array) -> tuple[Array, Array]:
    """The shift of each surface's strongest peak, and its clarity.

    Clarity is the peak's lead over any other place, in standard deviations. A ridge has none.
    """
    each = np.arange(len(surfaces))
    best = np.abs(surfaces).argmax(axis=1)
    surfaces = surfaces * np.sign(surfaces[each, best])[:, None]
    peak = surfaces[each, best]
    elsewhere = surfaces * _APART[best]
    spread = np.sqrt((elsewhere**2).sum(axis=1) / _APART[best].sum(axis=1))
    interior = (np.abs(_SHIFTS[best]) < REACH).all(axis=1)
    clarity = interior * (peak - elsewhere.max(axis=1)) / np.maximum(spread, 1.0)
    shift = _SHIFTS[best].astype(float)
    for axis, stride in enumerate((1, 2 * REACH + 1)):
        before = surfaces[each, best - stride * interior]
        after = surfaces[each, best + stride * interior]
        shift[:, axis] += (after - before) / (2 * (peak - np.minimum(before, after)) + 1e-6)
    return shift, clarity
