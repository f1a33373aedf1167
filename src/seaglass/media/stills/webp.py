"""WebP. It is written lossless unless the source was lossy."""

import io

import numpy as np
from PIL import Image, WebPImagePlugin

from seaglass.core.pixels import convert_depth
from seaglass.media.stills.metadata import Metadata, bare_exif
from seaglass.media.stills.model import Photo, Unsupported, as_rgb, check_size


def decode(content: bytes) -> Photo:
    image = WebPImagePlugin.WebPImageFile(io.BytesIO(content))
    check_size(*image.size)
    if image.n_frames > 1:
        raise Unsupported("is an animation, of which only one frame would be kept")
    info = image.info
    metadata = Metadata(bare_exif(info.get("exif")), info.get("xmp"), info.get("icc_profile"))
    return Photo.from_channels(np.array(image), metadata, "420" if _is_lossy(content) else None)


def encode(photo: Photo) -> list[bytes | memoryview]:
    lossless = photo.subsampling is None
    grey = photo.pixels.shape[2] == 1
    written = io.BytesIO()
    Image.fromarray(as_rgb(convert_depth(photo.channels(), np.uint8))).save(
        written,
        "WEBP",
        lossless=lossless,
        quality=20 if lossless else 95,  # for lossless files this is only the effort
        method=2,
        exact=True,
        exif=photo.metadata.exif or b"",
        xmp=photo.metadata.xmp or b"",
        icc_profile=None if grey else photo.metadata.icc,
    )
    return [written.getbuffer()]


def _is_lossy(content: bytes) -> bool:
    start = 12
    while (kind := content[start : start + 4]) not in (b"VP8 ", b"VP8L", b""):
        length = int.from_bytes(content[start + 4 : start + 8], "little")
        start += 8 + length + length % 2
    return kind == b"VP8 "
