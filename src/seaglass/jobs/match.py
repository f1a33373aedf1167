"""Match two side-scan images, given as arrays, pictures or logs."""

import os
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import StrPath, check_output
from seaglass.core.progress import Progress, silent
from seaglass.jobs.match_pictures import draw_matches, write_warped
from seaglass.matching.methods import MOST_PIXELS, method_named, register
from seaglass.matching.pose import Prior
from seaglass.matching.result import Match
from seaglass.media.photo import Photo, read_photo, writable_format, write_picture
from seaglass.media.sonar_image import echo_strength, photo_strength
from seaglass.sonar.readers import is_log

Image = Array | StrPath


def match(
    a: Image,
    b: Image,
    method: str = "dense",
    *,
    mask_a: Image | None = None,
    mask_b: Image | None = None,
    prior: Prior | None = None,
    progress: Progress = silent,
) -> Match:
    """Find how B lies on A. Images that do not overlap give a result with a reason, not an error.

    An array is H x W, or H x W x 1 to 4 (grey or RGB, then alpha), of any number type, with NaN
    as missing. Only the pixels where a mask is true, or bright, are used.
    """
    method_named(method)
    strength_a, strength_b = load_strength(a), load_strength(b)
    return register(
        strength_a,
        strength_b,
        method,
        mask_a=_load_mask(mask_a, strength_a),
        mask_b=_load_mask(mask_b, strength_b),
        prior=prior,
        progress=progress,
    )


def match_files(
    a: StrPath,
    b: StrPath,
    output: StrPath | None = None,
    *,
    method: str = "dense",
    mask_a: Image | None = None,
    mask_b: Image | None = None,
    prior: Prior | None = None,
    plot: StrPath | None = None,
    warp: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Match:
    """Match, then write the result as JSON, a `plot` of it and, if found, B on A's grid."""
    method_named(method)
    inputs = [
        Path(given) for given in (a, b, mask_a, mask_b) if isinstance(given, str | os.PathLike)
    ]
    _check_outputs(output, [path for path in (plot, warp) if path is not None], inputs, overwrite)
    photo_a, photo_b = _read(a), _read(b)
    strengths = photo_strength(photo_a), photo_strength(photo_b)
    found = match(*strengths, method, mask_a=mask_a, mask_b=mask_b, prior=prior, progress=progress)
    if output is not None:
        found.save(output, overwrite=overwrite)
    if plot is not None:
        write_picture(plot, draw_matches(*strengths, found), overwrite=overwrite)
    if warp is not None and found:
        write_warped(Path(warp), photo_a, photo_b, found, overwrite=overwrite)
    return found


def load_strength(image: Image) -> Array:
    """Echo strength, H x W with NaN as missing, from an array, a picture or a sonar log."""
    if isinstance(image, str | os.PathLike):
        return photo_strength(_read(image))
    strength = echo_strength(np.asarray(image))
    if np.ma.is_masked(image):
        hidden = np.atleast_3d(np.ma.getmaskarray(image)).any(axis=2)
        return np.where(hidden, np.float32(np.nan), strength)
    return strength


def _read(path: StrPath) -> Photo:
    if is_log(path):
        from seaglass.jobs.waterfall import log_image

        photo = Photo(log_image(path)[..., None])
    else:
        photo = read_photo(path)
    if photo.pixels[..., 0].size > MOST_PIXELS:
        raise FileError(path, f"has over {MOST_PIXELS:,} pixels. Match it in parts.")
    return photo


def _load_mask(mask: Image | None, image: Array) -> Array | None:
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


def _check_outputs(
    output: StrPath | None, pictures: list[StrPath], inputs: list[Path], overwrite: bool
) -> None:
    for picture in pictures:
        writable_format(Path(picture))
    targets = [Path(path) for path in (output, *pictures) if path is not None]
    if len({os.path.realpath(target) for target in targets}) < len(targets):
        raise UsageError("the result, the plot and the warped image need different names.")
    for target in targets:
        check_output(target, overwrite=overwrite, inputs=inputs)
