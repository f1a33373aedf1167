"""Pairs raw photos with their references."""

import re
from pathlib import Path

import numpy as np
from PIL import Image

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.core.folders import files_below
from seaglass.core.pixels import convert_depth
from seaglass.media.photo import format_of, read_photo
from seaglass.media.stills.model import as_rgb


def photos_by_name(folder: Path) -> dict[str, Path]:
    """The photos below `folder`, by relative path without suffix or letter case."""
    found: dict[str, Path] = {}
    for path in files_below(folder):
        if isinstance(path, FileError):
            raise path
        if format_of(path):
            name = path.relative_to(folder).with_suffix("").as_posix().casefold()
            if found.setdefault(name, path) != path:
                raise FileError(path, f"differs from {found[name].name} only in suffix or case.")
    if not found:
        raise FileError(folder, "holds no photos.")
    return found


def subfolder(folder: Path, name: str) -> Path | None:
    """In any letter case, and with or without a count, as in UIEB's own "raw-890"."""
    named = (p for p in sorted(folder.glob("*/")) if re.fullmatch(rf"{name}(-\d+)?", p.name, re.I))
    return next(named, None)


def counterparts(photos: dict[str, Path], folder: Path) -> dict[str, Path]:
    """For each of `photos`, the one in `folder` that has its name."""
    others = photos_by_name(folder)
    for name, path in photos.items():
        if name not in others:
            raise FileError(path, f"has no photo of the same name in {folder}.")
    return {name: others[name] for name in photos}


def find_pairs(folder: Path) -> tuple[dict[str, Path], dict[str, Path]]:
    """The raw photos and their references, by name, of a folder with raw/ and reference/."""
    raw_folder, reference_folder = subfolder(folder, "raw"), subfolder(folder, "reference")
    if raw_folder is None or reference_folder is None:
        raise FileError(folder, "must be a folder that holds raw/ and reference/.")
    raws = photos_by_name(raw_folder)
    return raws, counterparts(raws, reference_folder)


def read_rgb8(path: Path) -> Array:
    return as_rgb(convert_depth(read_photo(path).pixels, np.uint8))


def check_same_framing(path: Path, rgb: Array, other_path: Path, other: Array) -> None:
    """Two versions of a photo may differ in size, but one that is turned or cropped is a slip."""
    (height, width), (other_height, other_width) = rgb.shape[:2], other.shape[:2]
    if abs(np.log(width / height * other_height / other_width)) > 0.03:
        raise FileError(
            path, f"is {width} x {height}, but {other_path} is {other_width} x {other_height}."
        )


def bicubic(rgb: Array, width: int, height: int) -> Array:
    """Resize uint8 RGB as published scores do: with Pillow's antialiased bicubic filter."""
    return np.asarray(Image.fromarray(rgb).resize((width, height), Image.Resampling.BICUBIC))
