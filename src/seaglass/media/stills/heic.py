"""HEIC, through the "heic" extra."""

import io
from types import ModuleType
from typing import cast

import numpy as np

from seaglass.core.errors import import_extra
from seaglass.core.pixels import convert_depth
from seaglass.media.stills.metadata import Metadata, bare_exif
from seaglass.media.stills.model import Photo, Unsupported, as_rgb, check_size


def _library() -> ModuleType:
    return import_extra("pillow_heif", "heic", "HEIC")


def decode(content: bytes) -> Photo:
    image = _library().open_heif(io.BytesIO(content), convert_hdr_to_8bit=False)
    check_size(*image.size)
    if len(image) > 1:
        raise Unsupported(f"holds {len(image)} pictures, of which only one would be kept")
    # The decoder applies the container's rotation, so the tag must not turn the picture again.
    info = dict(image.info)
    _library().set_orientation(info)
    native = {"heic": {"nclx_profile": info["nclx_profile"]}} if "nclx_profile" in info else {}
    metadata = Metadata(bare_exif(info["exif"]), info.get("xmp"), info.get("icc_profile"), native)
    return Photo.from_channels(np.array(image), metadata, str(info.get("chroma", 420)))


def encode(photo: Photo) -> list[bytes | memoryview]:
    channels = photo.channels()
    if channels.dtype == np.float32:
        channels = convert_depth(channels, np.uint16)
    if photo.alpha is not None:
        channels = as_rgb(channels)
    height, width, count = channels.shape
    mode = {1: "L", 3: "RGB", 4: "RGBA"}[count] + (";16" if channels.dtype == np.uint16 else "")
    image = _library().from_bytes(mode, (width, height), channels.tobytes())
    metadata = photo.metadata
    image.info.update(cast(dict, metadata.native.get("heic", {})), xmp=metadata.xmp)
    image.info["exif"] = metadata.exif and b"Exif\0\0" + metadata.exif
    if metadata.icc:
        image.info["icc_profile"] = metadata.icc
    written = io.BytesIO()
    # 4:2:0 is the only layout that every phone decodes.
    image.save(written, quality=70, chroma=420, enc_params={"preset": "superfast"})
    return [written.getbuffer()]
