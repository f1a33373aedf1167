"""Errors and warnings, reworded for someone who sees a page and not a command line."""

import re

from seaglass.core.errors import FileError

_WORK_FOLDER = re.compile(r"(?:[A-Z]:)?[/\\][^:\n]*?seaglass-page-\w+[/\\][0-9a-f]{16}[/\\]")
_ABOUT_THE_FILE = re.compile(r"(is|has|holds|needs|cannot|lies|records|does|became|ends) ")
# The label on the page of each option that a message may name.
_SETTINGS = {
    "crs": "Map grid",
    "resolution": "Pixel size",
    "max-error": "Largest GPS error",
    "layback": "Layback",
    "frequency": "Frequency",
    "heading-offset": "Compass offset",
    "heading": "Heading",
    "keep-turns": "Keep turns",
    "track-bottom": "Find the seabed in the echoes",
}
_OPTION = re.compile(rf"--({'|'.join(_SETTINGS)})\b(?: (course|log|-?\d+(?:\.\d+)?)\b)?")


def plain(message: object) -> str | None:
    """A sentence with no work folder in it. A file's error omits the name that it stands beside."""
    if message is None:
        return None
    text = str(message)
    if isinstance(message, FileError):
        text = message.cause
        text = f"This file {text}" if _ABOUT_THE_FILE.match(text) else text[:1].upper() + text[1:]
    text = re.sub(r"--crs (EPSG:\d+)", r"\1, under Settings", _WORK_FOLDER.sub("", text))
    return _OPTION.sub(_as_setting, text)


def _as_setting(option: re.Match[str]) -> str:
    return f"the setting “{_SETTINGS[option[1]]}”" + (f" at {option[2]}" if option[2] else "")
