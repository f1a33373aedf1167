import json
import os

import cv2
import numpy as np
import pytest
from PIL import Image
from support.photos import XMP, assert_camera_tags, camera_exif, wide_gamut_profile, write_dng
from support.water import murky_reef

import seaglass
from seaglass.core.pixels import convert_depth
from seaglass.media.photo import read_photo, write_picture
from seaglass.media.stills.profiles import colour_space
from seaglass.metrics.fidelity import psnr


def save(path, pixels=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(murky_reef() if pixels is None else pixels).save(path, **options)
    return path


def tree(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_command_and_library_give_the_same_pixels(command, tmp_path, suffix, dtype):
    rgb, source, target = (
        convert_depth(murky_reef(), dtype),
        *(tmp_path / f"{n}{suffix}" for n in "ab"),
    )
    write_picture(source, rgb)
    assert command("enhance", source, "-o", target, "--strength", 0.8)[0] == 0
    written = read_photo(target).pixels
    assert written.dtype == dtype
    np.testing.assert_array_equal(written, seaglass.enhance(rgb, strength=0.8))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_metadata_survive_and_the_method_is_recorded(command, tmp_path, suffix):
    source = save(tmp_path / "a.jpg", exif=camera_exif(6), xmp=XMP)
    before = source.read_bytes()
    assert command("enhance", source, "-o", tmp_path / f"b{suffix}", "--strength", 1.2)[0] == 0
    with Image.open(tmp_path / f"b{suffix}") as result:
        assert result.size == murky_reef().shape[1::-1]
        assert result.getexif()[0x0112] == 6
        assert_camera_tags(result.getexif())
        xmp = result.info["xmp"]
    for text in (b"transect 4", b'Method="fast"', b'Strength="1.2"', b'Model="fast.onnx sha256:'):
        assert text in xmp
    assert source.read_bytes() == before


def test_a_wide_gamut_photo_looks_like_its_srgb_twin(command, tmp_path):
    icc = wide_gamut_profile()
    space = colour_space(icc)
    source = save(tmp_path / "a.png", space.from_srgb(murky_reef()), icc_profile=icc)
    assert command("enhance", source, "-o", tmp_path / "b.png")[0] == 0
    result = read_photo(tmp_path / "b.png")
    assert result.metadata.icc == icc
    assert psnr(space.to_srgb(result.pixels), seaglass.enhance(murky_reef())) > 28


def test_a_tree_is_mirrored_and_bad_files_do_not_stop_it(command, tmp_path):
    dive = tmp_path / "dive"
    good = ["A.JPG", "día 2/deep/ré cif.png", "grey.tif"]
    for name in good:
        save(dive / name, murky_reef()[..., 1] if "grey" in name else None)
    (dive / "cut.jpg").write_bytes((dive / "A.JPG").read_bytes()[:1500])
    (dive / "empty.png").touch()
    (dive / "notes.txt").write_text("30 m")
    status, out, err = command("enhance", dive, "-o", tmp_path / "clear", "--json")
    assert status == 1
    assert tree(tmp_path / "clear") == good
    assert err.count("cut.jpg") == err.count("empty.png: is empty") == 1
    fates = {os.path.relpath(f["source"], dive): f["status"] for f in json.loads(out)["files"]}
    assert fates == dict.fromkeys(good, "done") | {
        "cut.jpg": "failed",
        "empty.png": "failed",
        "notes.txt": "ignored",
    }


def test_another_file_is_replaced_only_on_request(command, tmp_path):
    source, target = save(tmp_path / "a.png"), tmp_path / "b.png"
    target.write_text("mine")
    status, _, err = command("enhance", source, "-o", target)
    assert (status, target.read_text()) == (1, "mine")
    assert "--overwrite" in err
    assert command("enhance", source, "-o", target, "--overwrite")[0] == 0
    assert read_photo(target).pixels.shape == murky_reef().shape


@pytest.mark.parametrize("output", ["dive", "dive/a.png", "link"])
def test_an_input_is_never_replaced(command, tmp_path, output):
    source = save(tmp_path / "dive" / "a.png")
    (tmp_path / "link").symlink_to(source.parent)
    before = source.read_bytes()
    status, _, err = command("enhance", source, "-o", tmp_path / output, "--overwrite")
    assert (status, source.read_bytes()) == (1, before)
    assert "is an input" in err


def test_two_inputs_never_share_an_output(command, tmp_path):
    for name in ("a.png", "a.jpg", "A.jpg", "a.tif"):
        save(tmp_path / "dive" / name)
    write_dng(tmp_path / "dive" / "a.dng", convert_depth(murky_reef(), np.uint16))
    for kind, extra in [("own", []), ("jpg", ["--format", "jpg"])]:
        assert command("enhance", tmp_path / "dive", "-o", tmp_path / kind, *extra)[0] == 0
        assert len({name.casefold() for name in tree(tmp_path / kind)}) == 5


def test_an_output_inside_the_input_is_not_restored_again(command, tmp_path):
    save(tmp_path / "a.png")
    for _ in range(2):
        assert command("enhance", tmp_path, "-o", tmp_path / "clear", "--overwrite")[0] == 0
    assert tree(tmp_path) == ["a.png", "clear/a.png"]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["-o", "b.png", "--strength", "2"], 2, "from 0 to 1.5"),
        (["-o", "b.png", "--strength", "nan"], 2, "from 0 to 1.5"),
        (["-o", "b.gif"], 2, "must end in"),
        (["-o", "b.png", "--model", "a.png"], 1, "a.png: is not an ONNX model"),
        (["-o", "b.png", "--model", "none.onnx"], 1, "none.onnx: cannot be read"),
        (["-o", "a.png/b.png"], 1, "cannot be written"),
        (["-o", "b" * 300 + ".png"], 1, "too long"),
    ],
)
def test_wrong_use_gives_one_line(command, tmp_path, monkeypatch, arguments, status, words):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "a.png")
    found, _, err = command("enhance", "a.png", *arguments)
    assert (found, err.count("\n"), tree(tmp_path)) == (status, 1, ["a.png"])
    assert words in err


def test_a_photo_too_large_for_the_memory_fails_alone(command, tmp_path, monkeypatch):
    def greedy(photo):
        if photo.pixels.shape[0] == 10:
            raise cv2.error("(-4:Insufficient memory) Failed to allocate 147000000 bytes")

    monkeypatch.setattr("seaglass.jobs.enhance_photo.space_of", greedy)
    save(tmp_path / "dive" / "a.png", murky_reef()[:10])
    save(tmp_path / "dive" / "b.png")
    status, _, err = command("enhance", tmp_path / "dive", "-o", tmp_path / "clear")
    assert (status, tree(tmp_path / "clear")) == (1, ["b.png"])
    assert "a.png: needs more memory than is free." in err
