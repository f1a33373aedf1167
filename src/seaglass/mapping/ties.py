"""Measures ties in one overlap: first roughly, from afar, and then finely."""

import hashlib
from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from seaglass.core.arrays import Array
from seaglass.mapping.lines import POSE, poses_at, seabed_xy
from seaglass.mapping.overlaps import TIE_CELL_PX, Overlap
from seaglass.mapping.render import draw
from seaglass.mapping.shifts import local_shifts, overall_shift, texture
from seaglass.matching.methods import register
from seaglass.matching.pose import Prior
from seaglass.sonar.navigation import axes

# One patch of seabed seen from two lines.
TIE = np.dtype(
    [
        ("line", "2i4"),
        ("pose", POSE, (2,)),  # on each line, by the navigation alone
        ("ground_m", "2f8"),  # on each line; negative to port
        ("cell", "2i4"),  # along and across the first line
        ("covariance", "(2,2)f8"),  # east and north, in square metres, up to a common factor
    ]
)
_FEWEST_PIXELS = 1000


def tie_id(tie: np.void, names: Sequence[str]) -> str:
    """Names a tie by its lines and its place on the first, which stay the same from run to run."""
    key = [names[line] for line in tie["line"]], tie["cell"].tolist()
    return "t" + hashlib.sha256(ascii(key).encode()).hexdigest()[:12]


class _Pair:
    """The two pictures of an overlap, and the middle of each tie cell in them."""

    def __init__(self, overlap: Overlap) -> None:
        self.overlap, view = overlap, overlap.view
        self.poses = [strip.poses() for strip in overlap.strips]
        self.drawn = [draw(view, strip) for strip in overlap.strips]
        self.masks = []
        for patch, poses in zip(self.drawn, self.poses, strict=True):
            # Near nadir, relief and errors of altitude move the echoes most.
            nadir_m = np.minimum(0.6 * poses["altitude_m"], 0.4 * poses["reach_m"].max(axis=1))
            rows = np.nan_to_num(patch.row).astype(int)
            self.masks.append(np.abs(patch.ground_m) > nadir_m.take(rows, mode="clip"))
        each_side = overlap.strips[0].columns // TIE_CELL_PX + 1
        cells = np.stack(np.meshgrid(overlap.cells, range(-each_side, each_side)), axis=-1)
        cells = cells.reshape(-1, 2)
        along_m, ground_m = (cells.T + 0.5) * TIE_CELL_PX * view.cell_m
        poses = poses_at(self.poses[0], along_m, self.poses[0]["along_m"])
        places = view.to_pixels(seabed_xy(poses, ground_m))
        shown = (_at(self.masks[0], places, 0) > 0) & (np.abs(poses["along_m"] - along_m) < 1e-3)
        self.cells, self.places = cells[shown], places[shown]

    @property
    def is_empty(self) -> bool:
        return not len(self.cells) or any(mask.sum() < _FEWEST_PIXELS for mask in self.masks)

    def textures(self, step: int) -> list[Array]:
        """Of both pictures, at a pixel `step` times as large; 0 where there is nothing."""
        textures = []
        for patch, mask in zip(self.drawn, self.masks, strict=True):
            height, width = np.array(mask.shape) // step
            value, share = (
                cv2.resize(
                    layer[: height * step, : width * step],
                    (width, height),
                    None,
                    0,
                    0,
                    cv2.INTER_AREA,
                )
                for layer in (np.where(mask, patch.value, np.float32(0)), mask.astype(np.float32))
            )
            textures.append(texture(value, share > 0.99))
        return textures

    def _seen(self, end: int, places: Array) -> tuple[Array, Array]:
        """The row of a strip, and the ground range, at points of its picture."""
        patch = self.drawn[end]
        return _at(patch.row, places, np.nan), _at(patch.ground_m, places, np.nan)

    def looks_apart(self, places: Array) -> Array:
        """The first line's direction of look less the second's, in the axes of the pictures."""
        looks = []
        for end, poses in enumerate(self.poses):
            row, ground_m = map(np.nan_to_num, self._seen(end, places))
            heading_deg = poses["heading_deg"].take(row.astype(int), mode="clip")
            starboard = axes(heading_deg - self.overlap.view.up_deg)[1] * (1, -1)
            looks.append(starboard * np.sign(ground_m)[:, None])
        return looks[0] - looks[1]

    def ties(self, chosen: Array, shift_px: Array, covariance_px: Array) -> Array:
        """TIE rows for the chosen cells, but not where the second line has no data."""
        ties = np.zeros(len(self.cells[chosen]), TIE)
        ties["line"], ties["cell"] = self.overlap.lines, self.cells[chosen]
        steps = self.overlap.view.steps
        ties["covariance"] = steps.T @ covariance_px @ steps
        for end, strip in enumerate(self.overlap.strips):
            row, ties["ground_m"][:, end] = self._seen(end, self.places[chosen] + end * shift_px)
            logged = strip.logged_poses()
            ties["pose"][:, end] = poses_at(logged, np.nan_to_num(row), np.arange(len(logged)))
        return ties[np.isfinite(ties["ground_m"]).all(axis=1)]


