"""The mosaic's grid and tiles, and the files that GIS programs open."""

import errno
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import disk_usage

import numpy as np
import rasterio
import rasterio.shutil
from rasterio._err import CPLE_BaseError
from rasterio.enums import Resampling
from rasterio.errors import RasterioError
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from seaglass.core.arrays import Array
from seaglass.core.version import __version__
from seaglass.mapping.blend import blend
from seaglass.mapping.lines import swath_edges
from seaglass.mapping.render import View
from seaglass.mapping.strips import Strip
from seaglass.sonar.gain import Tone

TILE_PX = 1024
NODATA = 0


@dataclass(frozen=True)
class Tile:
    """One task of drawing. It names its inputs and its output, and holds no pixels."""

    left: int
    top: int
    view: View
    strips: list[Strip]
    tone: Tone
    path: Path


def plan_tiles(
    canvas: View, strips: Sequence[Strip], stations: Sequence[Array], tone: Tone, folder: Path
) -> list[Tile]:
    """The tiles that some line touches, from the corrected stations of each line."""
    touched = defaultdict(list)
    last = (np.array([canvas.width, canvas.height]) - 1) // TILE_PX
    for strip, own in zip(strips, stations, strict=True):
        edges = canvas.to_pixels(swath_edges(own))
        corners = np.concatenate([edges[:, :-1], edges[:, 1:]])
        margin = 4 + 0.1 * strip.columns
        boxes = np.hstack([corners.min(axis=0) - margin, corners.max(axis=0) + margin])
        boxes = np.unique(np.clip(boxes // TILE_PX, 0, np.tile(last, 2)).astype(int), axis=0)
        for place in {
            (row, column)
            for left, top, right, bottom in boxes.tolist()
            for row in range(top, bottom + 1)
            for column in range(left, right + 1)
        }:
            touched[place].append(strip)
    tiles = []
    for (row, column), own_strips in sorted(touched.items()):
        left, top = column * TILE_PX, row * TILE_PX
        size = min(TILE_PX, canvas.width - left), min(TILE_PX, canvas.height - top)
        path = folder / f"tile-{row}-{column}.npy"
        tiles.append(Tile(left, top, canvas.part(left, top, *size), own_strips, tone, path))
    return tiles


def draw_tile(tile: Tile) -> int:
    """Write a tile's grey levels to its path, and count the pixels that have data."""
    grey = tile.tone.grey(blend(tile.view, tile.strips))
    np.save(tile.path, grey)
    return int(np.count_nonzero(grey))


@contextmanager
def _gdal() -> Iterator[None]:
    """GDAL with a small cache and no side files, whose failures are those of the disk."""
    try:
        with rasterio.Env(GDAL_CACHEMAX=64 << 20, GDAL_PAM_ENABLED="NO"):
            yield
    except (RasterioError, CPLE_BaseError) as error:
        raise OSError(str(error.__cause__ or error)) from error


def write_cog(path: Path, canvas: View, crs: str, tiles: Sequence[Tile]) -> None:
    """Join drawn tiles, deleting each, into a Cloud-Optimised GeoTIFF."""
    # On a full disk libtiff prints its own lines, and a block that fails at closing raises nothing.
    if disk_usage(path.parent).free < 2 * sum(tile.path.stat().st_size for tile in tiles):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    plain = path.with_name("joined.tif")
    west, north = canvas.corner
    with _gdal():
        with rasterio.open(
            plain,
            "w",
            driver="GTiff",
            width=canvas.width,
            height=canvas.height,
            count=1,
            dtype="uint8",
            nodata=NODATA,
            crs=crs,
            transform=rasterio.Affine(canvas.cell_m, 0, west, 0, -canvas.cell_m, north),
            tiled=True,
            sparse_ok=True,
            bigtiff="if_safer",
        ) as joined:
            joined.update_tags(TIFFTAG_SOFTWARE=f"Seaglass {__version__}")
            joined.set_band_description(1, "side-scan backscatter")
            for tile in tiles:
                window = Window(tile.left, tile.top, tile.view.width, tile.view.height)
                joined.write(np.load(tile.path), 1, window=window)
                tile.path.unlink()
        levels = max(1, int(np.ceil(np.log2(max(canvas.width, canvas.height) / 512))))
        rasterio.shutil.copy(
            plain,
            path,
            driver="COG",
            compress="deflate",
            level=1,  # speckle does not compress further at higher levels
            overview_resampling="average",
            overview_count=levels,
            bigtiff="if_safer",
            num_threads="all_cpus",
        )
    plain.unlink()


def write_kmz(path: Path, cog: Path, name: str) -> None:
    """A tiled overlay for Google Earth, clear where there is no data."""
    with (
        _gdal(),
        rasterio.open(cog) as source,
        WarpedVRT(source, crs="EPSG:4326", resampling=Resampling.bilinear) as warped,
    ):
        rasterio.shutil.copy(warped, path, driver="KMLSUPEROVERLAY", format="PNG", name=name)
