"""Cuts a finished GeoTIFF into tiles for the screen, so that its size does not matter."""

from pathlib import Path

import rasterio
from rasterio.enums import Resampling
from rasterio.windows import Window

from seaglass.web.outgoing import as_clear_png

TILE_PX = 512
_MAX_LEVEL = 20


def tile_png(path: Path, level: int, column: int, row: int) -> bytes | None:
    """At level n, a pixel spans 2**n of the file's. Tiles at the far edges are smaller."""
    step = 2 ** min(level, _MAX_LEVEL)
    span = TILE_PX * step
    with rasterio.Env(GDAL_PAM_ENABLED="NO"), rasterio.open(path) as raster:
        width = min(span, raster.width - column * span)
        height = min(span, raster.height - row * span)
        if min(width, height) <= 0:
            return None
        grey = raster.read(
            1,
            window=Window(column * span, row * span, width, height),
            out_shape=(-(-height // step), -(-width // step)),
            resampling=Resampling.average,
        )
    return as_clear_png(grey)
