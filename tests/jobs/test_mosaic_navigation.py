"""One log, recorded in the ways that real ones are. Its targets must land where they lie."""

from dataclasses import replace

import numpy as np
import pytest
from pyproj import Transformer
from scipy import ndimage
from support import logs
from support.surveys import SMALL, bright_spots, pixels_of

from seaglass.core.errors import FileError, SeaglassError
from seaglass.jobs.mosaic import mosaic
from seaglass.simulation.seabed import make_seabed
from seaglass.simulation.sidescan import Sonar, Track, sonify, straight_track
from seaglass.simulation.survey import logged_headers
from seaglass.simulation.xtf import write_xtf

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
TARGETS = np.array([[-20.0, 15], [14, 30], [30, 48]])
TRACK = straight_track((0, 0), 0, 240, spacing_m=0.25, altitude_m=6)


@pytest.fixture(scope="module")
def seabed():
    ground = make_seabed(160, 200, origin_m=(-50, -20), detail=0, hills_m=0)
    for east_m, north_m in TARGETS:
        ground.add_target(east_m, north_m)
    # The sediment varies, so that only the targets are drawn near white.
    ground.reflectivity[:] *= 1 + 0.3 * np.sin(np.arange(len(ground.reflectivity)) / 20)[:, None]
    return ground


@pytest.fixture
def record(seabed, tmp_path):
    def write(heads, track=TRACK, name="line.xtf", **options):
        write_xtf(tmp_path / name, [(heads, *sonify(seabed, track, SMALL.sonar))], 40, **options)
        return tmp_path / name

    return write


def mapped(path, plan=SMALL, targets=TARGETS, within_m=0.2, **options):
    made = mosaic(path, path.with_name("site.tif"), overwrite=True, **options)
    to_plan = Transformer.from_crs(made.report["crs"], plan.crs, always_xy=True).transform
    spots = np.column_stack(to_plan(*bright_spots(made)[0].T)) - plan.origin_m
    assert len(spots) == len(targets)
    assert np.linalg.norm(spots - targets[:, None], axis=2).min(axis=1).max() < within_m
    return made


@pytest.mark.parametrize(
    ("crs", "origin_m"),
    [
        ("EPSG:32756", (334_000, 6_252_000)),  # south of the equator
        ("EPSG:32633", (440_000, 8_700_000)),  # where grid north is 3 degrees from true north
        ("EPSG:32760", (819_789, 8_140_148)),  # along the antimeridian
        ("EPSG:5041", (2_100_000, 1_700_000)),  # beyond UTM
    ],
)
def test_anywhere_on_earth(record, crs, origin_m):
    plan = replace(SMALL, crs=crs, origin_m=origin_m)
    made = mapped(record(logged_headers(TRACK, plan)), plan, within_m=0.3)
    assert made.report["crs"] == crs or crs == "EPSG:32760"


def test_positions_in_metres_need_a_crs(record, tmp_path):
    heads = logged_headers(TRACK, SMALL)
    heads["x"], heads["y"] = TRACK.east_m + SMALL.origin_m[0], TRACK.north_m + SMALL.origin_m[1]
    path = record(heads, in_degrees=False)
    with pytest.raises(FileError, match=r"line\.xtf: its positions are in metres.*--crs"):
        mosaic(path, tmp_path / "site.tif")
    mapped(path, crs=SMALL.crs)


def test_a_map_on_another_grid(record):
    assert mapped(record(logged_headers(TRACK, SMALL)), crs="epsg:3857", within_m=0.3)


