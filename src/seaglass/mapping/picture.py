"""A picture of the survey before and after alignment: the whole site, and a close look."""

from collections.abc import Sequence

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.mapping.align import Alignment
from seaglass.mapping.blend import blend
from seaglass.mapping.render import View, draw
from seaglass.mapping.solve import tie_points
from seaglass.mapping.strips import Strip
from seaglass.mapping.survey import Survey

_SIDE_PX, _CAPTION_PX, _GAP_PX = 720, 34, 6
_CLOSE_PX = 360, 240  # cells of the strips in a close look, each drawn twice as large
_TRACK, _FRAME, _TEXT = (255, 190, 60), (90, 200, 255), (235, 235, 235)


def before_and_after(survey: Survey, alignment: Alignment, canvas: View) -> Array:
    """RGB. If no line was moved, there is only the first panel."""
    strips, coarse = survey.strips, survey.match_strips or survey.strips
    logged = [line.stations for line in survey.lines]
    if not alignment.used.any():
        return _captioned(_overview(survey, canvas, coarse, logged, None), "Navigation only")
    close, pair = _telling_place(alignment, strips)
    columns = []
    for title, whole_strips, close_strips, stations in [
        ("Navigation only", coarse, strips, logged),
        ("Aligned", alignment.apply(coarse), alignment.apply(strips), alignment.stations(survey)),
    ]:
        whole = _captioned(_overview(survey, canvas, whole_strips, stations, close), title)
        first, second = (survey.tone.grey(draw(close, close_strips[line]).value) for line in pair)
        colours = cv2.merge([first, second, first])
        colours = cv2.resize(cv2.GaussianBlur(colours, (0, 0), 0.7), None, fx=2, fy=2)
        caption = f"One line in magenta, another in green; {close.width * close.cell_m:.0f} m wide"
        columns.append(np.vstack([whole, _captioned(colours, caption)]))
    return np.hstack([columns[0], np.zeros((len(columns[0]), _GAP_PX, 3), np.uint8), columns[1]])


def _telling_place(alignment: Alignment, strips: Sequence[Strip]) -> tuple[View, Array]:
    """Of a few ties with a larger than usual error, the one with most to see; and its lines."""
    ties = alignment.ties[alignment.used]
    error_m = np.hypot(*np.diff(tie_points(ties), axis=1)[:, 0].T)
    ties = ties[error_m >= np.percentile(error_m, 40)]
    ties = ties[:: -(-len(ties) // 12)]
    moved, cell_m = alignment.apply(strips), strips[0].cell_m
    to_corner = np.multiply(_CLOSE_PX, (-cell_m / 2, cell_m / 2))
    corners = tie_points(ties, alignment.corrections)[:, 0] + to_corner
    views = [View(tuple(corner), cell_m, *_CLOSE_PX) for corner in corners]

    def likeness(view: View, lines: Array) -> tuple[float, View, Array]:
        layers = [draw(view, moved[line]).value for line in lines]
        first, second = (cv2.GaussianBlur(own - 1, (0, 0), 2) for own in layers)
        _, most, _, place = cv2.minMaxLoc(cv2.blur(np.nan_to_num(first * second), (121, 121)))
        left, top = np.subtract(place, np.divide(_CLOSE_PX, 2))
        return most, view.part(left, top, *_CLOSE_PX), lines

    return max(map(likeness, views, ties["line"]), key=lambda found: found[0])[1:]


def _overview(
    survey: Survey,
    canvas: View,
    strips: Sequence[Strip],
    stations: Sequence[Array],
    close: View | None,
) -> Array:
    cell_m = max(canvas.width, canvas.height) * canvas.cell_m / _SIDE_PX
    height = max(round(canvas.height * canvas.cell_m / cell_m), 60)
    west = canvas.corner[0] + (canvas.width * canvas.cell_m - _SIDE_PX * cell_m) / 2
    view = View((west, canvas.corner[1]), cell_m, _SIDE_PX, height)
    # Drawing finer and shrinking averages out some of the speckle.
    grey = survey.tone.grey(blend(View(view.corner, cell_m / 2, 2 * _SIDE_PX, 2 * height), strips))
    grey = cv2.resize(grey, (_SIDE_PX, height), interpolation=cv2.INTER_AREA)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    outlines = [(own["xy"], _TRACK) for own in stations]
    if close is not None:
        square = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]])
        outlines.append((close.to_map(square * _CLOSE_PX), _FRAME))
    for xy, colour in outlines:
        points = (view.to_pixels(xy) * 16).astype(np.int32)
        cv2.polylines(picture, [points], False, colour, 1, cv2.LINE_AA, 4)
    return picture


def _captioned(picture: Array, text: str) -> Array:
    band = np.full((_CAPTION_PX, picture.shape[1], 3), 28, np.uint8)
    cv2.putText(band, text, (10, 23), cv2.FONT_HERSHEY_SIMPLEX, 0.6, _TEXT, 1, cv2.LINE_AA)
    return np.vstack([band, picture])
