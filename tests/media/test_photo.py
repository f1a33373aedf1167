import io
import struct
import zlib
from xml.etree import ElementTree

import cv2
import numpy as np
import pillow_heif
import pytest
import rasterio
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from support.photos import (
    XMP,
    Directory,
    Tag,
    assert_camera_tags,
    camera_exif,
    smooth_picture,
    wide_gamut_profile,
    write_dng,
)

from seaglass.core.errors import FileError
from seaglass.media.photo import read_photo, write_photo, write_picture
from seaglass.media.stills import raw
from seaglass.media.stills.metadata import XMP_NAMESPACE, Metadata

pillow_heif.register_heif_opener()
SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".heic"]


def shown(path):
    with Image.open(path) as image:
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB")).astype(int)


@pytest.mark.parametrize("source_suffix", SUFFIXES)
@pytest.mark.parametrize("target_suffix", SUFFIXES)
def test_metadata_survives_and_rotation_counts_once(tmp_path, source_suffix, target_suffix):
    source, target = tmp_path / f"a{source_suffix}", tmp_path / f"b{target_suffix}"
    icc = wide_gamut_profile()
    Image.fromarray(smooth_picture()).save(
        tmp_path / "camera.jpg", exif=camera_exif(), xmp=XMP, icc_profile=icc, quality=98
    )
    write_photo(source, read_photo(tmp_path / "camera.jpg"))
    write_photo(target, read_photo(source))
    with Image.open(target) as image:
        assert_camera_tags(image.getexif())
        assert image.info["icc_profile"] == icc
        assert b"transect 4" in image.info["xmp"]
    assert np.abs(shown(target) - np.rot90(smooth_picture(), -1)).mean() < 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_lossless_formats_keep_every_bit(tmp_path, suffix, dtype, channels):
    pixels = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (400, 301, channels), dtype)
    path = tmp_path / f"plongée 海{suffix.upper()}"
    write_picture(path, pixels)
    assert np.array_equal(read_photo(path).channels(), pixels)
    if channels == 3:
        other = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
        assert np.array_equal(other[..., ::-1], pixels)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_palette_becomes_rgb(tmp_path, suffix):
    image = Image.fromarray(smooth_picture()).quantize(16)
    image.save(tmp_path / f"a{suffix}")
    assert np.array_equal(read_photo(tmp_path / f"a{suffix}").pixels, image.convert("RGB"))


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_becomes_rgb(tmp_path, suffix):
    Image.fromarray(smooth_picture()).convert("CMYK").save(tmp_path / f"a{suffix}")
    pixels = read_photo(tmp_path / f"a{suffix}").pixels
    assert np.abs(pixels - smooth_picture().astype(int)).mean() < 2


@pytest.mark.parametrize(
    "options",
    [{"compression": "lzw"}, {"tile": (16, 16)}, {"byteorder": ">"}, {"bigtiff": True}],
)
def test_tiff_layouts(tmp_path, options):
    pixels = smooth_picture(dtype=np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", pixels, photometric="rgb", **options)
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels, pixels)


def test_planar_geotiff_keeps_its_place(tmp_path):
    place = {"crs": "EPSG:32755", "transform": rasterio.Affine(0.01, 0, 3e5, 0, -0.01, 8e6)}
    layout = {"width": 64, "height": 48, "count": 3, "dtype": "uint8", "interleave": "band"}
    with rasterio.open(tmp_path / "a.tif", "w", **place, **layout) as file:
        file.write(smooth_picture().transpose(2, 0, 1))
    write_photo(tmp_path / "b.tif", read_photo(tmp_path / "a.tif"))
    with rasterio.open(tmp_path / "b.tif") as file:
        assert (file.crs, file.transform) == (place["crs"], place["transform"])
        assert np.array_equal(file.read().transpose(1, 2, 0), smooth_picture())


def test_ten_bit_heic_stays_deep(tmp_path):
    pixels = smooth_picture(64, 64, np.uint16)
    write_picture(tmp_path / "a.heic", pixels)
    back = read_photo(tmp_path / "a.heic").pixels
    assert back.dtype == np.uint16
    assert np.abs(back - pixels.astype(int)).mean() < 600


def test_raw_is_developed_unturned_with_its_tags(tmp_path):
    linear = smooth_picture(64, 96, np.uint16)
    write_dng(tmp_path / "a.DNG", linear, orientation=6)
    photo = read_photo(tmp_path / "a.DNG")
    assert (photo.pixels.shape, photo.pixels.dtype) == ((64, 96, 3), np.uint16)
    assert np.corrcoef(photo.pixels.ravel() ** 2.2, linear.ravel())[0, 1] > 0.99
    exif = Image.Exif()
    exif.load(photo.metadata.exif)
    assert (exif[Tag.Orientation], exif[Tag.DateTime]) == (6, "2024:05:06 07:08:09")


def test_tags_are_found_in_raw_containers_that_are_not_tiff():
    preview = io.BytesIO()
    Image.new("RGB", (8, 8)).save(preview, "JPEG", exif=camera_exif())
    fuji = b"FUJIFILMCCD-RAW ".ljust(84) + (100).to_bytes(4) + bytes(12) + preview.getvalue()
    lens = Image.Exif()
    lens.endian, lens[Tag.LensModel] = "<", "8mm fisheye"
    canon = b"\0\0\0\x18ftypcrx " + bytes(20) + b"CMT2" + lens.tobytes()[6:]
    olympus = b"MMOR" + camera_exif()[10:]
    for content in (fuji, canon, olympus):
        assert raw._camera_tags(content)[Directory.Exif][Tag.LensModel] == "8mm fisheye"