def test_zero_held_and_wild_fixes_do_not_size_the_canvas(record):
    heads = logged_headers(TRACK, SMALL)
    clean = mapped(record(heads)).report
    for axis in "xy":
        heads[axis] = heads[axis][np.arange(240) // 8 * 8]
        heads[axis][[0, 1, 2, 50, 51]] = 0
    heads["x"][[3, 90, 91, 239]] += [40, 0.01, 0.01, -1]
    heads["y"][[130, 170]] = np.nan, 1e300
    report = mapped(record(heads), within_m=0.4).report
    assert report["bounds"] == pytest.approx(clean["bounds"], abs=1)
    assert report["inputs"][0]["fixes"]["wild"] >= 3


def test_no_altitude_and_no_heading(record):
    heads = logged_headers(TRACK, SMALL)
    heads["altitude_m"] = heads["heading_deg"] = 0
    assert len(mapped(record(heads)).warnings) == 2


def test_layback_and_antenna_offsets(record):
    vessel = replace(TRACK, east_m=TRACK.east_m - 2, north_m=TRACK.north_m + 33)
    heads = logged_headers(vessel, SMALL)
    mapped(record(heads), layback_m=30, offset_m=(-3, 2))
    heads["layback_m"] = 30
    mapped(record(heads), offset_m=(-3, 2))


def test_range_changing_within_a_line(seabed, tmp_path):
    heads, parts = logged_headers(TRACK, SMALL), []
    for pings, sonar in [(slice(90), Sonar(25, 300)), (slice(90, None), SMALL.sonar)]:
        port, starboard = sonify(seabed, TRACK, sonar)
        block = heads[pings], port[pings], starboard[pings]
        write_xtf(tmp_path / "line.xtf", [block], sonar.range_m)
        parts.append((tmp_path / "line.xtf").read_bytes())
    mapped(logs.write(tmp_path / "line.xtf", parts[0], [parts[1][1024:]]))


@pytest.mark.parametrize("name", ["a.jsf", "a.sl2", "a.sl3", "R1/B002.SON"])
def test_other_formats(seabed, tmp_path, name):
    sonar = Sonar(40, round(40 / 0.019019) if name.endswith("SON") else 256)
    pings, heads = logs.Pings(240, sonar.samples, 40), logged_headers(TRACK, SMALL)
    pings.x, pings.y, pings.heading_deg = heads["x"], heads["y"], heads["heading_deg"]
    pings.port, pings.starboard = np.clip(np.multiply(sonify(seabed, TRACK, sonar), 30), 1, 255)
    path = logs.write(tmp_path / name, *logs.FORMATS[name](pings))
    one_side = name.endswith("SON")
    mapped(path, targets=TARGETS[:1] if one_side else TARGETS, within_m=0.7, resolution_m=0.2)


def test_a_turn_is_dropped_and_the_two_legs_are_lines(record):
    heading_deg = np.r_[np.zeros(400), np.linspace(0, 180, 400), np.full(400, 180)]
    east, north = (0.25 * np.cumsum(part(np.radians(heading_deg))) for part in (np.sin, np.cos))
    track = Track(east, north, heading_deg, np.full(1200, 6.0))
    path = record(logged_headers(track, SMALL), track)
    first, second = mapped(path).report["lines"]
    assert (first["last_ping"], second["first_ping"]) == pytest.approx((400, 800), abs=25)
    kept = mapped(path, keep_turns=True, align=False)
    assert kept.report["inputs"][0]["pings_mapped"] == 1200


@pytest.mark.parametrize("resolution_m", [0.04, 3, 100])
def test_no_holes_at_any_resolution(record, tmp_path, resolution_m):
    yawing = replace(TRACK, heading_deg=4 * np.sin(np.arange(240) / 9))
    path = record(logged_headers(yawing, SMALL), yawing)
    covered = pixels_of(mosaic(path, tmp_path / "site.tif", resolution_m=resolution_m)) > 0
    assert (ndimage.binary_fill_holes(covered) == covered).all()
    assert covered.sum() * resolution_m**2 >= 0.9 * 60 * 78 or resolution_m == 100


def test_logs_that_cannot_be_mapped_say_why(record, tmp_path):
    heads = logged_headers(TRACK, SMALL)
    for (heads["x"], heads["y"]), cause in [
        ((0, 0), "none of its 240 pings has a position"),
        ((3, 56), "its position never changes"),
    ]:
        with pytest.raises(FileError, match=f"{cause}.*waterfall"):
            mosaic(record(heads), tmp_path / "site.tif")


def test_a_log_from_another_site_is_left_out(record, tmp_path):
    heads = logged_headers(TRACK, SMALL)
    here = [record(heads, name=name) for name in ("a.xtf", "b.xtf")]
    heads["y"] += 0.5
    heads["x"] += 1
    with pytest.raises(SeaglassError, match="Mosaic each site on its own"):
        mosaic([*here, record(heads)], tmp_path / "site.tif")
    heads["y"] += 10
    made = mosaic([*here, record(heads)], tmp_path / "site.tif", align=False)
    assert "km from the other logs" in made.failures[0].cause
    assert made.report["height"] < 400
