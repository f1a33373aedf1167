"""Small photos with known content and metadata."""

import struct

import cv2
import numpy as np
import tifffile
from PIL import ExifTags, Image
from PIL.TiffImagePlugin import IFDRational

from seaglass.core.pixels import convert_depth

Tag, Directory = ExifTags.Base, ExifTags.IFD
XMP = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF '
    b'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description rdf:about="" '
    b'xmlns:dc="http://purl.org/dc/elements/1.1/" dc:source="transect 4"/></rdf:RDF></x:xmpmeta>'
)
LATITUDE = (IFDRational(17), IFDRational(32), IFDRational(1234, 100))


def smooth_picture(height=48, width=64, dtype=np.uint8, channels=3, seed=0):
    coarse = np.random.default_rng(seed).uniform(0.2, 0.8, (3, 4, channels)).astype(np.float32)
    return convert_depth(np.atleast_3d(cv2.resize(coarse, (width, height))), dtype)


def camera_exif(orientation=6):
    exif = Image.Exif()
    exif[Tag.Make], exif[Tag.Orientation] = "Test", orientation
    exif[Directory.Exif] = {
        Tag.DateTimeOriginal: "2024:05:06 07:08:09",
        Tag.LensModel: "8mm fisheye",
        Tag.FocalLength: IFDRational(8),
        Tag.ExposureBiasValue: IFDRational(-2, 3),
    }
    exif[Directory.GPSInfo] = {1: "S", 2: LATITUDE, 5: b"\x01", 6: IFDRational(185, 10)}
    return exif.tobytes()


def assert_camera_tags(exif):
    assert exif[Tag.Make] == "Test"
    details, gps = exif.get_ifd(Directory.Exif), exif.get_ifd(Directory.GPSInfo)
    assert details[Tag.DateTimeOriginal] == "2024:05:06 07:08:09"
    assert details[Tag.LensModel] == "8mm fisheye"
    assert details[Tag.ExposureBiasValue] == IFDRational(-2, 3)
    assert (gps[1], gps[2], gps[5], gps[6]) == ("S", LATITUDE, b"\x01", 18.5)


def wide_gamut_profile():
    """An ICC profile with ProPhoto's primaries and its gamma of 1.8."""

    def xyz(*values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(v * 65536) for v in values))

    curve = b"curv\0\0\0\0" + struct.pack(">IH", 1, round(1.8 * 256)) + b"\0\0"
    white = xyz(0.9642, 1, 0.8249)
    tags = {
        b"wtpt": white,
        b"rXYZ": xyz(0.7977, 0.2880, 0),
        b"gXYZ": xyz(0.1352, 0.7119, 0),
        b"bXYZ": xyz(0.0313, 0.0001, 0.8249),
        **dict.fromkeys([b"rTRC", b"gTRC", b"bTRC"], curve),
    }
    table, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, value in tags.items():
        table += name + struct.pack(">II", start + len(body), len(value))
        body += value
    header = struct.pack(">I4xI", start + len(body), 0x02100000) + b"mntrRGB XYZ " + bytes(12)
    return ((header + b"acsp").ljust(68, b"\0") + white[8:]).ljust(128, b"\0") + table + body


def write_dng(path, rgb, orientation=1):
    """A Bayer-mosaic DNG of linear sRGB values."""
    mosaic = rgb[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = rgb[::2, ::2, 0], rgb[1::2, 1::2, 2]
    from_xyz = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]
    tags = [
        (Tag.Make, "s", 0, "Test"),
        (Tag.Model, "s", 0, "Camera"),
        (Tag.Orientation, "H", 1, orientation),
        (Tag.DateTime, "s", 0, "2024:05:06 07:08:09"),
        (Tag.CFARepeatPatternDim, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (Tag.DNGVersion, "B", 4, (1, 4, 0, 0)),
        (Tag.WhiteLevel, "H", 1, 65535),
        (Tag.ColorMatrix1, "2i", 9, [n for value in from_xyz for n in (value, 10000)]),
        (Tag.AsShotNeutral, "2I", 3, (1, 1) * 3),
    ]
    tifffile.imwrite(path, mosaic, photometric="cfa", extratags=tags, metadata=None)
