from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaglass.jobs.waterfall import log_image
from seaglass.simulation.seabed import make_seabed
from seaglass.simulation.sidescan import sonify, straight_track
from seaglass.simulation.survey import Plan, logged_headers
from seaglass.simulation.xtf import write_xtf
from seaglass.sonar import navigation
from seaglass.sonar.bottom import altitude_of
from seaglass.sonar.fixes import sort_fixes, steady_clock
from seaglass.sonar.readers import read_log
from seaglass.sonar.swath import side_scan

CLOCK_S = np.arange(600) * 0.1
LINE = np.column_stack([CLOCK_S, 2 * CLOCK_S])


@pytest.fixture(scope="module")
def pings():
    track = replace(straight_track((55, 0), 0, 300), altitude_m=np.linspace(5, 11, 300))
    seabed = make_seabed(110, 60, detail=0, hills_m=0)
    return track, *sonify(seabed, track)


@pytest.mark.parametrize("logged_m", [0, 20], ids=["missing", "wrong"])
def test_the_bottom_is_tracked(tmp_path, pings, logged_m):
    track, port, starboard = pings
    heads = logged_headers(replace(track, altitude_m=logged_m), Plan())
    write_xtf(tmp_path / "a.xtf", [(heads, port, starboard)], 50)
    altitude_m, notes = altitude_of(side_scan(read_log(tmp_path / "a.xtf")))
    assert np.abs(altitude_m - track.altitude_m).max() < 0.2
    assert "tracked in 300 of 300" in notes[0]


def test_gain_leaves_a_plain_seabed_flat(tmp_path, pings):
    track, port, starboard = pings
    fade = np.exp(-np.linspace(0, 3, port.shape[1]))
    heads = logged_headers(track, Plan())
    write_xtf(tmp_path / "a.xtf", [(heads, 3 * port * fade, starboard * fade)], 50)
    image = log_image(tmp_path / "a.xtf")[:, 10:-10]
    bands = [np.nanmean(band) for band in np.array_split(image, 20, axis=1)]
    assert np.ptp(bands) < 0.1 * np.mean(bands)


@given(st.sets(st.integers(0, 599), min_size=1, max_size=12), st.floats(1.3, 7))
def test_wild_fixes_are_set_aside(wild, magnitude):
    xy = LINE.copy()
    xy[list(wild)] += 10**magnitude
    fixes = sort_fixes(xy, CLOCK_S)
    kept = set(np.concatenate(fixes.runs).tolist())
    assert not kept & wild
    assert len(kept) >= 600 - len(wild) - 8


def test_fixes_held_for_a_second_give_an_even_track():
    held = LINE[np.arange(600) // 10 * 10]
    held[200:230] = np.nan
    fixes = sort_fixes(held, CLOCK_S)
    assert (fixes.missing, fixes.repeated, fixes.wild) == (30, 513, 0)
    placed, track, _ = navigation.follow(held, CLOCK_S, fixes.runs[0], 0)
    assert len(placed) == 600
    np.testing.assert_allclose(track, LINE, atol=0.01)


def test_noisy_fixes_are_smoothed():
    noisy = LINE + np.random.default_rng(0).normal(0, 0.5, LINE.shape)
    track = navigation.follow(noisy, CLOCK_S, np.arange(600), 0)[1]
    assert np.hypot(*(track - LINE).T).mean() < 0.12


@given(st.lists(st.floats(-1e9, 4e9) | st.just(np.nan), min_size=1, max_size=40))
def test_the_clock_always_rises(stamps):
    clock_s = steady_clock(np.array(stamps))
    assert np.isfinite(clock_s).all()
    assert (np.diff(clock_s) > 0).all()


def test_heading_through_north_does_not_swing():
    truth = 3 * np.sin(CLOCK_S / 4)
    heading = navigation.logged_heading_deg(truth % 360, CLOCK_S)
    assert np.abs(navigation.signed_deg(heading - truth)).max() < 0.1
