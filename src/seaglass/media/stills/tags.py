"""Moves camera tags between a TIFF's own directory and the EXIF block of other formats."""

import io
from collections.abc import Mapping
from typing import Any

from PIL import ExifTags, Image

_Tag, _Directory = ExifTags.Base, ExifTags.IFD
# The first directory mixes these with tags on the file's layout, which must not be copied.
_DESCRIPTIVE = {
    _Tag.ImageDescription, _Tag.Make, _Tag.Model, _Tag.Orientation, _Tag.XResolution,
    _Tag.YResolution, _Tag.ResolutionUnit, _Tag.Software, _Tag.DateTime, _Tag.Artist,
    _Tag.Copyright, _Tag.HostComputer, _Tag.DocumentName, _Tag.Rating, _Tag.XPTitle,
    _Tag.XPComment, _Tag.XPAuthor, _Tag.XPKeywords, _Tag.XPSubject,
    _Directory.Exif, _Directory.GPSInfo,
}  # fmt: skip
# They hold offsets into the old file, which mean nothing in the new one.
_POSITIONAL = {_Tag.MakerNote, _Directory.Interop}


def read_tags(tiff: bytes) -> dict[int, Any]:
    """The first directory of a TIFF structure, with the Exif and GPS directories nested in it."""
    exif = Image.Exif()
    exif.bigtiff = tiff[2:4] in (b"+\0", b"\0+")
    exif.endian = "<" if tiff.startswith(b"II") else ">"
    pointer = tiff[8:16] if exif.bigtiff else tiff[4:8]
    start = int.from_bytes(pointer, "little" if exif.endian == "<" else "big")
    exif.load_from_fp(io.BytesIO(tiff), start)
    tags = dict(exif)
    for directory in {_Directory.Exif, _Directory.GPSInfo} & tags.keys():
        entries = exif.get_ifd(directory).items()
        tags[directory] = {tag: value for tag, value in entries if tag not in _POSITIONAL}
    return tags


def descriptive(tags: Mapping[int, Any]) -> dict[int, Any]:
    return {tag: value for tag, value in tags.items() if tag in _DESCRIPTIVE and value != {}}


def exif_bytes(tags: Mapping[int, Any]) -> bytes | None:
    exif = Image.Exif()
    exif.update(descriptive(tags))
    return exif.tobytes().removeprefix(b"Exif\0\0") if exif else None
