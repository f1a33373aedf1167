"""The commands `info` and `waterfall`."""

import json

import numpy as np
import pytest
from PIL import Image
from support import logs
from support.logs import Pings, write

from seaglass.jobs.waterfall import waterfall


def test_info_describes_each_log_and_names_the_bad_one(tmp_path, command):
    header, records = logs.xtf(Pings(count=40))
    write(tmp_path / "a.xtf", header, [*records, b"junk"])
    write(tmp_path / "b.jsf", b"not a log", [])
    status, out, err = command("info", tmp_path, "--json")
    good, bad = json.loads(out)
    assert status == 1
    assert "b.jsf" in err
    assert "no JSF pings" in bad["error"]
    assert (good["start"], good["damaged_bytes"]) == ("2023-11-14T22:13:20Z", 4)
    assert good["navigation"]["length_m"] == pytest.approx(39 * 0.555, abs=0.3)
    text = command("info", tmp_path / "a.xtf")[1]
    assert "400 kHz, 40 pings of 64 uint16 samples, range 30 m" in text


def test_waterfall_needs_no_navigation_and_has_port_on_the_left(tmp_path, command):
    pings = Pings(count=40)
    pings.x[:] = pings.y[:] = 0
    pings.port[30, 40] = 5000
    path, picture = write(tmp_path / "a.xtf", *logs.xtf(pings)), tmp_path / "a.png"
    assert command("waterfall", path, "-o", picture)[0] == 0
    pixels = np.array(Image.open(picture))
    assert np.unravel_index(pixels.argmax(), pixels.shape) == (39 - 30, 63 - 40)
    assert "already exists" in command("waterfall", path, "-o", picture)[2]


def test_waterfall_of_a_down_looking_channel(tmp_path):
    drawn = waterfall(write(tmp_path / "R1" / "B000.SON", *logs.son(Pings(), beam=0)))
    assert not drawn.side_scan
    assert drawn.pixels.shape == (64, 12)
    assert drawn.pixels[:12].max() < drawn.pixels[14:].min()
