"""Restores one photo file."""

from dataclasses import replace
from pathlib import Path

from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import check_output
from seaglass.enhancement.enhancer import Enhancer
from seaglass.enhancement.restorer import ColourSpace
from seaglass.media.photo import Photo, read_photo, write_photo


def enhance_photo(source: Path, target: Path, enhancer: Enhancer, *, overwrite: bool) -> None:
    check_output(target, overwrite=overwrite, inputs=[source])
    photo = read_photo(source, raw_alike=bool(enhancer.options.correction))
    try:
        pixels = enhancer(photo.pixels, alpha=photo.alpha, space=space_of(photo), in_place=True)
    except UsageError as error:
        raise FileError(source, str(error)) from error
    metadata = photo.metadata.without_thumbnail().with_record(enhancer.record)
    write_photo(target, replace(photo, pixels=pixels, metadata=metadata), overwrite=overwrite)


def space_of(photo: Photo) -> ColourSpace | None:
    if not photo.metadata.icc:
        return None
    from seaglass.media.stills.profiles import colour_space

    return colour_space(photo.metadata.icc)
