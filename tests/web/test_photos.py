import io
import zipfile

import av
import numpy as np
import pytest
from PIL import Image, ImageOps
from support import video
from support.photos import camera_exif, wide_gamut_profile, write_dng
from support.water import murky_reef

from seaglass.core.pixels import convert_depth
from seaglass.enhancement.methods import METHODS
from seaglass.media.photo import read_photo, write_picture


def restored(client, key, method="fast", strength=1.0):
    client.call("POST", "photos/restore", {key: {"method": method, "strength": strength}})
    client.state("photos")
    return client.get(f"photos/files/{key}/result")


def preview(client, key, method="fast", strength=1.0, at=0):
    return client.get(f"photos/files/{key}/preview", method=method, strength=strength, at=at)


def assert_same_photo(reply, path):
    (copy := path.with_stem("downloaded")).write_bytes(reply.content)
    ours, theirs = read_photo(copy), read_photo(path)
    assert np.array_equal(ours.channels(), theirs.channels())
    assert (ours.metadata.exif, ours.metadata.icc) == (theirs.metadata.exif, theirs.metadata.icc)


def gap(first, second):
    assert np.shape(first) == np.shape(second)
    return np.abs(np.asarray(first, float) - second).mean()


@pytest.mark.parametrize("method", METHODS)
def test_the_download_is_the_commands_and_the_preview_is_like_it(client, command, tmp_path, method):
    source, target = tmp_path / "dive.jpg", tmp_path / "out.jpg"
    Image.fromarray(murky_reef()).save(source, exif=camera_exif(orientation=6), quality=95)
    key = client.add("photos/files", source).json["id"]
    command("enhance", source, "-o", target, "--method", method, "--strength", 0.7)
    assert_same_photo(restored(client, key, method, 0.7), target)

    wanted = ImageOps.exif_transpose(Image.open(target))
    before, after = (preview(client, key, method, strength).pixels for strength in (0, 0.7))
    assert gap(after, wanted) < 2 < gap(before, wanted) / 3


WRITERS = {
    "deep.TIF": lambda path, rgb: write_picture(path, convert_depth(rgb, np.uint16)),
    "float.tif": lambda path, rgb: write_picture(path, convert_depth(rgb, np.float32)),
    "phone.HEIC": write_picture,
    "grey.png": lambda path, rgb: write_picture(path, rgb[..., 1]),
    "clear.png": lambda path, rgb: write_picture(path, np.dstack([rgb, rgb[..., 0] | 255])),
    "wide.jpg": lambda path, rgb: Image.fromarray(rgb).save(path, icc_profile=wide_gamut_profile()),
    "camera.dng": lambda path, rgb: write_dng(path, convert_depth(rgb, np.uint16), orientation=8),
}


@pytest.mark.parametrize("name", WRITERS)
def test_what_browsers_cannot_show_is_previewed_too(client, command, tmp_path, name):
    WRITERS[name](tmp_path / name, murky_reef())
    key = client.add("photos/files", tmp_path / name).json["id"]
    command("enhance", tmp_path / name, "-o", tmp_path / "out")
    (target,) = (tmp_path / "out").iterdir()
    reply = restored(client, key)
    assert_same_photo(reply, target)
    assert f"-restored{target.suffix}" in reply.headers["Content-Disposition"]

    photo, shown = read_photo(target), preview(client, key)
    assert gap(shown.pixels, convert_depth(photo.upright(photo.pixels), np.uint8).squeeze()) < 5
    assert Image.open(io.BytesIO(shown.content)).info.get("icc_profile") == photo.metadata.icc


def test_a_large_photo_is_previewed_small_with_the_same_correction(client, tmp_path):
    Image.fromarray(murky_reef()).resize((3000, 2000)).save(tmp_path / "large.jpg")
    key = client.add("photos/files", tmp_path / "large.jpg").json["id"]
    shown, whole = preview(client, key, strength=1.3).pixels, restored(client, key, strength=1.3)
    assert (whole.pixels.shape, len(shown) < 1200) == ((2000, 3000, 3), True)
    assert gap(shown, Image.fromarray(whole.pixels).resize(shown.shape[1::-1])) < 1.5


def test_the_archive_keeps_folders_and_two_files_of_one_name(client, tmp_path):
    names, choices = ["a.png", "A.png", "day 2/a.png"], {}
    for seed, name in enumerate(names):
        write_picture(tmp_path / f"{seed}.png", murky_reef(seed))
        key = client.add("photos/files", tmp_path / f"{seed}.png", name).json["id"]
        choices[key] = {"method": "fast", "strength": 0}
    client.call("POST", "photos/restore", choices)
    client.state("photos")
    archive = zipfile.ZipFile(io.BytesIO(client.get("photos/all.zip").content))
    assert archive.namelist() == ["a.png", "A-2.png", "day 2/a.png"]
    for seed, name in enumerate(archive.namelist()):
        assert np.array_equal(Image.open(archive.open(name)), murky_reef(seed))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jpg", b"", "This file is empty."),
        ("a.jpg", b"\xff\xd8\xff\xe0 cut", "This file is a damaged JPEG"),
        ("notes.txt", b"dive log", "This file is not a JPEG, PNG"),
        ("a.mp4", b"no video", "This file is not a video"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(client, name, content, cause):
    assert client.call("PUT", "photos/files", content, name=name).json["error"].startswith(cause)
    assert client.state("photos")["files"] == []


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "mpeg4")])
def test_a_video_is_previewed_at_any_moment_and_restored_as_by_the_command(
    client, command, tmp_path, name, codec
):
    frames = [video.yuv_frame(murky_reef(index // 15) / 255, matrix=6) for index in range(30)]
    source = video.write_clip(tmp_path / name, frames, codec=codec, bit_rate=4_000_000)
    key = client.add("photos/files", source).json["id"]
    for at_s, seed in (0, 0), (0.3, 0), (0.7, 1), (99, 1):
        assert gap(preview(client, key, strength=0, at=at_s).pixels, murky_reef(seed)) < 5

    command("enhance", source, "-o", tmp_path / "out.mp4")
    (tmp_path / "page.mp4").write_bytes(restored(client, key).content)
    ours, theirs = (video.read_packets(tmp_path / f"{n}.mp4", "video") for n in ("page", "out"))
    assert ours == theirs
    first = video.to_rgb(video.planes(video.read_frames(tmp_path / "out.mp4")[0]), 6) * 255
    assert gap(preview(client, key).pixels, first) < 6


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_phones_video_is_previewed_upright(client, tmp_path, quarters):
    def turn(output, stream):
        stream.set_display_rotation(90 * quarters)

    source = video.write_clip(tmp_path / "a.mov", prepare=turn)
    with av.open(source) as clip:  # anticlockwise, like rot90
        assert next(clip.decode(video=0)).rotation % 360 == 90 * quarters
    key = client.add("photos/files", source).json["id"]
    assert gap(preview(client, key, strength=0).pixels, np.rot90(murky_reef(), quarters)) < 5


def test_hdr_video_is_previewed_in_ordinary_colours(client, tmp_path):
    signal = video.hlg((murky_reef() / 255) ** 2.2 @ video.SRGB_TO_BT2020.T)
    frames = [video.yuv_frame(signal, 9, 10, transfer=18, primaries=9) for _ in range(2)]
    source = video.write_clip(tmp_path / "a.mov", frames)
    key = client.add("photos/files", source).json["id"]
    assert gap(preview(client, key, strength=0).pixels, murky_reef()) < 6
