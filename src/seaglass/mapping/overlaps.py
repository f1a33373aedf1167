"""Finds where lines see the same seabed, and measures ties there."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from seaglass.core.arrays import Array
from seaglass.mapping.lines import POSE, poses_at, seabed_xy
from seaglass.mapping.render import Patch, View, draw
from seaglass.mapping.strips import Strip
from seaglass.sonar.navigation import axes

TIE_CELL_PX = 24  # a square of this side, on the first line, gives at most one tie to the second
_STRETCH_CELLS = 24  # of a line, matched at once
_MOST_PARTNERS = 8  # of one stretch, so that many passes over a wreck do not cost their square
_NARROWEST_PX = 24

# One rock seen from two lines. The last axis of each field is the line.
TIE = np.dtype(
    [
        ("line", "2i4"),
        ("pose", POSE, (2,)),  # by the navigation alone
        ("ground_m", "2f8"),  # negative to port
        ("cell", "2i4"),  # along and across the first line
    ]
)


def tie_id(tie: np.void, names: Sequence[str]) -> str:
    """Names a tie by its lines and its place on the first, which stay the same from run to run."""
    key = [names[line] for line in tie["line"]], tie["cell"].tolist()
    return "t" + hashlib.sha256(ascii(key).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Overlap:
    """One task of matching: a stretch of one line against another line. It holds no pixels."""

    lines: tuple[int, int]
    strips: tuple[Strip, Strip]
    stretch: int
    view: View
    search_m: float


def find_overlaps(
    strips: Sequence[Strip], stations: Sequence[Array], search_m: float
) -> list[Overlap]:
    """The overlaps between lines, each given by its strip and its (corrected) stations."""
    cell_m = strips[0].cell_m
    stretch_m = _STRETCH_CELLS * TIE_CELL_PX * cell_m
    owner = np.repeat(np.arange(len(stations)), [len(own) for own in stations])
    everywhere = KDTree(np.concatenate([own["xy"] for own in stations]))
    trees = [KDTree(own["xy"]) for own in stations]
    widest_m = max(own["reach_m"].max() for own in stations)
    overlaps = []
    for first, own in enumerate(stations):
        for stretch in np.unique(own["along_m"] // stretch_m).astype(int).tolist():
            ends = np.clip(
                np.array([0, 1]) * stretch_m + stretch * stretch_m, *own["along_m"][[0, -1]]
            )
            poses = poses_at(own, np.linspace(ends[0], ends[1], 25), own["along_m"])
            ground_m = np.linspace(-poses["reach_m"][:, 0], poses["reach_m"][:, 1], 33)
            points = np.concatenate([seabed_xy(poses, across) for across in ground_m])
            radius_m = stretch_m / 2 + 2 * widest_m + search_m
            near = np.unique(owner[everywhere.query_ball_point(poses["xy"][12], radius_m)])
            shared = {
                int(second): _covers(stations[second], trees[second], points, search_m / 2)
                for second in near[near > first]
            }
            for second in sorted(shared, key=lambda line: -shared[line].sum())[:_MOST_PARTNERS]:
                if not shared[second].any():
                    break
                up_deg = float(poses["heading_deg"].mean())
                margin_m = search_m / 2 + TIE_CELL_PX * cell_m
                view = View.around(points[shared[second]], cell_m, margin_m, up_deg)
                pair = strips[first], strips[second]
                overlaps.append(Overlap((first, second), pair, stretch, view, search_m))
    return overlaps


def _covers(stations: Array, tree: KDTree, points: Array, margin_m: float) -> Array:
    nearest = stations[tree.query(points)[1]]
    along, across = (
        ((points - nearest["xy"]) * axis).sum(axis=1) for axis in axes(nearest["heading_deg"])
    )
    port, starboard = nearest["reach_m"].T + margin_m
    step_m = np.diff(stations["along_m"]).max()
    return (np.abs(along) < margin_m + 2 * step_m) & (across > -port) & (across < starboard)


def match_overlap(overlap: Overlap) -> Array:
    """The TIE rows of an overlap; none if its two pictures do not match."""
    from seaglass.matching.methods import register
    from seaglass.matching.pose import Prior

    cell_m = overlap.view.cell_m
    logged = [strip.logged_poses() for strip in overlap.strips]
    drawn = [draw(overlap.view, strip) for strip in overlap.strips]
    masks = [_usable(patch, poses) for patch, poses in zip(drawn, logged, strict=True)]
    if min(mask.sum() for mask in masks) < 4 * _NARROWEST_PX**2:
        return np.zeros(0, TIE)
    prior = Prior(affine=np.eye(2, 3), max_shift_px=overlap.search_m / cell_m, max_turn_deg=5)
    a, b = (np.square(patch.value) for patch in drawn)
    found = register(a, b, mask_a=masks[0], mask_b=masks[1], prior=prior)
    if not found.found:
        return np.zeros(0, TIE)

    # For each point: its row and ground range on the first line, then on the second.
    places = np.column_stack(
        [
            map_coordinates(layer, points.T[::-1], order=1, output=float, cval=np.nan)
            for patch, points in zip(drawn, (found.points_a, found.points_b), strict=True)
            for layer in (patch.row, patch.ground_m)
        ]
    )
    places = places[np.isfinite(places).all(axis=1)]
    along_m = np.interp(places[:, 0], np.arange(len(logged[0])), logged[0]["along_m"])
    cells = (np.column_stack([along_m, places[:, 1]]) // (TIE_CELL_PX * cell_m)).astype(int)
    members = defaultdict(list)
    for cell, place in zip(map(tuple, cells.tolist()), places, strict=True):
        if cell[0] // _STRETCH_CELLS == overlap.stretch:
            members[cell].append(place)
    ties = np.zeros(len(members), TIE)
    if len(ties):
        means = np.array([np.mean(own, axis=0) for own in members.values()])
        ties["line"], ties["cell"], ties["ground_m"] = overlap.lines, list(members), means[:, 1::2]
        for end, poses in enumerate(logged):
            ties["pose"][:, end] = poses_at(poses, means[:, 2 * end], np.arange(len(poses)))
    return ties


def _usable(patch: Patch, poses: Array) -> Array:
    """Away from nadir, where relief and altitude errors move the echoes most."""
    rows = np.nan_to_num(patch.row).astype(int).clip(0, len(poses) - 1)
    nadir_m = np.minimum(0.8 * poses["altitude_m"], 0.4 * poses["reach_m"].max(axis=1))
    return np.abs(patch.ground_m) > nadir_m[rows]
