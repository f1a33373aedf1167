"""JPEG. Metadata segments are carried over byte for byte."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import cast

import numpy as np
import simplejpeg
from PIL import JpegImagePlugin

from seaglass.core.arrays import Array
from seaglass.core.pixels import convert_depth
from seaglass.media.stills.metadata import Metadata, bare_exif
from seaglass.media.stills.model import Photo, Unsupported, check_size

QUALITY = 95
_MAX_SEGMENT_BYTES = 65533
_EXIF, _XMP, _ICC = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0"
# JFIF has an own writer, MPF points at appended pictures, Adobe describes the old encoding, and
# the other three would vouch for, or add a gain map to, pixels that have changed.
_NOT_CARRIED = (
    _EXIF,
    _XMP,
    _ICC,
    b"JFIF",
    b"JFXX",
    b"MPF",
    b"Adobe\0",
    b"JP",
    b"urn:iso:",
    b"FPXR",
)
# libjpeg's warnings of lost picture data. Some cameras pad with a few harmless stray bytes.
_LOST_DATA = re.compile(r"premature end|bad Huffman|instead of RST|\d{3,} extraneous", re.I)


def decode(content: bytes) -> Photo:
    header = _header(content)
    icc = header.info.get("icc_profile")
    if header.mode == "CMYK":
        from seaglass.media.stills.profiles import cmyk_to_rgb

        pixels, icc = cmyk_to_rgb(np.asarray(header), icc), None
    else:
        pixels = _decode_strictly(content, header)
    carried = [
        (0xFE if name == "COM" else 0xE0 + int(name[3:]), body)
        for name, body in header.applist
        if not body.startswith(_NOT_CARRIED)
    ]
    density = next((body[7:12] for _, body in header.applist if body[:5] == b"JFIF\0"), b"")
    metadata = Metadata(
        bare_exif(header.info.get("exif")),
        header.info.get("xmp"),
        icc,
        {"jpeg": carried, "jpeg density": density},
    )
    subsampling = {1: "422", 2: "420"}.get(JpegImagePlugin.get_sampling(header), "444")
    return Photo.from_channels(pixels, metadata, subsampling)


def _header(content: bytes) -> JpegImagePlugin.JpegImageFile:
    """The size is checked before Pillow can warn of it, except where only Pillow can read it."""
    height = width = 0
    with suppress(ValueError):  # as with an unusual chroma sampling
        height, width, *_ = simplejpeg.decode_jpeg_header(content, strict=False)
    check_size(width, height)
    header = JpegImagePlugin.JpegImageFile(io.BytesIO(content))
    check_size(*header.size)
    return header


def _decode_strictly(content: bytes, header: JpegImagePlugin.JpegImageFile) -> Array:
    """Most decoders paint over damage in silence; this one reports it."""
    try:
        return simplejpeg.decode_jpeg(content, "GRAY" if header.mode == "L" else "RGB")
    except ValueError as warning:
        if _LOST_DATA.search(str(warning)):
            raise
        return np.array(header)


def encode(photo: Photo) -> list[bytes | memoryview]:
    if photo.alpha is not None and convert_depth(photo.alpha, np.uint8).min() < 255:
        raise Unsupported("JPEG cannot hold this picture's transparency. Use PNG or TIFF")
    grey = photo.pixels.shape[2] == 1
    plain = simplejpeg.encode_jpeg(
        np.ascontiguousarray(convert_depth(photo.pixels, np.uint8)),
        quality=QUALITY,
        colorspace="GRAY" if grey else "RGB",
        colorsubsampling="Gray" if grey else photo.subsampling or "444",
        fastdct=False,
    )
    # libjpeg always starts with SOI and an 18-byte JFIF segment, whose density is at 13 to 18.
    density = cast(bytes, photo.metadata.native.get("jpeg density", b""))
    parts: list[bytes | memoryview] = [
        plain[:13] + (density if len(density) == 5 else plain[13:18]) + plain[18:20]
    ]
    for marker, body in _segments(photo.metadata):
        if len(body) > _MAX_SEGMENT_BYTES:
            raise Unsupported("JPEG cannot hold over 64 KB of EXIF or XMP. Use PNG or TIFF")
        parts.append(struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body)
    return [*parts, memoryview(plain)[20:]]


def _segments(metadata: Metadata) -> Iterator[tuple[int, bytes]]:
    if metadata.exif:
        yield 0xE1, _EXIF + metadata.exif
    if metadata.xmp:
        yield 0xE1, _XMP + metadata.xmp
    icc, room = metadata.icc or b"", _MAX_SEGMENT_BYTES - len(_ICC) - 2
    starts = range(0, len(icc), room)
    for number, start in enumerate(starts, 1):
        yield 0xE2, _ICC + bytes([number, len(starts)]) + icc[start : start + room]
    yield from cast(list[tuple[int, bytes]], metadata.native.get("jpeg", []))
