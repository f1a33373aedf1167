"""Which of a log's fixes and time stamps can be believed."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from seaglass.core.arrays import Array
from seaglass.sonar.log import METRES_PER_DEGREE

GAP_S = 20.0  # without fixes or pings for longer, the track is not guessed
_SHORTEST_RUN = 8  # of fixes between two jumps; shorter runs are wild
_FARTHEST_M = 300_000.0  # of a fix from the middle of its log


@dataclass(frozen=True)
class Fixes:
    """The fixes of one log that can be believed."""

    runs: list[Array]  # ping indices; the track is continuous within a run
    missing: int
    repeated: int
    wild: int


def rough_metres(pings: Array, in_degrees: bool) -> Array:
    """Positions, (pings, 2), on a plane that is true enough for speeds and lengths."""
    xy = np.column_stack([pings["x"], pings["y"]])
    xy[~(np.abs(xy) <= ([360, 90] if in_degrees else 1e8)).all(axis=1)] = np.nan
    known = np.isfinite(xy[:, 0])
    if not in_degrees or not known.any():
        return xy
    longitude, latitude = np.percentile(xy[known], 50, axis=0, method="nearest")
    east = ((xy[:, 0] - longitude + 180) % 360 - 180) * np.cos(np.radians(latitude))
    return np.column_stack([east, xy[:, 1] - latitude]) * METRES_PER_DEGREE


def steady_clock(time_s: Array) -> Array:
    """Seconds from the first ping, always rising, from stamps that may be coarse or wrong."""
    steps = np.nan_to_num(np.diff(median_filter(np.nan_to_num(time_s), 5, mode="nearest")))
    ticks = np.flatnonzero(steps) + 1
    if not (steps > 0).any():
        return np.arange(len(time_s)) * 0.1
    usual = np.median(steps[steps > 0])
    steps = np.where(steps < 0, usual, np.minimum(steps, max(2 * GAP_S, 3 * usual)))
    elapsed = np.r_[0, np.cumsum(steps)]
    per_ping = usual / np.median(np.diff(ticks, prepend=0))
    # Pings that share a stamp are spread out, and the clock runs on to both ends of the log.
    last = len(time_s) - 1
    first_s = elapsed[ticks[0]] - max(ticks[0] * per_ping, elapsed[ticks[0]] * (ticks[0] == 1))
    last_s = elapsed[ticks[-1]] + (last + 1 - ticks[-1]) * per_ping
    knots = np.r_[0, ticks, last + 1], np.r_[first_s, elapsed[ticks], last_s]
    return np.interp(np.arange(last + 1), *knots) - first_s


def sort_fixes(xy: Array, clock_s: Array) -> Fixes:
    """Set aside the fixes that are absent, repeated or wild, and split the rest at jumps."""
    known = np.flatnonzero(np.isfinite(xy).all(axis=1))
    if not len(known):
        return Fixes([], len(xy), 0, 0)
    # A held fix is true only of the ping at which it arrived.
    fresh = known[np.r_[True, np.diff(xy[known], axis=0).any(axis=1)]]
    middle = np.percentile(xy[fresh], 50, axis=0, method="nearest")
    kept = fresh[np.hypot(*(xy[fresh] - middle).T) < _FARTHEST_M]
    if len(kept) > 2:
        drift = _drift(xy[kept], clock_s[kept])
        spike = np.hypot(*(drift - median_filter(drift, (15, 1), mode="mirror")).T)
        kept = kept[spike <= max(2.0, 6 * np.median(spike))]
    runs = _runs(kept, xy, clock_s)
    enough = min(_SHORTEST_RUN, max(map(len, runs), default=0))
    kept = np.concatenate([kept[:0], *(run for run in runs if len(run) >= enough)])
    runs = [run for run in _runs(kept, xy, clock_s) if len(run) > 1]
    # An excursion that lasts is still wild if the vessel could not have got there.
    runs = _reachable(runs, xy, clock_s)
    good = sum(map(len, runs))
    return Fixes(runs, len(xy) - len(known), len(known) - len(fresh), len(fresh) - good)


def _drift(xy: Array, clock_s: Array) -> Array:
    """What is left of each position after dead reckoning at the usual velocity thereabouts."""
    seconds = np.diff(clock_s)[:, None]
    velocity = median_filter(np.diff(xy, axis=0) / seconds, (15, 1), mode="mirror")
    return xy - np.vstack([[0, 0], np.cumsum(velocity * seconds, axis=0)])


def _runs(fixes: Array, xy: Array, clock_s: Array) -> list[Array]:
    if len(fixes) < 2:
        return []
    seconds = np.diff(clock_s[fixes])
    surprise = np.hypot(*np.diff(_drift(xy[fixes], clock_s[fixes]), axis=0).T)
    moved = np.hypot(*np.diff(xy[fixes], axis=0).T)
    jumped = np.minimum(surprise, moved) > np.maximum(10 + seconds, 6 * np.median(surprise))
    lost = (seconds > max(GAP_S, 3 * np.median(seconds))) & (surprise > 5) & (moved > 5)
    return np.split(fixes, np.flatnonzero(jumped | lost) + 1)


def _reachable(runs: list[Array], xy: Array, clock_s: Array) -> list[Array]:
    """Drop brief runs that lie far beyond the ground that the longest run covers."""
    if len(runs) < 2:
        return runs
    main = max(runs, key=len)

    def is_near(run: Array) -> bool:
        own, other = (run[0], main[-1]) if run[0] > main[-1] else (run[-1], main[0])
        return bool(
            np.hypot(*(xy[own] - xy[other])) < 200 + 10 * abs(clock_s[own] - clock_s[other])
        )

    return [run for run in runs if len(run) > len(main) / 4 or is_near(run)]
