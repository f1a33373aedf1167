import numpy as np
import pytest

from seaglass.simulation.seabed import make_seabed
from seaglass.simulation.sidescan import Sonar, sonify, straight_track
from seaglass.simulation.sidescan_pairs import simulate_pair

SONAR = Sonar(range_m=40, samples=400, looks=200)


def blank():
    return make_seabed(120, 120, origin_m=(-60, -60), detail=0, hills_m=0)


def northwards(seabed, sonar=SONAR):
    return sonify(seabed, straight_track((0, -10), 0, 101), sonar)


def test_the_water_column_is_as_deep_as_the_altitude():
    for side in northwards(blank()):
        assert np.abs((side > 0.2).argmax(axis=1) - 80).max() <= 1


def test_a_target_appears_on_its_own_side_at_its_slant_range():
    seabed = blank()
    seabed.add_target(15, 2)
    port, starboard = northwards(seabed)
    assert np.unravel_index(starboard.argmax(), starboard.shape) == pytest.approx(
        (60, 169.5), abs=1
    )
    assert port.max() < starboard.max() / 3


def test_a_shadow_has_the_length_that_similar_triangles_give():
    seabed = blank()
    seabed.add_target(-20, 0, radius_m=0.5, height_m=2, brightness=1)
    dark = np.flatnonzero(northwards(seabed)[0][50, 100:] < 0.1) + 100
    assert dark.max() / 10 == pytest.approx(np.hypot(20 * 8 / (8 - 2), 8), abs=0.3)


def test_speckle_follows_the_number_of_looks():
    power = northwards(blank(), Sonar(40, 400, looks=4))[0][:, 200:] ** 2
    assert (power / power.mean(axis=0)).var() == pytest.approx(1 / 4, rel=0.1)


@pytest.mark.parametrize("turn_deg", [0, 70, 180])
def test_true_mapping_leads_from_a_target_to_the_same_target(turn_deg):
    seabed = blank()
    seabed.add_target(9, -13)
    pair = simulate_pair(turn_deg=turn_deg, pixel_b_m=(0.15, 0.25), looks=200, seabed=seabed)
    for view in pair.a, pair.b:
        peak = np.array([np.unravel_index(view.image.argmax(), view.image.shape)[::-1]])
        assert view.to_map(peak)[0] == pytest.approx((9, -13), abs=0.25)
    in_a, in_b = pair.ties()
    assert pair.b.to_map(in_b) == pytest.approx(pair.a.to_map(in_a), abs=0.01)
