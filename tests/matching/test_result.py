import contextlib
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaglass.core.errors import FileError, SeaglassError
from seaglass.matching.pose import invert, pixel_grid, scale_of, through, transform, turn, turn_of
from seaglass.matching.result import Match
from seaglass.matching.warp import fit_warp

POINTS = pixel_grid(np.arange(0, 300, 16.0), np.arange(0, 400, 16.0)).reshape(-1, 2)


def swayed(points):
    return points @ turn(30).T + 4 * np.sin(points[:, 1:] / 70)


def fitted(points_b, **options):
    guess = through(turn(30), np.zeros(2), np.zeros(2))
    sizes = {"spacing_px": 16, "tolerance_px": 2, "smooth_nodes": 1.2}
    return fit_warp(POINTS, points_b, np.ones(len(POINTS)), guess, **sizes, **options)[0]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path, in_b = tmp_path_factory.mktemp("result") / "match.json", swayed(POINTS)
    found = Match("dense", (400, 300), (500, 450), "", 0.9, POINTS, in_b, 600, fitted(in_b))
    found.save(path)
    return found, path


@given(st.floats(-179, 179), st.floats(0.5, 2))
def test_turn_and_scale_are_read_back_from_a_map(degrees, scale):
    affine = through(scale * turn(degrees), np.array([3, 4]), np.array([50, -7]))
    assert (turn_of(affine), scale_of(affine)) == pytest.approx((degrees, scale), abs=1e-9)
    assert transform(invert(affine), transform(affine, POINTS)) == pytest.approx(POINTS, abs=1e-9)


@pytest.mark.parametrize(("supple", "most_px"), [(False, 1.2), (True, 0.6)])
def test_a_warp_follows_sway_and_ignores_stray_points(supple, most_px):
    in_b = swayed(POINTS)
    in_b[::13] += np.random.default_rng(0).uniform(-8, 8, in_b[::13].shape)
    errors = np.linalg.norm(fitted(in_b, supple=supple)(POINTS) - swayed(POINTS), axis=1)
    assert np.percentile(errors, 90) < most_px


def test_a_saved_match_loads_with_the_same_warp(saved):
    found, path = saved
    loaded = Match.load(path)
    assert loaded.summary() == found.summary()
    assert loaded.a_to_b(POINTS + 3.3) == pytest.approx(found.a_to_b(POINTS + 3.3), abs=1e-3)
    assert loaded.points_b == pytest.approx(found.points_b, abs=1e-3)


def test_no_match_loads_with_its_reason_and_has_no_map(tmp_path):
    Match("sift", (9, 9), (9, 9), "A is blank.").save(tmp_path / "none.json")
    loaded = Match.load(tmp_path / "none.json")
    assert (loaded.found, loaded.reason) == (False, "A is blank.")
    with pytest.raises(SeaglassError, match="A is blank"):
        loaded.a_to_b([0, 0])


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"version": 2}, "version 2"), ({"format": "x"}, "not a result"), ({"warp": None}, "damaged")],
)
def test_other_versions_and_formats_are_refused(saved, tmp_path, change, cause):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(saved[1].read_text()) | change))
    with pytest.raises(FileError, match=cause):
        Match.load(tmp_path / "m.json")


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)


@given(st.data(), JSON)
def test_a_damaged_result_is_refused_or_still_usable(saved, data, value):
    stored = json.loads(saved[1].read_text())
    part = data.draw(st.sampled_from([stored, stored["warp"]]))
    part[data.draw(st.sampled_from(sorted(part)))] = value
    damaged = saved[1].with_name("damaged.json")
    damaged.write_text(json.dumps(stored))
    with contextlib.suppress(FileError):
        loaded = Match.load(damaged)
        assert not loaded or loaded.a_to_b(POINTS).shape == POINTS.shape
