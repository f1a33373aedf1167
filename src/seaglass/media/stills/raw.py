"""Camera RAW, through the "raw" extra: developed to 16-bit sRGB, unturned, as the camera set it."""

import io
import os
import re
from typing import Any

from PIL import ExifTags, Image

from seaglass.core.errors import import_extra
from seaglass.media.stills.metadata import Metadata
from seaglass.media.stills.model import Photo, check_size
from seaglass.media.stills.tags import exif_bytes, read_tags

_ORIENTATION_OF_FLIP = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}
_CR3_DIRECTORIES = {b"CMT2": ExifTags.IFD.Exif, b"CMT4": ExifTags.IFD.GPSInfo}


def decode(content: bytes, alike: bool = False) -> Photo:
    """`alike` develops for daylight at a fixed brightness, as every photo of a set must be."""
    # LibRaw's OpenMP threads would otherwise spin while they wait, and slow the other photos.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    rawpy = import_extra("rawpy", "raw", "Camera RAW")
    with rawpy.imread(io.BytesIO(content)) as raw:
        check_size(raw.sizes.raw_width, raw.sizes.raw_height)
        orientation = _ORIENTATION_OF_FLIP.get(raw.sizes.flip, 1)
        pixels = raw.postprocess(
            use_camera_wb=not alike,
            no_auto_bright=alike,
            adjust_maximum_thr=0 if alike else 0.75,
            output_bps=16,
            gamma=(2.4, 12.92),
            user_flip=0,
            auto_bright_thr=0.0001,
        )
    tags = _camera_tags(content)
    tags[ExifTags.Base.Orientation] = orientation
    xmp = tags.get(ExifTags.Base.XMLPacket)
    return Photo.from_channels(pixels, Metadata(exif_bytes(tags), xmp))


def _camera_tags(content: bytes) -> dict[int, Any]:
    if content.startswith((b"II", b"MM")):
        # Olympus and Panasonic differ from TIFF only in the magic number.
        return read_tags((b"II*\0" if content[:2] == b"II" else b"MM\0*") + content[4:])
    if content.startswith(b"FUJIFILM"):
        preview = int.from_bytes(content[84:88])
        return read_tags(Image.open(io.BytesIO(content[preview:])).getexif().tobytes()[6:])
    # Canon's CR3 keeps each directory as a small TIFF in a box of its own.
    head = content[: 2**20]
    tags: dict[int, Any] = {}
    for box in re.finditer(rb"CMT[124](?=II\*\0)", head):
        found = read_tags(head[box.end() :])
        tags.update({_CR3_DIRECTORIES[box[0]]: found} if box[0] in _CR3_DIRECTORIES else found)
    return tags
