import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seaglass.mapping.compass import Leg, compass_offset_deg


def legs(courses_deg, error_deg, crab_deg):
    return [Leg(c, error_deg + crab_deg * np.sin(np.radians(c + 70)), 5) for c in courses_deg]


@given(st.floats(-360, 360), st.floats(-15, 15), st.sampled_from([0, -12, 6]))
def test_a_current_is_not_taken_for_compass_error(course_deg, crab_deg, error_deg):
    there_and_back = legs(course_deg + np.array([0, 180, 0, 90]), error_deg, crab_deg)
    assert compass_offset_deg(there_and_back) == pytest.approx(-error_deg, abs=0.2)


@pytest.mark.parametrize("courses_deg", [[], [10], [10] * 50, [0, 90] * 20])
def test_courses_that_cannot_tell_the_two_apart_change_nothing(courses_deg):
    assert compass_offset_deg(legs(courses_deg, 10, 0)) == 0
