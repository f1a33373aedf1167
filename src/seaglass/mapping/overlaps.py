"""Finds where lines see the same seabed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from seaglass.core.arrays import Array
from seaglass.mapping.lines import poses_at, seabed_xy
from seaglass.mapping.render import View
from seaglass.mapping.strips import Strip
from seaglass.sonar.navigation import axes

TIE_CELL_PX = 12  # a square of this side, on the first line, gives at most one tie to the second
_STRETCH_CELLS = 32  # of a line, matched at once
_MOST_PARTNERS = 8  # of one stretch, so that many passes over a wreck do not cost their square


@dataclass(frozen=True)
class Overlap:
    """One task of matching: a stretch of one line against another line. It holds no pixels."""

    lines: tuple[int, int]
    strips: tuple[Strip, Strip]
    cells: range  # of ties, along the first line
    view: View
    search_m: float


def find_overlaps(
    strips: Sequence[Strip], stations: Sequence[Array], search_m: float
) -> list[Overlap]:
    """The overlaps between lines, each given by its strip and its (corrected) stations."""
    cell_m = strips[0].cell_m
    tie_m = TIE_CELL_PX * cell_m
    owner = np.repeat(np.arange(len(stations)), [len(own) for own in stations])
    everywhere = KDTree(np.concatenate([own["xy"] for own in stations]))
    trees = [KDTree(own["xy"]) for own in stations]
    widest_m = max(own["reach_m"].max() for own in stations)
    overlaps = []
    for first, own in enumerate(stations):
        ends_m = own["along_m"][[0, -1]]
        cells = np.arange(ends_m[0] // tie_m, ends_m[1] // tie_m + 1, dtype=int)
        for stretch in np.array_split(cells, -(-len(cells) // _STRETCH_CELLS)):
            span = range(stretch[0], stretch[-1] + 1)
            ends = np.clip([span.start * tie_m, span.stop * tie_m], ends_m[0], ends_m[1])
            poses = poses_at(own, np.linspace(ends[0], ends[1], 25), own["along_m"])
            ground_m = np.linspace(-poses["reach_m"][:, 0], poses["reach_m"][:, 1], 33)
            points = np.concatenate([seabed_xy(poses, across) for across in ground_m])
            radius_m = np.ptp(ends) / 2 + 2 * widest_m + search_m
            near = np.unique(owner[everywhere.query_ball_point(poses["xy"][12], radius_m)])
            shared = {
                int(second): _covers(stations[second], trees[second], points, search_m / 2)
                for second in near[near > first]
            }
            for second in sorted(shared, key=lambda line: -shared[line].sum())[:_MOST_PARTNERS]:
                if not shared[second].any():
                    break
                up_deg = float(poses["heading_deg"].mean())
                margin_m = search_m / 2 + tie_m
                view = View.around(points[shared[second]], cell_m, margin_m, up_deg)
                pair = strips[first], strips[second]
                overlaps.append(Overlap((first, second), pair, span, view, search_m))
    return overlaps


def _covers(stations: Array, tree: KDTree, points: Array, margin_m: float) -> Array:
    nearest = stations[tree.query(points)[1]]
    along, across = (
        ((points - nearest["xy"]) * axis).sum(axis=1) for axis in axes(nearest["heading_deg"])
    )
    port, starboard = nearest["reach_m"].T + margin_m
    step_m = np.diff(stations["along_m"]).max()
    return (np.abs(along) < margin_m + 2 * step_m) & (across > -port) & (across < starboard)
