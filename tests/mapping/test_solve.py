"""The solver alone, on ties made from known errors."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from seaglass.mapping.lines import POSE, Line, poses_at
from seaglass.mapping.solve import solve, tie_points
from seaglass.mapping.ties import TIE

CELL_M = 0.3


def northward(index, error_m=(0, 0), *, east_m=None, north_m=0, time_s=None):
    """A line 300 m long, 60 m from the last, as its navigation has it."""
    poses = np.zeros(31, POSE)
    poses["along_m"], poses["reach_m"] = np.linspace(0, 300, 31), 50
    poses["xy"] = np.add(error_m, (60 * index if east_m is None else east_m, north_m))
    poses["xy"][:, 1] += poses["along_m"]
    return Line(str(index), Path(), range(31), poses, time_s or (1000 * index, 1000 * index + 150))


def ties_of(lines, pairs, noise_m=0.1, bias_m=0.0):
    rng, parts = np.random.default_rng(0), []
    along, across = (own.ravel() for own in np.meshgrid(np.arange(1, 74), np.arange(4, 12)))
    for pair in pairs:
        ties = np.zeros(len(along), TIE)
        ties["line"], ties["cell"] = pair, np.column_stack([along, across])
        ties["covariance"] = CELL_M**2 * np.eye(2)
        ties["ground_m"] = 4 * across[:, None] - [bias_m, 60 - bias_m]
        ties["ground_m"] += rng.normal(0, noise_m, (len(ties), 2))
        for end, line in enumerate(pair):
            stations, run_m = lines[line].stations, 4 * along + rng.normal(0, noise_m, len(ties))
            ties["pose"][:, end] = poses_at(stations, run_m, stations["along_m"])
        parts.append(ties)
    return np.concatenate(parts)


def shifts_m(lines, solution):
    pairs = zip(lines, solution.corrections, strict=True)
    return np.array([own.apply(line.stations)["xy"] - line.stations["xy"] for line, own in pairs])


def test_errors_are_undone_about_their_mean_and_an_untied_line_stays():
    errors_m = np.array([[4, -6], [-3, 2], [2, 7], [9, 9]])
    lines = [northward(index, error) for index, error in enumerate(errors_m)]
    shifts = shifts_m(lines, solve(lines, ties_of(lines, [(0, 1), (1, 2)]), CELL_M))
    expected = errors_m[:3].mean(axis=0) - errors_m[:3]
    assert np.abs(shifts[:3] - expected[:, None]).max() < 0.25
    assert not shifts[3].any()


@pytest.mark.parametrize("where", ["scattered", "in a stretch", "at an end"])
def test_false_ties_do_not_bend_the_map(where):
    lines = [northward(0, (3, -4)), northward(1), northward(2, (-2, 1))]
    ties = ties_of(lines, [(0, 1), (1, 2)])
    honest = shifts_m(lines, solve(lines, ties, CELL_M))
    rng, along = np.random.default_rng(1), ties["cell"][:, 0]
    false = {
        "scattered": rng.random(len(ties)) < 0.3,
        "in a stretch": (np.abs(along - 35) < 8) & (ties["line"][:, 0] == 0),
        "at an end": (along > 60) & (ties["line"][:, 0] == 0),
    }[where]
    ties["ground_m"][false, 1] += rng.uniform(3, 20, false.sum()) if where == "scattered" else 8
    solution = solve(lines, ties, CELL_M)
    assert not solution.used[false].any()
    assert np.abs(shifts_m(lines, solution) - honest).max() < 0.15


def test_a_few_ties_cannot_move_a_line():
    lines = [northward(0), northward(1, (10, 0))]
    assert not shifts_m(lines, solve(lines, ties_of(lines, [(0, 1)])[:5], CELL_M)).any()


def test_noisy_ties_do_not_shrink_the_map():
    wander = 4 * np.sin(np.linspace(0, 300, 31) / 25)[:, None] * [0, 1]
    lines = [northward(0, wander), northward(1, -wander)]
    ties = ties_of(lines, [(0, 1)], noise_m=0.6)
    solution = solve(lines, ties, CELL_M)
    assert np.abs(shifts_m(lines, solution) + np.array([wander, -wander]))[:, 1:-1].max() < 1
    assert np.abs(np.diff(tie_points(ties, solution.corrections), axis=1)).mean() < 0.8


def test_a_bias_towards_the_sonar_does_not_add_up_across_a_wide_survey():
    lines = [northward(index) for index in range(12)]
    ties = ties_of(lines, pairwise(range(12)), bias_m=0.2)
    assert np.abs(shifts_m(lines, solve(lines, ties, CELL_M))).max() < 0.1


def test_errors_that_grow_across_the_survey_are_not_taken_for_that_bias():
    lines = [northward(index, (1.5 * index, 0)) for index in range(6)]
    ties = ties_of(lines, pairwise(range(6)))
    points = tie_points(ties, solve(lines, ties, CELL_M).corrections)
    assert np.abs(np.diff(points, axis=1).mean(axis=0)).max() < 0.1


def test_a_pass_split_over_two_logs_stays_joined():
    lines = [
        northward(0),
        northward(1, (4, 0)),
        northward(2, east_m=0, north_m=300, time_s=(150, 300)),
    ]
    lines.append(northward(3, (-4, 0), east_m=60, north_m=300))
    shifts = shifts_m(lines, solve(lines, ties_of(lines, [(0, 1), (2, 3)]), CELL_M))
    assert np.abs(shifts[0, -1] - shifts[2, 0]).max() < 0.05
