"""PNG, at 8 or 16 bits."""

import struct
import zlib
from collections.abc import Iterator
from typing import cast

import imagecodecs
import numpy as np

from seaglass.core.pixels import convert_depth
from seaglass.media.stills.metadata import Metadata, bare_exif
from seaglass.media.stills.model import Photo, Unsupported, check_size

_HEADER_BYTES = 33  # the signature and IHDR
_MAX_INFLATED_BYTES = 64 * 2**20
_XMP = b"XML:com.adobe.xmp\0"
_CARRIED = {b"gAMA", b"cHRM", b"sRGB", b"cICP", b"pHYs", b"tEXt", b"zTXt", b"iTXt"}


def decode(content: bytes) -> Photo:
    check_size(*struct.unpack_from(">II", content, 16))
    exif = xmp = icc = None
    carried, picture = [], [content[:8]]
    for kind, body in _chunks(content):
        if kind == b"acTL":
            raise Unsupported("is an animation, of which only one frame would be kept")
        if kind == b"eXIf":
            exif = bare_exif(body)
        elif kind == b"iCCP":
            icc = _inflate(body.partition(b"\0")[2][1:])
        elif kind == b"iTXt" and body.startswith(_XMP):
            xmp = body[len(_XMP) + 2 :].split(b"\0", 2)[2]
            xmp = _inflate(xmp) if body[len(_XMP)] else xmp
        elif kind in _CARRIED:
            carried.append((kind, body))
        elif kind[:1].isupper() or kind == b"tRNS":
            # libpng sees no metadata, so it has none to warn about.
            picture.append(_chunk(kind, body))
    pixels = imagecodecs.png_decode(b"".join(picture))
    return Photo.from_channels(pixels, Metadata(exif, xmp, icc, {"png": carried}))


def encode(photo: Photo) -> list[bytes | memoryview]:
    channels = photo.channels()
    if channels.dtype == np.float32:
        channels = convert_depth(channels, np.uint16)
    # On photos, run-length matching is three times as fast as deflate's default and as small.
    plain = imagecodecs.png_encode(
        np.ascontiguousarray(channels[..., 0] if channels.shape[2] == 1 else channels),
        level=1,
        strategy=imagecodecs.PNG.STRATEGY.RLE,
        filter=imagecodecs.PNG.FILTER.PAETH,
    )
    metadata = photo.metadata
    chunks = list(cast(list[tuple[bytes, bytes]], metadata.native.get("png", [])))
    if metadata.icc:
        chunks.append((b"iCCP", b"ICC profile\0\0" + zlib.compress(metadata.icc)))
    if metadata.exif:
        chunks.append((b"eXIf", metadata.exif))
    if metadata.xmp:
        chunks.append((b"iTXt", _XMP + b"\0\0\0\0" + metadata.xmp))
    whole = memoryview(plain)
    return [whole[:_HEADER_BYTES], *(_chunk(*chunk) for chunk in chunks), whole[_HEADER_BYTES:]]


def _chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    start, kind = 8, b""
    while kind != b"IEND":
        length, kind = struct.unpack(">I4s", content[start : start + 8].ljust(8, b"\xff"))
        end = start + 8 + length
        if end + 4 > len(content):
            raise ValueError("it ends too soon")
        if zlib.crc32(content[start + 4 : end]).to_bytes(4) != content[end : end + 4]:
            raise ValueError(f"the checksum at byte {end:,} is wrong")
        yield kind, content[start + 8 : end]
        start = end + 4


def _chunk(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(body, zlib.crc32(kind)).to_bytes(4)


def _inflate(compressed: bytes) -> bytes:
    inflater = zlib.decompressobj()
    inflated = inflater.decompress(compressed, _MAX_INFLATED_BYTES)
    if not inflater.eof:
        raise ValueError("its metadata is cut, or larger than 64 MB")
    return inflated
