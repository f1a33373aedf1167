"""One smooth correction of position and heading along every line, from all ties at once.

Lines start stiff and loosen step by step, so that a false tie is cast out before any line is free
to bend towards it. The stiffest step that best predicts ties held back from it is then
kept. How large corrections may be is learnt from how far the lines disagree, so good navigation
is left as it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from seaglass.core.arrays import Array
from seaglass.mapping.lines import Correction, Line, seabed_xy
from seaglass.mapping.network import Belief, Network

# How far a correction may wander over one range of track, as a share of that range.
_LOOSENESS = (0.001, 0.003, 0.01, 0.03, 0.1)
_WORTH_LOOSENING = 0.005  # the fall in the logarithm of the held-out error
_CUTOFF = 8.0  # times the typical residual: a tie beyond this counts for nothing
_FEWEST_TIES = 10  # that can move a line; one rock gives fewer
_TIES_PER_FACT = 8  # neighbouring ties share their pixels, and the relief under them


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

    def counts() -> Array:
        return np.bincount(ties["line"][used].ravel(), minlength=len(lines))

    while True:
        # A line whose ties are nearly all cast out keeps its navigation; then solve without it.
        used &= (counts() >= _FEWEST_TIES)[ties["line"]].all(axis=1)
        if not used.any():
            return Solution([Correction()] * len(lines), used)
        tied = counts() > 0
        network = Network(lines, ties[used], cell_m)
        unknowns = _fit(network)
        used[used] = _weights(network, unknowns) > 0
        if (counts()[tied] >= _FEWEST_TIES).all():
            return Solution(network.corrections(unknowns), used)


def _fit(network: Network) -> Array:
    def settle(unknowns: Array, belief: Belief, steps: int) -> Array:
        for _ in range(steps):
            unknowns = network.step(unknowns, _weights(network, unknowns), belief)
        return unknowns

    unknowns = settle(network.at_rest(), Belief(_LOOSENESS[0], _LOOSENESS[0]), 2)
    ladder = []
    for looseness in _LOOSENESS:
        belief = Belief(looseness, looseness)
        unknowns = settle(unknowns, belief, 2)
        ladder.append((_held_out_error(network, unknowns, belief), belief, unknowns))
    good_enough = min(error for error, *_ in ladder) + _WORTH_LOOSENING
    error, belief, unknowns = next(rung for rung in ladder if rung[0] <= good_enough)
    # A good compass with a poor position is common, and so is the reverse.
    for stiffer in (
        replace(belief, turn_wander=belief.turn_wander / 5),
        replace(belief, shift_wander=belief.shift_wander / 5),
    ):
        if _held_out_error(network, unknowns, stiffer) <= error:
            belief = stiffer
            break
    for _ in range(3):
        shift_m, turn = network.disagreement(unknowns)
        unknowns = settle(unknowns, replace(belief, shift_m=shift_m, turn=turn), 1)
    return unknowns


def _weights(network: Network, unknowns: Array) -> Array:
    """Tukey's weights, at the scale of the median residual of the worse of a tie's two lines."""
    residuals, line = network.residuals(unknowns), network.ties["line"]
    ranked = np.repeat(residuals, 2)
    ranked = ranked[np.lexsort((ranked, line.ravel()))]
    counts = np.bincount(line.ravel())
    medians = ranked[np.minimum(np.cumsum(counts) - (counts + 1) // 2, len(ranked) - 1)]
    typical = np.maximum(medians[line].max(axis=1), 0.2)
    kept = np.maximum(1 - (residuals / (_CUTOFF * typical)) ** 2, 0) ** 2
    return kept / (_TIES_PER_FACT * typical**2)


def _held_out_error(network: Network, unknowns: Array, belief: Belief) -> float:
    """How well half of the ties predict the other half, in blocks of a few cells."""
    ties, weights = network.ties, _weights(network, unknowns)
    half = ((ties["cell"] // 3).sum(axis=1) + ties["line"].sum(axis=1)) % 2 == 0
    errors = np.zeros(len(half))
    for held in (half, ~half):
        errors[held] = network.residuals(network.step(unknowns, weights * ~held, belief))[held]
    return float(np.log(errors + 0.3).mean())
