"""Names that come from the browser, made safe for a disk and for an archive."""

import os
import re
from pathlib import PurePosixPath

from seaglass.core.errors import UsageError

MAX_NAME_CHARACTERS = 1000
_MAX_PART_BYTES = 240
# Elsewhere these stay, because the ids of ties come from the names of the logs.
_ON_WINDOWS = r'|[<>:"|?*]|[. ]$|^(?i:con|prn|aux|nul|com\d|lpt\d)(?=\.|$)'
_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f]|^\." + _ON_WINDOWS * (os.name == "nt"))


def safe_path(name: str) -> PurePosixPath:
    """A relative path that cannot lead out of the folder that it is joined to."""
    if len(name) > MAX_NAME_CHARACTERS:
        raise UsageError(f"A name may have at most {MAX_NAME_CHARACTERS:,} characters.")
    parts = [part for part in re.split(r"[/\\]", name) if part.strip(". ")]
    if not parts:
        raise UsageError("The file has no name.")
    return PurePosixPath(*(_shortened(_FORBIDDEN.sub("_", part)) for part in parts))


def _shortened(part: str) -> str:
    if len(part.encode()) <= _MAX_PART_BYTES:
        return part
    suffix = PurePosixPath(part).suffix[:8]
    return part.encode()[: _MAX_PART_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix
