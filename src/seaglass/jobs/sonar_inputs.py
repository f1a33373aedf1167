"""Side-scan images and masks, given as arrays, pictures or logs."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.core.files import StrPath
from seaglass.matching.methods import MOST_PIXELS
from seaglass.media.photo import Photo, read_photo
from seaglass.media.sonar_image import echo_strength, photo_strength
from seaglass.sonar.readers import is_log

Image = Array | StrPath


def paths_among(given: Iterable[Image | None]) -> list[Path]:
    return [Path(each) for each in given if isinstance(each, str | os.PathLike)]


def load_strength(image: Image) -> Array:
    """Echo strength, H x W with NaN as missing, from an array, a picture or a sonar log."""
    if isinstance(image, str | os.PathLike):
        return photo_strength(read_sonar(image))
    strength = echo_strength(np.asarray(image))
    if np.ma.is_masked(image):
        hidden = np.atleast_3d(np.ma.getmaskarray(image)).any(axis=2)
        return np.where(hidden, np.float32(np.nan), strength)
    return strength


def read_sonar(path: StrPath) -> Photo:
    if is_log(path):
        from seaglass.jobs.waterfall import log_image

        photo = Photo(log_image(path)[..., None])
    else:
        photo = read_photo(path)
    if photo.pixels[..., 0].size > MOST_PIXELS:
        raise FileError(path, f"has over {MOST_PIXELS:,} pixels. Split it into parts.")
    return photo


def load_mask(mask: Image | None, image: Array) -> Array | None:
    if mask is None:
        return None
    values = np.nan_to_num(load_strength(mask))
    if not isinstance(mask, str | os.PathLike):
        return values
    if values.shape != image.shape:
        sizes = (f"{width} x {height} px" for height, width in (values.shape, image.shape))
        raise FileError(mask, "is {}, but the image that it masks is {}.".format(*sizes))
    # Halfway, because JPEG and soft brushes leave faint marks in the black.
    return values > values.max() / 2
