"""Between longitude and latitude, and the metres of the map."""

from functools import lru_cache

import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import CRSError

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError

WGS84 = Geod(ellps="WGS84")


def checked_crs(name: str) -> str:
    """A user's name for a CRS, as text that GDAL and PROJ both read."""
    try:
        crs = CRS.from_user_input(name.strip()).to_2d()
    except CRSError as error:
        raise UsageError(f'"{name}" is not a known CRS. Give one such as EPSG:32632.') from error
    if not crs.is_projected or crs.axis_info[0].unit_conversion_factor != 1:
        raise UsageError(f"{crs.name} is not a grid in metres. Give one such as EPSG:32632.")
    return crs.to_string()


def local_crs(longitude: float, latitude: float) -> str:
    """The UTM zone of a place, or the polar grid beyond UTM's reach."""
    if not -80 <= latitude <= 84:
        return "EPSG:5041" if latitude > 0 else "EPSG:5042"
    zone = int((longitude + 180) % 360 // 6) + 1
    return f"EPSG:{(32600 if latitude >= 0 else 32700) + zone}"


@lru_cache(maxsize=8)
def _transformer(crs: str) -> Transformer:
    return Transformer.from_crs("EPSG:4326", crs, always_xy=True)


def to_map(lonlat: Array, crs: str) -> Array:
    """(N, 2) degrees to (N, 2) metres. Places that the CRS cannot show become infinite."""
    return np.column_stack(_transformer(crs).transform(*lonlat.T.tolist()))


def to_lonlat(xy: Array, crs: str) -> Array:
    east, north = xy.T.tolist()
    return np.column_stack(_transformer(crs).transform(east, north, direction="INVERSE"))


def distortion(xy: Array, crs: str) -> tuple[float, float]:
    """At one map point: the grid bearing of true north, and map metres in a true metre."""
    longitude, latitude = to_lonlat(xy[None], crs)[0]
    steps = np.array([WGS84.fwd(longitude, latitude, bearing, 10)[:2] for bearing in (0, 90)])
    here, *ends = to_map(np.vstack([[longitude, latitude], steps]), crs)
    with np.errstate(invalid="ignore"):
        north, east = (ends - here) / 10
    scale = float(np.hypot(*north))
    if not np.hypot(east[0] - north[1], east[1] + north[0]) < 0.02 * scale < 0.2:
        raise UsageError(f"{crs} distorts shapes at this site, or does not reach it. Try UTM.")
    return float(np.degrees(np.arctan2(*north))), scale
