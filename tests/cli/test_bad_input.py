"""Given any kind of bad file, every command says one line that names it, and writes nothing."""

import os
import struct
import zlib

import numpy as np
import pytest
from support.sets import contents
from support.water import murky_reef

from seaglass.media.photo import write_picture

# The suffix of the bad file, and the command in which it stands for BAD.
USES = {
    "photo": (".jpg", "enhance BAD -o out.jpg"),
    "raw": (".dng", "enhance BAD -o out.tif"),
    "video": (".mp4", "enhance BAD -o out.mp4"),
    "set": (".png", "enhance BAD -o out.png --consistent"),
    "model": (".onnx", "enhance good.png -o out.png --model BAD"),
    "correction": (".json", "enhance good.png -o out.png --correction BAD"),
    "card": (".png", "enhance good.png -o out.png --grey-card BAD 1,1,9,9"),
    "match": (".png", "match good.png BAD -o out.json --plot out.png"),
    "match log": (".xtf", "match BAD good.png -o out.json"),
    "mask": (".png", "match good.png good.png --mask-a BAD"),
    "descriptor": (".onnx", "match good.png good.png --method sift-tfeat --model BAD"),
    "stylize": (".png", "stylize BAD -o out.png"),
    "info": (".jsf", "info BAD"),
    "waterfall": (".sl2", "waterfall BAD -o out.png"),
    "humminbird": (".DAT", "waterfall BAD -o out.png"),
    "mosaic": (".xtf", "mosaic BAD -o out.tif"),
    "evaluate enhance": (".png", "evaluate enhance BAD --csv out.csv"),
    "evaluate match": (".png", "evaluate match BAD"),
    "train fast": (".png", "train fast BAD -o out.onnx"),
    "train scnet": (".onnx", "train scnet . --start-from BAD -o out.onnx"),
    "train tfeat": (".png", "train tfeat BAD --steps 1 -o out.onnx"),
}


def png_of_a_trillion_pixels():
    header = b"IHDR" + struct.pack(">IIBBBBB", 10**6, 10**6, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + header + zlib.crc32(header).to_bytes(4)


KINDS = {
    "missing": lambda path: None,
    "empty": lambda path: path.touch(),
    "text": lambda path: path.write_text("depth,30\n" * 200),
    "noise": lambda path: path.write_bytes(np.random.default_rng(0).bytes(20_000)),
    "zeros": lambda path: path.write_bytes(bytes(20_000)),
    "cut": lambda path: path.write_bytes(path.with_name("good.png").read_bytes()[:900]),
    "huge": lambda path: path.write_bytes(png_of_a_trillion_pixels()),
    "empty folder": lambda path: path.mkdir(),
    "loop": lambda path: path.symlink_to(path),
    "pipe": lambda path: os.mkfifo(path),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("use", USES)
def test_one_line_and_no_output(command, tmp_path, monkeypatch, use, kind):
    monkeypatch.chdir(tmp_path)
    suffix, line = USES[use]
    write_picture("good.png", murky_reef())
    bad = f"é [1] %d 'x'\n;{suffix}"
    KINDS[kind](tmp_path / bad)
    before = contents(tmp_path)
    status, _, err = command(*(bad if word == "BAD" else word for word in line.split()))
    assert (status in (1, 2), err.count("\n")) == (True, 1), err
    assert kind == "empty folder" or "é [1] %d 'x'" in err
    assert contents(tmp_path) == before
