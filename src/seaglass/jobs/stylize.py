"""Restyles side-scan images, given as arrays, pictures or logs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, UsageError, import_extra
from seaglass.core.files import StrPath, check_output
from seaglass.core.pixels import WHITE, convert_depth
from seaglass.core.progress import Progress, silent
from seaglass.jobs.match_pictures import stretched
from seaglass.jobs.sonar_inputs import Image, load_mask, load_strength, paths_among, read_sonar
from seaglass.media.photo import read_photo, writable_format, write_photo
from seaglass.media.sonar_image import photo_strength
from seaglass.media.stills.model import as_rgb
from seaglass.style.canvas import Area, Canvas
from seaglass.style.options import StyleOptions
from seaglass.style.result import Restyled
from seaglass.style.textures import BUILT_IN, SMALLEST_PX

# A style is a picture, an array, or the name of a built-in one.
Styles = Image | Sequence[Image]
# A mask or "shadow", and its style or "none".
Regions = Sequence[tuple[Image, Image]]


def stylize(
    image: Image,
    style: Styles = "glass",
    *,
    regions: Regions = (),
    fine_style: Image | None = None,
    options: StyleOptions | None = None,
    progress: Progress = silent,
) -> Restyled:
    """Restyle an array, a picture or a log. Given several styles, the four-index vote picks one.

    The result keeps the image's shape, type and unit, except that grey becomes RGB under
    `colour="style"`. Each region has its own style, and `style` takes the rest. `fine_style`
    gives `style` another grain.
    """
    if isinstance(image, str | os.PathLike):
        photo = read_sonar(image)
        pixels, strength = photo.channels(), photo_strength(photo)
        pixels = pixels[..., 0] if pixels.shape[2] == 1 else pixels
    else:
        pixels, strength = np.asarray(image), load_strength(image)
    return _stylize(pixels, strength, style, regions, fine_style, options, progress)


def stylize_file(
    source: StrPath,
    output: StrPath,
    style: Styles = "glass",
    *,
    regions: Regions = (),
    fine_style: Image | None = None,
    options: StyleOptions | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Restyled:
    """As `stylize`, and write the result with the source's metadata and place on the map."""
    target = Path(output)
    holds_floats = writable_format(target).name == "tiff"
    given = source, *listed(style), fine_style, *(part for region in regions for part in region)
    check_output(target, overwrite=overwrite, inputs=paths_among(given))
    photo = read_sonar(source)
    if problem := Canvas.size_problem(photo.pixels.shape):
        raise FileError(source, problem)
    strength = photo_strength(photo)
    result = _stylize(photo.pixels, strength, style, regions, fine_style, options, progress)
    pixels = result.image
    pixels = stretched(pixels) if pixels.dtype.kind == "f" and not holds_floats else pixels
    metadata = photo.metadata.without_thumbnail()
    if pixels.shape != photo.pixels.shape:
        metadata = replace(metadata, icc=None)  # a grey profile does not suit colours
    alpha = None if photo.alpha is None else convert_depth(photo.alpha, pixels.dtype)
    write_photo(
        target, replace(photo, pixels=pixels, alpha=alpha, metadata=metadata), overwrite=overwrite
    )
    return result


def stylize_pair(
    a: Array, b: Array, style: Styles, options: StyleOptions | None, progress: Progress
) -> list[Restyled]:
    """Two images of echo strength in one style, as matching wants them."""
    options = options or StyleOptions()
    canvases = [Canvas(x.astype(np.float32)[..., None], x, x.dtype == np.uint8) for x in (a, b)]
    results = _restyle(canvases, style, [], None, replace(options, colour="luminance"), progress)
    return [replace(result, image=result.image[..., 0]) for result in results]


def listed(style: Styles | None) -> list[Image]:
    if isinstance(style, str | os.PathLike | np.ndarray):
        return [style]
    return list(style or [])


def _stylize(
    pixels: Array,
    strength: Array,
    style: Styles,
    regions: Regions,
    fine_style: Image | None,
    options: StyleOptions | None,
    progress: Progress,
) -> Restyled:
    channels = np.atleast_3d(pixels)
    colours, alpha = np.split(channels, [1 if channels.shape[2] < 3 else 3], axis=2)
    areas = [
        Area(
            None if _is_word(mask, "shadow") else _region_mask(mask, strength),
            None if _is_word(own, "none") else _read_style(own),
        )
        for mask, own in regions
    ]
    fine = None if fine_style is None else _read_style(fine_style)
    canvas = Canvas(colours, strength, colours.dtype == np.uint8)
    [result] = _restyle([canvas], style, areas, fine, options or StyleOptions(), progress)
    image = np.dstack([result.image, alpha])
    return replace(
        result, image=image.reshape(pixels.shape) if image.size == pixels.size else image
    )


def _restyle(
    canvases: list[Canvas],
    style: Styles,
    areas: list[Area],
    fine: Array | None,
    options: StyleOptions,
    progress: Progress,
) -> list[Restyled]:
    styles = {
        f"style {count}" if isinstance(each, np.ndarray) else os.fspath(each): _read_style(each)
        for count, each in enumerate(listed(style), 1)
    }
    if not styles:
        raise UsageError("there is no style.")
    import_extra("safetensors.torch", "train", "Style transfer")
    from seaglass.style.restyle import restyle

    return restyle(canvases, styles, areas, fine, options, progress)


def _is_word(given: Image, word: str) -> bool:
    return isinstance(given, str) and given.casefold() == word


def _region_mask(mask: Image, strength: Array) -> Array:
    values = np.asarray(load_mask(mask, strength))
    if values.shape != strength.shape:
        raise UsageError(f"a mask has shape {values.shape}, but the image has {strength.shape}.")
    return values != 0


def _read_style(style: Image) -> Array:
    if isinstance(style, str) and style.casefold() in BUILT_IN:
        return BUILT_IN[style.casefold()]()
    if isinstance(style, np.ndarray):
        pixels = np.atleast_3d(style.astype(np.float32) if style.dtype.kind == "f" else style)
        if pixels.ndim > 3 or not 1 <= pixels.shape[2] <= 4 or pixels.dtype not in WHITE:
            raise UsageError("a style must be grey or RGB: uint8, uint16, or floats from 0 to 1.")
    elif os.path.lexists(style):
        pixels = read_photo(style).pixels
    else:
        raise FileError(style, f"is neither a file nor a built-in style ({', '.join(BUILT_IN)}).")
    if min(pixels.shape[:2]) < SMALLEST_PX:
        cause = f"is too small for a style, which needs {SMALLEST_PX} px a side."
        raise (
            UsageError(f"the array {cause}")
            if isinstance(style, np.ndarray)
            else FileError(style, cause)
        )
    return np.nan_to_num(convert_depth(as_rgb(pixels)[..., :3], np.float32)).clip(0, 1)
