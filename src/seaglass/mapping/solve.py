"""One smooth correction of position and heading along every line, from all ties at once.

Each line has knots at which it may shift and turn. Least squares trades the ties against a prior:
corrections are small, and change like a smoothed random walk. Lines start stiff and loosen step
by step, so that a false tie is cast out before any line is free to bend towards it. They stop
loosening when that no longer helps to predict ties that were held back.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from seaglass.core.arrays import Array
from seaglass.mapping.lines import Correction, Line, seabed_xy
from seaglass.mapping.overlaps import TIE, TIE_CELL_PX
from seaglass.sonar.navigation import axes

# How far a correction may wander over one range of track, as a share of that range.
_LOOSENESS = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1)
_SHIFT_M, _TURN_DEG, _MEMORY_M = 10.0, 3.0, 1000.0  # a typical error, and how long it lasts
_CUTOFF = 4.5  # times the typical residual: a tie beyond this counts for nothing
_FEWEST_TIES = 4  # that can move a line


@dataclass(frozen=True)
class Solution:
    corrections: list[Correction]  # for each line
    used: Array  # for each tie, whether it counts


def tie_points(ties: Array, corrections: Sequence[Correction] | None = None) -> Array:
    """(ties, 2 lines, 2): where each line puts each tie on the map."""
    poses, lines = ties["pose"].ravel().copy(), ties["line"].ravel()
    if corrections is not None:
        order = np.argsort(lines, kind="stable")
        for own in np.split(order, np.flatnonzero(np.diff(lines[order])) + 1) if len(ties) else []:
            poses[own] = corrections[lines[own[0]]].apply(poses[own])
    return seabed_xy(poses, ties["ground_m"].ravel()).reshape(-1, 2, 2)


def solve(lines: Sequence[Line], ties: Array, cell_m: float) -> Solution:
    """Correct the lines by their TIE rows, measured on pixels of `cell_m`."""
    used = np.ones(len(ties), bool)
    while True:
        # A line whose ties are nearly all cast out keeps its navigation; then solve without it.
        weak = np.bincount(ties["line"][used].ravel(), minlength=len(lines)) < _FEWEST_TIES
        used &= ~weak[ties["line"]].any(axis=1)
        if not used.any():
            return Solution([Correction()] * len(lines), used)
        problem = _Problem(lines, ties[used], cell_m)
        unknowns, weights = problem.fit()
        tied = np.unique(ties["line"][used])
        used[used] = weights[: used.sum()] > 0
        if (
            np.bincount(ties["line"][used].ravel(), minlength=len(lines))[tied] >= _FEWEST_TIES
        ).all():
            return Solution(problem.corrections(unknowns), used)


def _joints(lines: Sequence[Line], tied: Array) -> Array:
    """Ties that hold a line to the next where a recorder or a long curve split one pass."""
    joints = []
    for first, second in permutations(tied.tolist(), 2):
        if 0 <= lines[second].time_s[0] - lines[first].time_s[1] < 3:
            end, start = lines[first].stations[-1], lines[second].stations[0]
            reach_m = lines[first].reach_m
            if np.hypot(*(end["xy"] - start["xy"])) < reach_m / 10:
                same = end.copy()
                same["along_m"] = start["along_m"]
                joints += [
                    ((first, second), (end, same), (ground_m, ground_m), (0, 0))
                    for ground_m in (-reach_m, reach_m)
                ]
    return np.array(joints, TIE)


class _Problem:
    """Unknowns are, knot by knot: metres east, metres north, and radians clockwise."""

    def __init__(self, lines: Sequence[Line], ties: Array, cell_m: float) -> None:
        self.lines, self.cell_m, self.measured = lines, cell_m, len(ties)
        tied = np.unique(ties["line"])
        self.ties = ties = np.concatenate([ties, _joints(lines, tied)])
        counts = np.zeros(len(lines), int)
        starts, steps = np.zeros(len(lines)), np.ones(len(lines))
        for index in tied:
            line = lines[index]
            counts[index] = max(int(line.length_m / (TIE_CELL_PX * cell_m)) + 2, 3)
            starts[index] = line.stations["along_m"][0]
            steps[index] = max(line.length_m, cell_m) / (counts[index] - 1)
        self.counts, self.starts, self.steps = counts, starts, steps
        self.firsts = np.cumsum(counts) - counts
        line = ties["line"]
        place = np.clip(
            (ties["pose"]["along_m"] - starts[line]) / steps[line], 0, counts[line] - 1.0001
        )
        self.knot, self.share = self.firsts[line] + place.astype(int), place % 1
        self.size, self.wander = self._priors(tied)

    def _priors(self, tied: Array) -> tuple[sparse.csr_array, list[sparse.csr_array]]:
        """Precision matrices: for the size of corrections, and for how shift and turn wander."""
        sizes, shifts, turns = [], [], []
        for index in tied:
            count, step_m, reach_m = (
                self.counts[index],
                self.steps[index],
                self.lines[index].reach_m,
            )
            slope = sparse.eye_array(count - 1, count, k=1) - sparse.eye_array(count - 1, count)
            bend = slope.tocsr()[1:] - slope.tocsr()[:-1]
            wander = slope.T @ slope + (reach_m / 3 / step_m) ** 2 * (bend.T @ bend)
            sizes.append(np.full(count, step_m / _MEMORY_M))
            shifts.append(wander / (step_m * reach_m))
            turns.append(wander * reach_m / step_m)
        typical = np.array([_SHIFT_M, _SHIFT_M, np.radians(_TURN_DEG)])
        size = sparse.diags_array(np.outer(np.concatenate(sizes), typical**-2).ravel())
        return size.tocsr(), [
            sparse.kron(sparse.block_diag(blocks), sparse.diags_array(parts), "csr")
            for blocks, parts in ((shifts, [1.0, 1.0, 0.0]), (turns, [0.0, 0.0, 1.0]))
        ]

    def _misfit(self, unknowns: Array) -> tuple[Array, Array]:
        """Each tie's first point less its second, (ties, 2); and how turning moves each point."""
        knots, share = unknowns.reshape(-1, 3), self.share[..., None]
        moved = knots[self.knot] * (1 - share) + knots[self.knot + 1] * share
        poses, ground_m = self.ties["pose"], self.ties["ground_m"][..., None]
        ahead, abeam = axes(poses["heading_deg"] + np.degrees(moved[..., 2]))
        points = poses["xy"] + moved[..., :2] + ground_m * abeam
        return points[:, 0] - points[:, 1], -ground_m * ahead

    def _step(self, unknowns: Array, weights: Array, looseness: tuple[float, float]) -> Array:
        """One Gauss-Newton step."""
        misfit, swing = self._misfit(unknowns)
        # Axes: tie, direction on the map, line, knot either side, shift or turn.
        shares = np.stack([1 - self.share, self.share], axis=-1) * [[1], [-1]]
        slopes = np.stack([np.ones_like(swing), swing], axis=-1).transpose(0, 2, 1, 3)
        entries = shares[:, None, :, :, None] * slopes[:, :, :, None, :]
        knots = np.stack([self.knot, self.knot + 1], axis=-1)
        columns = 3 * knots[:, None, :, :, None] + np.array([[0, 2], [1, 2]])[:, None, None, :]
        roots = np.sqrt(weights)
        jacobian = sparse.csr_array(
            (
                (entries * roots[:, None, None, None, None]).ravel(),
                columns.ravel(),
                np.arange(0, entries.size + 1, 8),
            ),
            (misfit.size, len(unknowns)),
        )
        prior = self.size + self.wander[0] / looseness[0] ** 2 + self.wander[1] / looseness[1] ** 2
        normal = (jacobian.T @ jacobian + prior).tocsc()
        factors = splu(
            normal, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
        )
        pull = jacobian.T @ (misfit * roots[:, None]).ravel() + prior @ unknowns
        return unknowns - factors.solve(pull)

    def _residuals(self, unknowns: Array) -> Array:
        return np.hypot(*self._misfit(unknowns)[0].T)

    def _typical(self, residuals: Array) -> Array:
        """For each tie, the median residual of the worse of its two lines."""
        line = self.ties["line"][: self.measured].ravel()
        ranked = np.repeat(residuals[: self.measured], 2)
        ranked = ranked[np.lexsort((ranked, line))]
        counts = np.bincount(line, minlength=len(self.lines))
        medians = ranked[np.minimum(np.cumsum(counts) - (counts + 1) // 2, len(ranked) - 1)]
        return np.maximum(medians[self.ties["line"]].max(axis=1), 0.3 * self.cell_m)

    def _weights(self, unknowns: Array) -> Array:
        residuals = self._residuals(unknowns)
        typical = self._typical(residuals)
        weights = np.maximum(1 - (residuals / (_CUTOFF * typical)) ** 2, 0) ** 2 / typical**2
        weights[self.measured :] = 10 / self.cell_m**2
        return weights

    def _held_out_error(
        self, unknowns: Array, weights: Array, looseness: tuple[float, float]
    ) -> float:
        """How well half of the ties predict the other half, in blocks of a few cells."""
        blocks = self.ties["cell"] // 2
        half = (blocks.sum(axis=1) + self.ties["line"].sum(axis=1)) % 2 == 0
        errors = np.zeros(len(half))
        for held in (half, ~half):
            errors[held] = self._residuals(self._step(unknowns, weights * ~held, looseness))[held]
        return float(np.log(errors[: self.measured] + 0.3 * self.cell_m).mean())

    def fit(self) -> tuple[Array, Array]:
        """The unknowns, and the weight of each tie."""
        unknowns = np.zeros(3 * self.counts.sum())
        looseness = _LOOSENESS[0], _LOOSENESS[0]
        for _ in range(4):
            unknowns = self._step(unknowns, self._weights(unknowns), looseness)
        levels = [0, 0]
        while True:
            weights = self._weights(unknowns)
            trials = [np.add(levels, more).tolist() for more in ([0, 0], [1, 1], [1, 0], [0, 1])]
            trials = [trial for trial in trials if max(trial) < len(_LOOSENESS)]
            pairs = [(_LOOSENESS[shift], _LOOSENESS[turn]) for shift, turn in trials]
            errors = [self._held_out_error(unknowns, weights, pair) for pair in pairs]
            best = int(np.argmin(errors))
            if errors[best] > errors[0] - 0.003:
                break
            levels, looseness = trials[best], pairs[best]
            for _ in range(2):
                unknowns = self._step(unknowns, self._weights(unknowns), looseness)
        for _ in range(3):
            unknowns = self._step(unknowns, self._weights(unknowns), looseness)
        return unknowns, self._weights(unknowns)

    def corrections(self, unknowns: Array) -> list[Correction]:
        knots = unknowns.reshape(-1, 3) * [1, 1, 180 / np.pi]
        return [
            Correction(start + step * np.arange(count), knots[first : first + count])
            if count
            else Correction()
            for first, count, start, step in zip(
                self.firsts, self.counts, self.starts, self.steps, strict=True
            )
        ]
