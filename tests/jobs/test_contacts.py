import csv
from pathlib import Path

import numpy as np
import pytest
from pyproj import Transformer
from support.surveys import SMALL

from seaglass.core.errors import FileError
from seaglass.jobs.contacts import read_contacts
from seaglass.jobs.mosaic import mosaic
from seaglass.simulation.sidescan import straight_track
from seaglass.simulation.survey import logged_headers
from seaglass.simulation.xtf import write_xtf

HEADER = "name,file,ping,side,slant_range_m\n"
LOGS = [Path("day1/a.xtf"), Path("day2/a.xtf"), Path("day2/b.1.xtf")]


def read(tmp_path, text):
    (tmp_path / "contacts.csv").write_text(text, "utf-8-sig")
    return read_contacts(tmp_path / "contacts.csv", LOGS)


@pytest.mark.parametrize(
    ("name", "log"),
    [("B.1.XTF", 2), ("b.1", 2), (r"D:\Survey\Day2\a.xtf", 1), ("day1/a", 0), ("c.xtf", None)],
)
def test_a_spreadsheet_may_name_a_log_in_many_ways(tmp_path, name, log):
    text = f"Finds;;\n\nSide;Name;File;Slant range (m);Ping\nStbd.;rock;{name};12,5;7\n;;\n"
    (contact,) = read(tmp_path, text)
    assert contact.log == (None if log is None else LOGS[log])
    assert (contact.ping, contact.sign, contact.slant_range_m) == (7, 1, 12.5)


def test_ranges_with_decimal_commas_and_units(tmp_path):
    contacts = read(tmp_path, HEADER + 'x,b.1,1,port,"16,108"\ny,b.1,1,port,"26,55 m"')
    assert [contact.slant_range_m for contact in contacts] == [16.108, 26.55]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("x,a.xtf,1,port,5", "Add its folder"),
        ("x,b.1,1,up,5", "Write port or starboard"),
        ("x,b.1,-1,port,5", "cannot be negative"),
        ('x,b.1,1,port,"1,250"', "Write 1250 or 1.250"),
        ("x,b.1,1,port,far", "not a plain number"),
    ],
)
def test_a_slip_is_named_with_its_line(tmp_path, row, cause):
    with pytest.raises(FileError, match=f"line 2: .*{cause}"):
        read(tmp_path, HEADER + row)


def test_positions_are_added_and_the_other_columns_kept(tmp_path):
    heads = logged_headers(straight_track((0, 0), 90, 100, altitude_m=6), SMALL)
    echoes = np.random.default_rng(0).uniform(1, 2, (2, 100, 64))
    write_xtf(tmp_path / "a.xtf", [(heads, *echoes)], 40)
    rows = ["=1+1,a,50,port,10,épave,0", "b,a,100,port,10", "c,a,5,port,90", "d,z,5,port,10"]
    contacts = tmp_path / "contacts.csv"
    contacts.write_text(HEADER.strip() + ",note,lat\n" + "\n".join(rows), "utf-8")
    made = mosaic(tmp_path / "a.xtf", tmp_path / "site.tif", contacts=contacts)
    first, *others = csv.DictReader(made.outputs["contacts"].read_text("utf-8-sig").splitlines())
    assert list(first)[5:] == ["note", "easting", "northing", "lon", "lat"]
    assert (first["name"], first["note"]) == ("'=1+1", "épave")
    truth = np.add(SMALL.origin_m, (10, 8))
    assert [float(first["easting"]), float(first["northing"])] == pytest.approx(truth, abs=0.01)
    to_map = Transformer.from_crs(4326, SMALL.crs, always_xy=True).transform
    assert to_map(float(first["lon"]), float(first["lat"])) == pytest.approx(truth, abs=0.01)
    assert [row["lat"] for row in others] == [""] * 3
    assert [f"line {line}: has no position" in w for line, w in enumerate(made.warnings, 3)] == [
        True
    ] * 3
