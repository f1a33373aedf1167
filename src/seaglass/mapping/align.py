"""Measures a survey's ties, and turns those that are not rejected into corrections."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from seaglass.core.arrays import Array
from seaglass.mapping.lines import Correction
from seaglass.mapping.overlaps import find_overlaps
from seaglass.mapping.render import View, draw
from seaglass.mapping.runner import Runner
from seaglass.mapping.shifts import BLOCK
from seaglass.mapping.solve import solve, tie_points
from seaglass.mapping.strips import Strip
from seaglass.mapping.survey import Survey
from seaglass.mapping.ties import TIE, fine_ties, rough_ties, tie_id


@dataclass(frozen=True)
class Alignment:
    ties: Array  # of TIE
    ids: list[str]  # of each tie
    reject: frozenset[str]  # the ids that the caller ruled out
    rejected: Array  # for each tie, whether it is one of those
    used: Array  # for each tie, whether it shaped the corrections
    corrections: list[Correction]  # for each line

    def apply(self, strips: Sequence[Strip]) -> list[Strip]:
        pairs = zip(strips, self.corrections, strict=True)
        return [replace(strip, correction=correction) for strip, correction in pairs]

    def stations(self, survey: Survey) -> list[Array]:
        pairs = zip(survey.lines, self.corrections, strict=True)
        return [correction.apply(line.stations) for line, correction in pairs]

    def by_log(self, survey: Survey) -> Iterator[Correction]:
        """One correction for each log, which runs on through the turns between its lines."""
        corrections = iter(self.corrections)
        for log in survey.logs:
            along_m, values = [], []
            for line in log.lines:
                own = next(corrections)
                is_tied = len(own.along_m) > 1
                along_m.append(own.along_m if is_tied else line.stations["along_m"][[0, -1]])
                values.append(own.values if is_tied else np.zeros((2, 3)))
            yield Correction(np.concatenate(along_m), np.concatenate(values))


def measure_ties(survey: Survey, runner: Runner) -> Array:
    """The TIE rows of every overlap. They do not depend on which ties are rejected."""
    if not survey.match_strips:
        return np.zeros(0, TIE)
    strips, stations = survey.match_strips, [line.stations for line in survey.lines]
    overlaps = find_overlaps(strips, stations, survey.options.max_error_m)
    ties = np.concatenate([np.zeros(0, TIE), *runner.run("matching", rough_ties, overlaps)])
    # Each round straightens the pictures for the next, and reaches a little past the last ties.
    for stage in ("refining", "refining again"):
        so_far = align(survey, ties)
        # Lines that nothing links may be far out, so what they seem to share is chance.
        first, second = ties["line"][so_far.used].T
        links = coo_array((np.ones(len(first)), (first, second)), (len(strips),) * 2)
        group = connected_components(links, directed=False)[1]
        margin_m = BLOCK * strips[0].cell_m
        overlaps = find_overlaps(so_far.apply(strips), so_far.stations(survey), margin_m)
        linked = [own for own in overlaps if group[own.lines[0]] == group[own.lines[1]]]
        ties = np.concatenate([ties[:0], *runner.run(stage, fine_ties, linked)])
    return ties


def tie_ids(survey: Survey, ties: Array) -> list[str]:
    names = [line.name for line in survey.lines]
    return [tie_id(tie, names) for tie in ties]


def align(survey: Survey, ties: Array, reject: Collection[str] = ()) -> Alignment:
    """Solve without the ties whose ids are in `reject`. With no ties, nothing moves."""
    ids, unwanted = tie_ids(survey, ties), frozenset(reject)
    rejected = np.array([own in unwanted for own in ids], bool)
    cell_m = (survey.match_strips or survey.strips)[0].cell_m
    solution = solve(survey.lines, ties[~rejected], cell_m)
    used = np.zeros(len(ties), bool)
    used[~rejected] = solution.used
    return Alignment(ties, ids, unwanted, rejected, used, solution.corrections)


def tie_patches(survey: Survey, tie: np.void, size_px: int = 160) -> list[Array]:
    """What each of its two lines shows around a tie: uint8, north up, and centred on it."""
    patches = []
    for line, (east, north) in zip(tie["line"], tie_points(np.array([tie]))[0], strict=True):
        strip = survey.strips[line]
        half_m = size_px * strip.cell_m / 2
        view = View((east - half_m, north + half_m), strip.cell_m, size_px, size_px)
        patches.append(survey.tone.grey(draw(view, strip).value))
    return patches
