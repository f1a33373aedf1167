"""Restore underwater photos and video; match and mosaic side-scan sonar."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seaglass.core.errors import SeaglassError as SeaglassError
from seaglass.core.version import __version__ as __version__

if TYPE_CHECKING:
    pass

# Each name loads on first use, so that a photo job never pays for importing GDAL or SciPy.
_HOMES = {
    "match": "jobs.match",
    "match_files": "jobs.match",
    "Match": "matching.result",
    "evaluate_match": "jobs.evaluate_match",
    "info": "jobs.info",
    "waterfall": "jobs.waterfall",
    "mosaic": "jobs.mosaic",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'seaglass' has no attribute {name!r}")
    return getattr(import_module(f"seaglass.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "SeaglassError", "__version__"]
