"""Pictures side by side under captions."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from seaglass.core.arrays import Array

_GAP_PX = 6
_CAPTION_PX = 22

Cell = tuple[str, Array]  # a caption, and H x W x 3 uint8


def fitted(rgb: Array, side_px: int) -> Array:
    return np.asarray(ImageOps.contain(Image.fromarray(rgb), (side_px, side_px)))


def contact_sheet(rows: Sequence[Sequence[Cell]]) -> Array:
    width = _GAP_PX + max(rgb.shape[1] for row in rows for _, rgb in row)
    heights = [_CAPTION_PX + _GAP_PX + max(rgb.shape[0] for _, rgb in row) for row in rows]
    size = (_GAP_PX + width * max(map(len, rows)), sum(heights))
    sheet = Image.new("RGB", size, (16, 24, 32))
    pen, font, top = ImageDraw.Draw(sheet), ImageFont.load_default(14), 0
    for row, height in zip(rows, heights, strict=True):
        for column, (caption, rgb) in enumerate(row):
            left = _GAP_PX + column * width
            shown = " ".join(caption.split())
            while pen.textlength(shown, font) > width - _GAP_PX:
                shown = shown[1:]
            pen.text((left, top + 3), shown, "white", font)
            sheet.paste(Image.fromarray(rgb), (left, top + _CAPTION_PX))
        top += height
    return np.asarray(sheet)
