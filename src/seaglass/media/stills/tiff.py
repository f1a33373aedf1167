"""TIFF. No library writes 16-bit RGB together with GPS, so the strips are laid out here."""

import io
from itertools import accumulate
from typing import Any, cast

import imagecodecs
import numpy as np
import tifffile
from PIL import ExifTags, TiffTags
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from seaglass.core.arrays import Array
from seaglass.core.pixels import WHITE
from seaglass.media.stills.metadata import Metadata
from seaglass.media.stills.model import Photo, Unsupported, check_size
from seaglass.media.stills.profiles import cmyk_to_rgb
from seaglass.media.stills.tags import descriptive, exif_bytes, read_tags

_Tag, _Colour = ExifTags.Base, tifffile.PHOTOMETRIC
_GEOTIFF_AND_IPTC = {33550, 33922, 34264, 34735, 34736, 34737, 42113, 33723}
_STRIP_BYTES = 2**18
_DEFLATE, _NO_COMPRESSION = 8, 1


def decode(content: bytes) -> Photo:
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        page = file.pages.first
        check_size(page.imagewidth, page.imagelength)
        later = (cast(tifffile.TiffPage, other) for other in file.pages[1:16])
        if page.imagedepth > 1 or any(not (p.is_reduced or p.is_mask) for p in later):
            raise Unsupported("holds several pages, of which only one would be kept")
        if page.samplesperpixel > 5:
            raise Unsupported(f"has {page.samplesperpixel} bands, where grey or RGB is needed")
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > len(content):
            raise ValueError("it ends too soon")
        icc = page.iccprofile
        channels = _channels(page, icc)
        if page.photometric == _Colour.SEPARATED:
            icc = None
        kept = {
            tag.code: (tag.dtype, _stored_value(content, tag))
            for tag in page.tags.values()
            if tag.code in _GEOTIFF_AND_IPTC
        }
        xmp = _stored_value(content, page.tags[700]) if 700 in page.tags else None
        native = {"tiff": kept, "tiff uncompressed": page.compression == _NO_COMPRESSION}
    xmp = xmp.encode() if isinstance(xmp, str) else xmp
    return Photo.from_channels(channels, Metadata(exif_bytes(read_tags(content)), xmp, icc, native))


def _stored_value(content: bytes, tag: tifffile.TiffTag) -> Any:
    if tag.dtype in (TiffTags.BYTE, TiffTags.UNDEFINED) or tag.code == 33723:
        return content[tag.valueoffset : tag.valueoffset + tag.valuebytecount]
    return tag.value


def _channels(page: tifffile.TiffPage, icc: bytes | None) -> Array:
    """Grey or RGB, then alpha if there is one."""
    planes = page.asarray(maxworkers=1).reshape(page.shaped)[:, 0]
    samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    if page.photometric == _Colour.PALETTE and page.colormap is not None:
        return (page.colormap.T >> 8).astype(np.uint8)[samples[..., 0].astype(np.intp)]
    if samples.dtype.kind in "bu" and page.bitspersample < 16 and page.bitspersample != 8:
        full = np.dtype(np.uint8 if page.bitspersample < 8 else np.uint16)
        samples = np.rint(samples * (WHITE[full] / (2**page.bitspersample - 1))).astype(full)
    elif samples.dtype not in WHITE:
        samples = samples.astype(np.float32)

    decoded_ycbcr = page.photometric == _Colour.YCBCR and page.compression in (6, 7)
    counts = {_Colour.MINISWHITE: 1, _Colour.MINISBLACK: 1, _Colour.RGB: 3, _Colour.SEPARATED: 4}
    count = 3 if decoded_ycbcr else counts.get(_Colour(page.photometric))
    if count is None:
        raise Unsupported(f"has {_Colour(page.photometric).name} colour. Save it as RGB")
    colour, alpha = samples[..., :count], samples[..., count:]
    if alpha.shape[2] > 1:
        raise Unsupported(f"has {samples.shape[2]} bands, where grey or RGB is needed")
    white = WHITE[samples.dtype]
    if page.extrasamples == (tifffile.EXTRASAMPLE.ASSOCALPHA,):
        straight = colour * np.float32(white) / np.maximum(alpha, np.float32(1e-6))
        colour = straight.clip(0, white).astype(samples.dtype)
    if page.photometric == _Colour.MINISWHITE:
        colour = (white - colour).astype(samples.dtype)
    if page.photometric == _Colour.SEPARATED:
        colour = cmyk_to_rgb(colour, icc)
    return np.dstack([colour, alpha]) if alpha.size else colour


def encode(photo: Photo) -> list[bytes | memoryview]:
    channels, metadata = np.ascontiguousarray(photo.channels()), photo.metadata
    height, width, count = channels.shape
    whole_numbers = channels.dtype.kind == "u"
    compress = not metadata.native.get("tiff uncompressed")
    rows = max(1, _STRIP_BYTES // channels[0].nbytes)
    strips: list[bytes | memoryview] = []
    for top in range(0, height, rows):
        strip = channels[top : top + rows]
        if compress and whole_numbers:
            strip = imagecodecs.delta_encode(strip, axis=1)
        stored = imagecodecs.deflate_encode(strip.tobytes(), 1) if compress else strip.data
        strips.append(memoryview(stored).cast("B"))
    sizes = [len(strip) for strip in strips]
    if sum(sizes) > 2**32 - 2**26:
        raise Unsupported("TIFF cannot hold over 4 GB. Use PNG")

    directory = ImageFileDirectory_v2(b"II*\0\x08\0\0\0")
    directory.update(descriptive(read_tags(metadata.exif)) if metadata.exif else {})
    for tag, (kind, value) in cast(dict, metadata.native.get("tiff", {})).items():
        directory.tagtype[tag] = TiffTags.UNDEFINED if isinstance(value, bytes) else int(kind)
        directory[tag] = value
    directory.tagtype[_Tag.StripByteCounts] = directory.tagtype[_Tag.StripOffsets] = TiffTags.LONG
    layout = {
        _Tag.ImageWidth: width,
        _Tag.ImageLength: height,
        _Tag.BitsPerSample: (8 * channels.itemsize,) * count,
        _Tag.SampleFormat: (1 if whole_numbers else 3,) * count,
        _Tag.SamplesPerPixel: count,
        _Tag.PhotometricInterpretation: int(_Colour.RGB if count > 2 else _Colour.MINISBLACK),
        _Tag.ExtraSamples: None if photo.alpha is None else (2,),
        _Tag.PlanarConfiguration: 1,
        _Tag.Compression: _DEFLATE if compress else _NO_COMPRESSION,
        _Tag.Predictor: 2 if compress and whole_numbers else None,
        _Tag.RowsPerStrip: rows,
        _Tag.StripByteCounts: tuple(sizes),
        # Pillow counts these from the end of the directory.
        _Tag.StripOffsets: tuple(accumulate(sizes[:-1], initial=0)),
        _Tag.XMLPacket: metadata.xmp,
        _Tag.InterColorProfile: metadata.icc,
    }
    directory.update({int(tag): value for tag, value in layout.items() if value is not None})
    head = io.BytesIO()
    directory.save(head)
    return [head.getvalue(), *strips]