def _at(layer: Array, places: Array, outside: float) -> Array:
    return map_coordinates(layer, places.T[::-1], order=1, output=float, cval=outside)


def rough_ties(overlap: Overlap) -> Array:
    """Ties good to a few pixels, from a search as wide as the navigation may be out."""
    pair = _Pair(overlap)
    if pair.is_empty:
        return np.zeros(0, TIE)
    reach_px = overlap.search_m / overlap.view.cell_m
    a, b = (np.square(patch.value) for patch in pair.drawn)
    prior = Prior(affine=np.eye(2, 3), max_shift_px=reach_px, max_turn_deg=5)
    found = register(a, b, mask_a=pair.masks[0], mask_b=pair.masks[1], prior=prior)
    if found:
        gaps = np.abs(pair.places[:, None] - found.points_a).max(axis=2).min(axis=1)
        near = pair.places[chosen := gaps < TIE_CELL_PX]
        return pair.ties(chosen, found.a_to_b(near) - near, np.eye(2))
    # Seabed too faint to match block by block may still match as a whole.
    looks = pair.looks_apart(pair.places)
    across = looks[np.hypot(*looks.T).argmax()]
    for step in (2, 1, 4):
        first, second = pair.textures(step)
        shift = overall_shift(first, second, int(reach_px / step) + 1, across)
        if shift is not None:
            return pair.ties((pair.cells % 2 == 0).all(axis=1), shift * step, 4 * np.eye(2))
    return np.zeros(0, TIE)


def fine_ties(overlap: Overlap) -> Array:
    """Ties good to part of a pixel, between strips that are already roughly aligned."""
    pair = _Pair(overlap)
    ties = [np.zeros(0, TIE)]
    if pair.is_empty:
        return ties[0]
    shared = cv2.blur((pair.masks[0] & pair.masks[1]).astype(np.float32), (21, 21))
    wanted = _at(shared, pair.places, 0) > 0.4
    # Larger pixels reach farther, and find faint texture. They fill in where the finest fail.
    for step in (1, 2):
        tried = np.flatnonzero(wanted & (pair.cells % step == 0).all(axis=1))
        if not len(tried):
            break
        first, second = pair.textures(step)
        places = np.minimum(pair.places[tried] / step + 0.5, np.array(first.shape[::-1]) - 1)
        shifts = local_shifts(
            first, second, places.astype(int), pair.looks_apart(pair.places[tried])
        )
        chosen = tried[shifts.found]
        ties.append(pair.ties(chosen, shifts.shift * step, shifts.covariance * step**2))
        wanted[chosen] = False
    return np.concatenate(ties)
