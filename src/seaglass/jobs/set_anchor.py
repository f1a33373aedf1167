"""Reads the grey card or colour chart that anchors a set's correction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import StrPath
from seaglass.core.pixels import convert_depth
from seaglass.enhancement.anchors import corners_of, to_chart, to_grey_card
from seaglass.enhancement.shared import SharedCorrection
from seaglass.jobs.enhance_photo import space_of
from seaglass.media.photo import read_photo
from seaglass.media.stills.model import as_rgb

_KINDS = {"grey-card": to_grey_card, "chart": to_chart}


@dataclass(frozen=True)
class Anchor:
    photo: StrPath
    # x, y, width, height, or the x, y of four corners, in pixels as a viewer shows the photo.
    region: Sequence[float]
    kind: Literal["grey-card", "chart"] = "grey-card"

    def __post_init__(self) -> None:
        if self.kind not in _KINDS:
            raise UsageError(f'an anchor is a {" or a ".join(_KINDS)}, not a "{self.kind}".')


def anchored(shared: SharedCorrection, anchor: Anchor) -> SharedCorrection:
    photo = read_photo(anchor.photo, raw_alike=True)
    rgb, space = np.ascontiguousarray(photo.upright(as_rgb(photo.pixels))), space_of(photo)
    height, width = rgb.shape[:2]

    def region(corners: Array, across: int, down: int) -> Array:
        frame = np.array([(0, 0), (across, 0), (across, down), (0, down)], np.float32)
        mapping = cv2.getPerspectiveTransform(corners - 0.5, frame - 0.5)
        pixels = cv2.warpPerspective(rgb, mapping, (across, down), borderMode=cv2.BORDER_REPLICATE)
        if space:
            pixels = space.to_srgb(convert_depth(pixels, np.uint8))
        return convert_depth(pixels, np.float32)

    try:
        corners = corners_of(anchor.region, width, height)
        shared.check_shape(*photo.pixels.shape[1::-1])
        # The matrix acts on evenly lit colours, but the anchor's are read as they were recorded.
        light = np.ones(4)
        if shared.cone:
            gain = photo.upright(shared.cone.gain)
            row, column = (corners.mean(0)[::-1] / (height, width) * gain.shape[:2]).astype(int)
            light[:3] = gain[row, column]
        matrix = _KINDS[anchor.kind](shared.matrix * light, region, corners) / light
    except UsageError as error:
        raise FileError(anchor.photo, str(error)) from error
    origin = {"photo": Path(anchor.photo).name, "kind": anchor.kind, "corners": corners.tolist()}
    return replace(shared, matrix=matrix, origin=shared.origin | {"anchor": origin})
