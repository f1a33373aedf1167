"""The mosaic's options that the page offers, and the command that repeats a mosaic."""

import shlex
from collections.abc import Callable
from typing import Any

from seaglass.core.errors import UsageError
from seaglass.mapping.options import MosaicOptions
from seaglass.mapping.projection import checked_crs

REJECTED_TIES = "rejected-ties.txt"


def _number(typed: object) -> float:
    try:
        return float(str(typed).replace(",", "."))
    except ValueError:
        raise UsageError(f'"{typed}" is not a number.') from None


def _grid(typed: object) -> str:
    text = str(typed).strip()
    return checked_crs(f"EPSG:{text}" if text.isdigit() else text)


# By its field of MosaicOptions: how what was typed is read, and the command's flag.
_SETTINGS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "crs": (_grid, "--crs"),
    "resolution_m": (_number, "--resolution"),
    "max_error_m": (_number, "--max-error"),
    "layback_m": (_number, "--layback"),
    "frequency_khz": (_number, "--frequency"),
    "heading_offset_deg": (_number, "--heading-offset"),
    "heading": (str, "--heading"),
    "keep_turns": (bool, "--keep-turns"),
    "track_bottom": (bool, "--track-bottom"),
    "kmz": (bool, "--kmz"),
}


def read_settings(typed: dict[str, Any]) -> MosaicOptions:
    """What is left blank keeps its default."""
    given = {name: value for name, value in typed.items() if str(value).strip()}
    return MosaicOptions(**{name: _SETTINGS[name][0](value) for name, value in given.items()})


def changed_settings(options: MosaicOptions) -> dict[str, Any]:
    values = {name: getattr(options, name) for name in _SETTINGS}
    return {name: value for name, value in values.items() if value != getattr(MosaicOptions, name)}


def command_for(options: MosaicOptions, has_rejections: bool) -> str:
    words = ["seaglass", "mosaic", "LOGS", "-o", "mosaic.tif"]
    for name, value in changed_settings(options).items():
        words += [_SETTINGS[name][1], *([] if value is True else [str(value)])]
    return shlex.join(words + ["--reject-ties", REJECTED_TIES] * has_rejections)