def test_jpeg_keeps_comments_and_density_and_loses_little(tmp_path):
    noisy = cv2.add(smooth_picture(), np.random.default_rng(0).integers(0, 30, (48, 64, 3), "u1"))
    Image.fromarray(noisy).save(tmp_path / "a.jpg", comment="dive 12", dpi=(300, 300), quality=90)
    write_photo(tmp_path / "b.jpg", read_photo(tmp_path / "a.jpg"))
    with Image.open(tmp_path / "b.jpg") as image:
        assert (image.info["comment"], image.info["dpi"]) == (b"dive 12", (300, 300))
    assert np.abs(shown(tmp_path / "a.jpg") - shown(tmp_path / "b.jpg")).mean() < 1.5


def test_content_decides_the_format(tmp_path):
    Image.fromarray(smooth_picture()).save(tmp_path / "a.jpg", "PNG")
    assert np.array_equal(read_photo(tmp_path / "a.jpg").pixels, smooth_picture())


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_cut_file_is_refused_quietly(tmp_path, suffix, capfd):
    path = tmp_path / f"cut{suffix}"
    write_picture(path, np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(FileError, match=rf"cut\{suffix}: is a damaged"):
        read_photo(path)
    assert capfd.readouterr().err == ""


def test_a_hole_in_a_jpeg_is_not_painted_over(tmp_path):
    path = tmp_path / "a.jpg"
    write_picture(path, np.random.default_rng(0).integers(0, 255, (128, 128, 3), np.uint8))
    path.write_bytes(path.read_bytes()[:5000] + path.read_bytes()[9000:])
    with pytest.raises(FileError, match="damaged JPEG"):
        read_photo(path)


def test_an_oversized_claim_is_refused_from_the_header(tmp_path):
    header = b"IHDR" + struct.pack(">IIBBBBB", 60000, 60000, 8, 2, 0, 0, 0)
    content = b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + zlib.crc32(header).to_bytes(4)
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(FileError, match="60,000 x 60,000 pixels; the limit is 500 megapixels"):
        read_photo(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
def test_further_frames_are_not_dropped_in_silence(tmp_path, suffix):
    first, second = (Image.fromarray(smooth_picture(seed=seed)) for seed in (0, 1))
    first.save(tmp_path / f"a{suffix}", save_all=True, append_images=[second])
    with pytest.raises(FileError, match="only one"):
        read_photo(tmp_path / f"a{suffix}")


def test_transparency_is_not_dropped_in_silence(tmp_path):
    with pytest.raises(FileError, match="transparency"):
        write_picture(tmp_path / "a.jpg", smooth_picture(channels=4))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", SUFFIXES[:4])
@settings(max_examples=120)
@given(edits=st.lists(st.tuples(st.integers(0, 900), st.integers(0, 255)), min_size=1, max_size=4))
def test_fuzzed_files_give_a_photo_or_one_error(tmp_path_factory, suffix, edits):
    folder = tmp_path_factory.getbasetemp()
    Image.fromarray(smooth_picture(16, 16)).save(folder / "seed.jpg", exif=camera_exif(), xmp=XMP)
    path = folder / f"fuzzed{suffix}"
    write_photo(path, read_photo(folder / "seed.jpg"), overwrite=True)
    content = bytearray(path.read_bytes())
    for position, value in edits:
        content[position % len(content)] = value
    path.write_bytes(content)
    try:
        photo = read_photo(path)
    except FileError as error:
        assert error.path == path and "\n" not in str(error)
    else:
        assert photo.pixels.shape[2] in (1, 3)
        assert b"seaglass:" in photo.metadata.without_thumbnail().with_record({"A": 1}).xmp


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), max_size=30))
def test_a_record_stays_text_and_replaces_the_last(text):
    metadata = Metadata(xmp=XMP).with_record({"Model": "old"}).with_record({"Model": text})
    values = [e.get(f"{{{XMP_NAMESPACE}}}Model") for e in ElementTree.fromstring(metadata.xmp)[0]]
    assert values == [None, text]


@pytest.mark.filterwarnings("error")
def test_the_stated_limit_holds_and_not_pillows(tmp_path):
    path = tmp_path / "phone.jpg"
    Image.new("L", (16_320, 12_240), 90).save(path)
    assert read_photo(path).pixels.shape == (12_240, 16_320, 1)
    size = (12_240).to_bytes(2) + (16_320).to_bytes(2)
    path.write_bytes(path.read_bytes().replace(size, (24_000).to_bytes(2) * 2, 1))
    with pytest.raises(FileError, match="the limit is 500 megapixels"):
        read_photo(path)


def test_a_jpeg_of_unusual_chroma_sampling_is_read(tmp_path):
    flat_and_sampled_3_to_1 = (
        "ffd8ffe000104a46494600010100000100010000ffdb00430001010101010101010101010101010101010101"
        "0101010101010101010101010101010101010101010101010101010101010101010101010101010101010101"
        "01ffdb0043010101010101010101010101010101010101010101010101010101010101010101010101010101"
        "0101010101010101010101010101010101010101010101010101ffc000110800080018030131000211010311"
        "01ffc4001500010100000000000000000000000000000008ffc4001410010000000000000000000000000000"
        "0000ffc4001501010100000000000000000000000000000809ffc40014110100000000000000000000000000"
        "000000ffda000c03010002110311003f0083c0b84af7ffd9"
    )
    (tmp_path / "a.jpg").write_bytes(bytes.fromhex(flat_and_sampled_3_to_1))
    np.testing.assert_allclose(
        read_photo(tmp_path / "a.jpg").pixels, np.full((8, 24, 3), (40, 120, 140)), atol=2
    )
