"""The least-squares problem that ties pose. Each line has knots at which it may shift and turn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from seaglass.core.arrays import Array
from seaglass.mapping.lines import Correction, Line
from seaglass.mapping.overlaps import TIE_CELL_PX
from seaglass.sonar.navigation import axes

_KNOT_PX = 2 * TIE_CELL_PX
_MEMORY_RANGES = 4  # how long an error of navigation lasts
# Any looser, and the look bias takes up real errors where lines only ever face each other.
_LOOK_BIAS_PX = 0.05


@dataclass(frozen=True)
class Belief:
    """Corrections are about this large, and change like a smoothed random walk."""

    shift_wander: float  # over one range of track, as a share of that range
    turn_wander: float  # over one range of track, in radians
    shift_m: float = 10.0
    turn: float = 0.03  # radians


class Network:
    """Unknowns are, knot by knot: metres east, metres north, and radians clockwise.

    The last unknown is the look bias: how much farther from its sonar each tie lies than it
    seems. It moves no line. Without it, that small error adds up from line to line.
    """

    def __init__(self, lines: Sequence[Line], ties: Array, cell_m: float) -> None:
        self.lines, self.ties, self.cell_m = lines, ties, cell_m
        self.tied = np.unique(ties["line"]).tolist()
        lengths_m = np.array([max(line.length_m, cell_m) for line in lines])
        counts = np.maximum(lengths_m // (_KNOT_PX * cell_m) + 2, 3).astype(int)
        self.steps = lengths_m / (counts - 1)
        self.counts = counts * np.isin(np.arange(len(lines)), self.tied)
        self.starts = np.array([line.stations["along_m"][0] for line in lines])
        self.firsts = np.cumsum(self.counts) - self.counts
        self.whitening = np.linalg.inv(np.linalg.cholesky(ties["covariance"]))
        self._size, self._shift_wander, self._turn_wander = self._priors()
        self._joints = self._joined()

    def at_rest(self) -> Array:
        return np.zeros(3 * self.counts.sum() + 1)

    def _priors(self) -> tuple[Array, sparse.csr_array, sparse.csr_array]:
        """The weight of each knot's size, and precision matrices for how shift and turn wander."""
        sizes, shifts, turns = [], [], []
        for index in self.tied:
            count, step_m, reach_m = (
                self.counts[index],
                self.steps[index],
                self.lines[index].reach_m,
            )
            slope = sparse.eye_array(count - 1, count, k=1) - sparse.eye_array(count - 1, count)
            bend = slope.tocsr()[1:] - slope.tocsr()[:-1]
            wander = slope.T @ slope + (reach_m / 3 / step_m) ** 2 * (bend.T @ bend)
            sizes.append(np.full(count, max(step_m / (_MEMORY_RANGES * reach_m), 1 / count)))
            shifts.append(wander / (step_m * reach_m))
            turns.append(wander * reach_m / step_m)
        shift, turn = (
            sparse.kron(sparse.block_diag(blocks), sparse.diags_array(parts), "csr")
            for blocks, parts in ((shifts, [1.0, 1.0, 0.0]), (turns, [0.0, 0.0, 1.0]))
        )
        return np.concatenate(sizes), shift, turn

    def _joined(self) -> sparse.csr_array:
        """A precision matrix that holds together the lines into which one pass was split."""
        tied = [self.lines[index] for index in self.tied]
        began_s, ended_s = np.array([line.time_s for line in tied]).T
        pause_s = began_s - ended_s[:, None]
        size = 3 * self.counts.sum()
        rows = [sparse.csr_array((0, size))]
        for first, second in np.argwhere((pause_s >= 0) & (pause_s < 3)).tolist():
            reach_m = tied[first].reach_m
            gap_m = np.hypot(*(tied[first].stations["xy"][-1] - tied[second].stations["xy"][0]))
            if first != second and gap_m < reach_m / 10:
                end = self.firsts[self.tied[first]] + self.counts[self.tied[first]] - 1
                start = self.firsts[self.tied[second]]
                apart = sparse.eye_array(3, size, k=3 * end) - sparse.eye_array(
                    3, size, k=3 * start
                )
                rows.append(sparse.diags_array([1, 1, reach_m]) @ apart * (10 / self.cell_m))
        joints = sparse.vstack(rows)
        return joints.T @ joints

    def _knots(self, along_m: Array) -> tuple[Array, Array]:
        """For each end of each tie: the knot before it, and its share of the way to the next."""
        line = self.ties["line"]
        place = (along_m - self.starts[line]) / self.steps[line]
        place = np.clip(place, 0, self.counts[line] - 1.0001)
        return self.firsts[line] + place.astype(int), place % 1

    def _moves(self, unknowns: Array) -> Array:
        """(ties, 2 lines, 3): the correction at each end."""
        knots = unknowns[:-1].reshape(-1, 3)
        knot, share = self._knots(self.ties["pose"]["along_m"])
        return knots[knot] + (knots[knot + 1] - knots[knot]) * share[..., None]

    def _misfit(self, unknowns: Array) -> tuple[Array, Array, Array]:
        """Each tie's first point less its second, (ties, 2); and the axes of each end."""
        moves, poses, ground_m = self._moves(unknowns), self.ties["pose"], self.ties["ground_m"]
        ahead, abeam = axes(poses["heading_deg"] + np.degrees(moves[..., 2]))
        ground_m = ground_m + np.sign(ground_m) * unknowns[-1]
        points = poses["xy"] + moves[..., :2] + ground_m[..., None] * abeam
        return points[:, 0] - points[:, 1], ahead, abeam

    def residuals(self, unknowns: Array) -> Array:
        """Of each tie, in units of its own uncertainty."""
        return np.linalg.norm(self.whitening @ self._misfit(unknowns)[0][..., None], axis=(1, 2))

    def step(self, unknowns: Array, weights: Array, belief: Belief) -> Array:
        """One Gauss-Newton step."""
        misfit, ahead, abeam = self._misfit(unknowns)
        # Slopes are taken where each tie's ends would meet. Taken at the measured ends, they
        # would reward shrinking the whole map, since that shrinks the misfits too.
        to_middle = misfit[:, None] * [[-0.5], [0.5]]
        knot, share = self._knots(self.ties["pose"]["along_m"] + (to_middle * ahead).sum(axis=2))
        ground_m = (self.ties["ground_m"] + (to_middle * abeam).sum(axis=2))[..., None]
        # Axes: tie, direction on the map, line, knot either side, and which unknown of the knot.
        slopes = np.zeros((len(knot), 2, 2, 1, 3))
        slopes[:, 0, :, 0, 0] = slopes[:, 1, :, 0, 1] = 1
        slopes[..., 0, 2] = (-ground_m * ahead).transpose(0, 2, 1)
        shares = np.stack([1 - share, share], axis=-1) * [[1], [-1]]
        looks = np.sign(ground_m) * abeam
        entries = np.dstack(
            [(slopes * shares[:, None, :, :, None]).reshape(-1, 2, 12), looks[:, 0] - looks[:, 1]]
        )
        columns = np.column_stack(
            [
                (3 * knot[..., None] + np.arange(6)).reshape(-1, 12),
                np.full(len(knot), len(unknowns) - 1),
            ]
        )
        scaled = self.whitening * np.sqrt(weights)[:, None, None]
        starts = np.arange(0, entries.size + 1, 13)
        jacobian = sparse.csr_array(
            ((scaled @ entries).ravel(), columns.repeat(2, axis=0).ravel(), starts),
            (misfit.size, len(unknowns)),
        )
        prior = self._prior(belief)
        normal = (jacobian.T @ jacobian + prior).tocsc()
        options = {"SymmetricMode": True}
        factors = splu(normal, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
        pull = jacobian.T @ (scaled @ misfit[..., None]).ravel() + prior @ unknowns
        return unknowns - factors.solve(pull)

    def _prior(self, belief: Belief) -> sparse.csr_array:
        typical = np.array([belief.shift_m, belief.shift_m, belief.turn])
        knots = sparse.diags_array(np.outer(self._size, typical**-2).ravel()) + self._joints
        knots += self._shift_wander / belief.shift_wander**2
        knots += self._turn_wander / belief.turn_wander**2
        look_bias = sparse.csr_array([[(_LOOK_BIAS_PX * self.cell_m) ** -2]])
        return sparse.block_diag([knots, look_bias], "csr")

    def disagreement(self, unknowns: Array) -> tuple[float, float]:
        """The typical error of one line's position on each axis, and of its heading."""
        east, north, turn = (np.diff(self._moves(unknowns), axis=1)[:, 0] ** 2).mean(axis=0) / 2
        return float(np.sqrt((east + north) / 2) + 0.1 * self.cell_m), float(np.sqrt(turn) + 3e-4)

    def corrections(self, unknowns: Array) -> list[Correction]:
        knots = unknowns[:-1].reshape(-1, 3) * [1, 1, 180 / np.pi]
        corrections = [Correction()] * len(self.lines)
        for index in self.tied:
            own = np.arange(self.counts[index])
            along_m = self.starts[index] + self.steps[index] * own
            corrections[index] = Correction(along_m, knots[self.firsts[index] + own])
        return corrections
