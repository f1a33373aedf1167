"""Draws strips on a map grid. Every pixel looks up its ping and range, so there are no holes."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.mapping.lines import swath_edges, within_sweep
from seaglass.mapping.strips import Strip
from seaglass.sonar.navigation import axes

_ACROSS_NODES = 33  # at which a piece's geometry is solved exactly
_END_ROWS = 0.75  # drawn past the last row, so that consecutive logs meet


@dataclass(frozen=True)
class View:
    """A grid of square pixels on the map. `corner` is the outer corner of pixel (0, 0)."""

    corner: tuple[float, float]
    cell_m: float
    width: int
    height: int
    up_deg: float = 0.0  # the bearing of the top of the picture

    @classmethod
    def around(cls, xy: Array, cell_m: float, margin_m: float = 0, up_deg: float = 0) -> "View":
        """The view that holds some points, with its corner on a multiple of the cell."""
        basis = cls((0, 0), cell_m, 0, 0, up_deg)
        pixels = basis.to_pixels(xy.reshape(-1, 2)) + 0.5
        low = np.floor(pixels.min(axis=0) - margin_m / cell_m)
        width, height = (np.ceil(pixels.max(axis=0) + margin_m / cell_m) - low).astype(int).tolist()
        return basis.part(low[0], low[1], max(width, 1), max(height, 1))

    @property
    def steps(self) -> Array:
        """Map metres for one pixel to the right, and for one down."""
        up, right = axes(np.array(self.up_deg))
        return np.array([right, -up]) * self.cell_m

    def to_map(self, pixels: Array) -> Array:
        return self.corner + (pixels + 0.5) @ self.steps

    def to_pixels(self, xy: Array) -> Array:
        return (xy - self.corner) @ self.steps.T / self.cell_m**2 - 0.5

    def part(self, left: float, top: float, width: int, height: int) -> "View":
        east, north = self.to_map(np.array([left, top]) - 0.5).tolist()
        return View((east, north), self.cell_m, width, height, self.up_deg)


@dataclass(frozen=True)
class Patch:
    """Part of a strip, as one window of a view sees it. Arrays have the window's shape."""

    window: tuple[slice, slice]
    value: Array  # NaN where the strip has nothing
    row: Array
    ground_m: Array  # negative to port


def patches(view: View, strip: Strip, poses: Array) -> Iterator[Patch]:
    """The strip in pieces that are each nearly straight."""
    edges = view.to_pixels(swath_edges(poses))
    for piece in within_sweep(poses["heading_deg"], 30, max(512, 2 * strip.columns)):
        # Neighbouring pieces overlap, so that no crack can open between them.
        piece = slice(max(piece.start - 2, 0), min(piece.stop + 2, len(poses)))
        spacing_m = max(np.ptp(poses["along_m"][piece]) / (piece.stop - piece.start), strip.cell_m)
        margin = 2 + spacing_m / view.cell_m
        size = [view.width, view.height]
        left, top = np.clip(edges[:, piece].min(axis=(0, 1)) - margin, 0, size).astype(int)
        right, bottom = np.clip(edges[:, piece].max(axis=(0, 1)) + margin, 0, size).astype(int)
        if right == left or bottom == top:
            continue
        part = view.part(left, top, right - left, bottom - top)
        row, ground_m = _look_up(part, poses[piece], spacing_m, strip.columns * strip.cell_m)
        seen = (row > -_END_ROWS) & (row < piece.stop - piece.start - 1 + _END_ROWS)
        seen &= np.abs(ground_m) < strip.columns * strip.cell_m
        x, y, width, height = cv2.boundingRect(seen.view(np.uint8))
        if width:
            crop = np.s_[y : y + height, x : x + width]
            row, ground_m = row[crop] + piece.start, ground_m[crop]
            window = np.s_[top + y : top + y + height, left + x : left + x + width]
            yield Patch(window, _sample(strip, row, ground_m, seen[crop]), row, ground_m)


def _look_up(view: View, poses: Array, spacing_m: float, reach_m: float) -> tuple[Array, Array]:
    """For each pixel: which of the poses looked at it, and at what distance to starboard."""
    heading_deg = (poses["heading_deg"].min() + poses["heading_deg"].max()) / 2
    frame = np.array(axes(np.array(heading_deg))[::-1]).T
    across, along = ((poses["xy"] - poses["xy"][0]) @ frame).T
    yaw = np.radians(np.clip(poses["heading_deg"] - heading_deg, -60, 60))
    nodes = np.linspace(across.min() - 1.05 * reach_m, across.max() + 1.05 * reach_m, _ACROSS_NODES)
    # Where each ping crosses each of several lines that run beside the track.
    crossing = along - (nodes[:, None] - across) * np.tan(yaw)
    # A yawing sonar sweeps far ground more than once. The middle sweep stands for them all.
    earliest = np.minimum.accumulate(crossing[:, ::-1], axis=1)[:, ::-1]
    crossing = (np.maximum.accumulate(crossing, axis=1) + earliest) / 2
    step_m = spacing_m / 2
    places = np.arange(crossing.min() - 4 * spacing_m, crossing.max() + 4 * spacing_m, step_m)
    count, far = np.arange(len(poses)), 1e6
    # Past either end, rows run on at the usual spacing.
    beyond = np.ones((len(nodes), 1)) * far * spacing_m
    crossing = np.hstack([crossing[:, :1] - beyond, crossing, crossing[:, -1:] + beyond])
    numbers = np.r_[-far, count, count[-1] + far]
    rows = np.array([np.interp(places, own, numbers) for own in crossing])
    ground_m = (nodes[:, None] - np.interp(rows, count, across)) / np.cos(
        np.interp(rows, count, yaw)
    )

    origin, right, down = (view.to_map(np.array([[0, 0], [1, 0], [0, 1]])) - poses["xy"][0]) @ frame
    to_table = np.column_stack([right - origin, down - origin, origin - [nodes[0], places[0]]])
    to_table = (to_table / [[nodes[1] - nodes[0]], [step_m]])[::-1]
    row, ground = (
        cv2.warpAffine(
            table.astype(np.float32),
            np.ascontiguousarray(to_table),
            (view.width, view.height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        for table in (rows, ground_m)
    )
    return row, ground


def _sample(strip: Strip, row: Array, ground_m: Array, seen: Array) -> Array:
    """Interpolate the strip, reading only the part that is needed."""
    values = strip.values()
    column = ground_m / np.float32(strip.cell_m) + np.float32(strip.columns - 0.5)
    (top, bottom), (left, right) = (
        np.clip(np.add(cv2.minMaxLoc(place, seen.view(np.uint8))[:2], [-1, 2]), 0, size).astype(int)
        for place, size in zip((row, column), values.shape, strict=True)
    )
    value = cv2.remap(
        values[top:bottom, left:right].astype(np.float32),
        column - np.float32(left),
        row - np.float32(top),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    value[~seen] = np.nan
    return value


def draw(view: View, strip: Strip) -> Patch:
    """One strip over the whole of a view."""
    layers = np.full((3, view.height, view.width), np.nan, np.float32)
    for patch in patches(view, strip, strip.poses()):
        known = np.isfinite(patch.value)
        for layer, own in zip(layers, (patch.value, patch.row, patch.ground_m), strict=True):
            np.copyto(layer[patch.window], own, where=known)
    return Patch(np.s_[:, :], *layers)
