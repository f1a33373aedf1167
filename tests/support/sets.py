"""Sets of photos, and what a folder holds."""

import numpy as np
from support.water import murky_reef

from seaglass.media.photo import write_picture


def write_set(folder, count=6, suffix=".png"):
    for index in range(count):
        rgb = np.roll(murky_reef(index % 4), 7 * index, axis=1)
        write_picture(folder / f"{index:03}{suffix}", rgb)
    return folder


def contents(folder):
    """Every file's bytes by name, hidden ones too."""
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
