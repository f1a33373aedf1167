"""Height above the seabed: from the log where that is believable, else from the first echo."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from seaglass.core.arrays import Array
from seaglass.sonar.log import spread
from seaglass.sonar.swath import Swath

_BINS = 640  # along a ping
_BLOCK_PINGS = 512
_CLEAR_EDGE = 0.35  # rise in log amplitude that counts as a first echo
_STEP_COST = 0.08  # for each bin that the bottom moves between pings


def altitude_of(swath: Swath, *, always_track: bool = False) -> tuple[Array, list[str]]:
    """Altitude of every ping in metres, and notes on where it came from."""
    count = len(swath.pings)
    altitude = swath.pings["altitude_m"].astype(float)
    altitude[(altitude >= swath.reach_m) | always_track] = np.nan
    trusted = np.isfinite(altitude)
    altitude[trusted] = median_filter(altitude[trusted], 9, mode="mirror")
    if swath.ground_range:
        return _bridged(altitude), []
    reason = ""
    if trusted.any() and _is_contradicted(swath, altitude):
        trusted[:], reason = False, ", as the logged altitude does not fit the echoes"
    tracked = np.zeros(count, bool)
    for pings in np.array_split(np.arange(count), -(-count // _BLOCK_PINGS)):
        # Short gaps are bridged more smoothly than they could be tracked.
        if _longest_run(~trusted[pings]) > min(20, len(pings) - 1):
            found = _track(*_edges(swath, pings))
            tracked[pings] = ~trusted[pings] & np.isfinite(found)
            altitude[pings] = np.where(tracked[pings], found, altitude[pings])
    notes = []
    if tracked.any():
        notes.append(f"the bottom was tracked in {tracked.sum():,} of {count:,} pings{reason}")
    elif np.isnan(altitude).all():
        notes.append("it has no altitude and shows no water column, so ranges are not corrected")
    return _bridged(altitude), notes


def _longest_run(flags: Array) -> int:
    return int(np.diff(np.flatnonzero(np.r_[True, ~flags, True])).max()) - 1


def _bridged(altitude: Array) -> Array:
    known = np.flatnonzero(np.isfinite(altitude))
    if not len(known):
        return np.zeros(len(altitude))
    filled = np.interp(np.arange(len(altitude)), known, altitude[known])
    return gaussian_filter1d(filled, 2, mode="nearest")


def _edges(swath: Swath, pings: Array) -> tuple[Array, float]:
    """How much each bin's near edge looks like the first echo, (pings, bins); and the bin size."""
    bin_m = max(float(swath.reach_m[pings].max()) / _BINS, swath.step_m)
    range_m = (np.arange(_BINS) + 0.5) * bin_m
    sides = np.stack([swath.at(side, pings, range_m, bin_m) for side in swath.beams])
    heard = sides[sides > 0]
    if not len(heard):
        return np.zeros((len(pings), _BINS)), bin_m
    typical = np.percentile(heard[::7], 75)
    amplitude = np.nan_to_num(sides).mean(axis=0) / typical
    amplitude = gaussian_filter1d(amplitude, 1.5, axis=0, mode="nearest")
    total = np.cumsum(np.log(amplitude + 0.02), axis=1)
    total = np.pad(total, ((0, 0), (1, 0)))
    bins = np.arange(_BINS)

    def mean(start: Array, stop: Array) -> Array:
        start, stop = np.clip(start, 0, _BINS - 1), np.clip(stop, 1, _BINS)
        return (total[:, stop] - total[:, start]) / np.maximum(stop - start, 1)

    # The seabed goes on echoing, unlike fish or the surface; and all before it is dark, unlike
    # the far edge of a shadow.
    after = np.minimum(mean(bins, bins + 4), mean(bins, bins + 24))
    before = 0.6 * mean(bins - 4, bins) + 0.4 * mean(bins // 4, bins)
    edges = after - before
    edges[:, :3] = 0
    edges[range_m > 0.9 * swath.reach_m[pings, None]] = 0
    return edges, bin_m


def _track(edges: Array, bin_m: float) -> Array:
    """The best smooth path through `edges`, by dynamic programming; NaN where it is faint."""
    slope = _STEP_COST * np.arange(edges.shape[1])
    totals = edges.astype(float)
    for before, here in pairwise(totals):
        from_nearer = np.maximum.accumulate(before + slope) - slope
        from_farther = np.maximum.accumulate((before - slope)[::-1])[::-1] + slope
        here += np.maximum(from_nearer, from_farther)
    path = np.full(len(edges), totals[-1].argmax())
    for ping in range(len(edges) - 2, -1, -1):
        path[ping] = np.argmax(totals[ping] - np.abs(slope - slope[path[ping + 1]]))
    strength = median_filter(edges[np.arange(len(edges)), path], 15, mode="mirror")
    return np.where(strength > _CLEAR_EDGE, path * bin_m, np.nan)


def _is_contradicted(swath: Swath, altitude: Array) -> bool:
    """Whether a clear first echo lies elsewhere, and none near the logged altitude."""
    known = np.flatnonzero(np.isfinite(altitude))
    votes = []
    for start in spread(max(len(known) - 8, 1), 12):
        pings = known[start : start + 8]
        edges, bin_m = _edges(swath, pings)
        profile, logged = edges.mean(axis=0), np.median(altitude[pings]) / bin_m
        best = int(profile.argmax())
        near = profile[max(int(0.96 * logged) - 1, 0) : int(1.04 * logged) + 3].max(initial=0)
        # Where the near ranges were blanked, the edge is that of the blanking.
        water = [swath.at(s, pings, np.array([0.9 * best * bin_m]), bin_m) for s in swath.beams]
        is_clear = profile[best] > 2 * _CLEAR_EDGE and np.isfinite(water).mean() > 0.9
        votes.append(is_clear and near < 0.3 * profile[best])
    return bool(np.mean(votes) >= 0.5)
