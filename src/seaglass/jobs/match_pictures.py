"""Pictures of a match: the inliers side by side, and B on A's grid."""

import textwrap
from itertools import product
from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.pose import inside, pixel_grid, scale_of
from seaglass.matching.result import Match
from seaglass.media.photo import Photo, writable_format, write_photo
from seaglass.media.stills.metadata import Metadata

_MOST_PLOT_PIXELS = 3e6  # of the larger image
_LONGEST_PLOT_PX = 8000
_MOST_LINES = 24
_MOST_DOTS = 3000
_MARGIN_PX = 12
_LINE_HEIGHT_PX = 22
_TILE_PX, _NODE_PX = 1024, 4
_GEOREFERENCE_TAGS = {33550, 33922, 34264, 34735, 34736, 34737}


def stretched(strength: Array) -> Array:
    """uint8 for display, with missing data black."""
    sample = strength.ravel()[:: strength.size // 200_000 | 1].astype(np.float32)
    sample = sample[np.isfinite(sample)]
    # The lowest value is often padding, far below the rest.
    sample = sample[sample > sample.min(initial=np.inf)]
    low, high = np.percentile(sample, [0.3, 99.7]) if sample.size else (0, 255)
    levels = (np.clip(strength, low, high, dtype=np.float32) - low) * (255 / (high - low or 1))
    return np.nan_to_num(levels, copy=False).astype(np.uint8)


def draw_matches(a: Array, b: Array, found: Match) -> Array:
    """RGB of A beside B. An inlier has the same colour in both, and a few are joined by lines."""
    largest, longest = max(a.size, b.size), max(*a.shape, *b.shape)
    zoom = min(1.0, np.sqrt(_MOST_PLOT_PIXELS / largest), _LONGEST_PLOT_PX / longest)
    panels = [_shrunk(stretched(image), zoom) for image in (a, b)]
    width = max(sum(panel.shape[1] for panel in panels) + 3 * _MARGIN_PX, 480)
    caption = textwrap.wrap(f"{found.method}: {found.describe()}", width // 9)
    top = _LINE_HEIGHT_PX * len(caption) + _MARGIN_PX
    canvas = np.full((top + max(map(len, panels)) + _MARGIN_PX, width, 3), 24, np.uint8)
    for row, text in enumerate(caption, 1):
        origin = _MARGIN_PX, _LINE_HEIGHT_PX * row
        cv2.putText(canvas, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (235,) * 3, 1, cv2.LINE_AA)
    left, places = _MARGIN_PX, []
    for panel, points in zip(panels, (found.points_a, found.points_b), strict=True):
        canvas[top : top + len(panel), left : left + panel.shape[1]] = panel[..., None]
        places.append((points + 0.5) * zoom - 0.5 + (left, top))
        left += panel.shape[1] + _MARGIN_PX
    if found:
        _draw_inliers(canvas, *places)
    return canvas


def _shrunk(grey: Array, zoom: float) -> Array:
    width, height = (max(round(side * zoom), 1) for side in grey.shape[::-1])
    return cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)


def _draw_inliers(canvas: Array, in_a: Array, in_b: Array) -> None:
    height = cv2.normalize(in_a[:, 1:], np.empty(0), 30, 235, cv2.NORM_MINMAX).astype(np.uint8)
    colours = cv2.applyColorMap(height, cv2.COLORMAP_TURBO)[:, 0, ::-1].tolist()
    ends = np.rint(np.stack([in_a, in_b], axis=1) * 16).astype(int).tolist()
    order = np.random.default_rng(0).permutation(len(ends))
    for rank, index in enumerate(order[:_MOST_DOTS]):
        joined = rank < _MOST_LINES
        for end in ends[index]:
            cv2.circle(canvas, end, 56 if joined else 20, colours[index], -1, cv2.LINE_AA, 4)
        if joined:
            cv2.line(canvas, ends[index][0], ends[index][1], colours[index], 1, cv2.LINE_AA, 4)


def lay_on_a(b: Array, found: Match) -> Array:
    """B (H x W, or H x W x C) resampled on A's grid. Beyond B it is 0, or NaN for floats."""
    blank = np.nan if b.dtype.kind == "f" else 0
    laid = np.full(found.shape_a + b.shape[2:], blank, b.dtype)
    scale = scale_of(found.affine) if found.affine is not None else 1.0
    if scale > 1.3:
        b = cv2.GaussianBlur(b, (0, 0), 0.4 * scale).reshape(b.shape)  # against aliasing
    # The warp is smooth, so it is taken every few pixels, with one node more all round.
    nodes = np.arange(-1, _TILE_PX // _NODE_PX + 1) * _NODE_PX + (_NODE_PX - 1) / 2
    for top, left in product(*(range(0, side, _TILE_PX) for side in found.shape_a)):
        tile = laid[top : top + _TILE_PX, left : left + _TILE_PX]
        rows, columns = (nodes[: side // _NODE_PX + 3] for side in tile.shape[:2])
        coarse = found.a_to_b(pixel_grid(left + columns, top + rows))
        places = cv2.resize(coarse.astype(np.float32), None, fx=_NODE_PX, fy=_NODE_PX)
        places = places[_NODE_PX:, _NODE_PX:][: tile.shape[0], : tile.shape[1]]
        shown = inside(places, b.shape)
        if shown.any():
            # OpenCV resamples nothing over 32,767 px long, so B is cut to what the tile needs.
            x, y = np.maximum(coarse.min(axis=(0, 1)), 0).astype(int).tolist()
            right, bottom = coarse.max(axis=(0, 1)).astype(int) + 2
            places = places - np.array([x, y], np.float32)
            part = b[y:bottom, x:right]
            part = cv2.remap(part, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            tile[shown] = part.reshape(tile.shape)[shown]
    return laid


def write_warped(path: Path, a: Photo, b: Photo, found: Match, *, overwrite: bool) -> None:
    """Keeps B's colours and depth where the format can, and A's place on the map."""
    pixels = b.pixels
    if b.alpha is not None:
        pixels = pixels * (b.alpha[..., None] > 0)
    if pixels.dtype.kind == "f" and writable_format(path).name != "tiff":
        pixels = stretched(pixels)
    tags = cast(dict[int, Any], a.metadata.native.get("tiff", {}))
    place = {code: tag for code, tag in tags.items() if code in _GEOREFERENCE_TAGS}
    photo = Photo(lay_on_a(pixels, found), metadata=Metadata(native={"tiff": place}))
    write_photo(path, photo, overwrite=overwrite)
