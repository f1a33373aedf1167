"""From logged fixes to a smooth position and heading for every ping."""

import numpy as np
from scipy.ndimage import correlate1d, median_filter

from seaglass.core.arrays import Array
from seaglass.sonar.fixes import GAP_S


def smooth(values: Array, known_s: Array, wanted_s: Array, window_s: float) -> Array:
    """A local quadratic through (known_s, values), at other times. `values` is (N, columns)."""
    step_s = max(window_s / 30, np.ptp(known_s) / 2e6)
    grid = np.linspace(known_s[0], known_s[-1], max(int(np.ptp(known_s) / step_s), 2) + 1)
    # Averaging over each step of the grid lets every fix count, however many there are.
    fine = np.linspace(grid[0], grid[-1], 4 * len(grid) - 3)
    even = np.column_stack([np.interp(fine, known_s, column) for column in values.T])
    even = np.pad(even, ((2, 2), (0, 0)), mode="reflect", reflect_type="odd")
    even = correlate1d(even, np.array([1, 2, 2, 2, 1]) / 8, axis=0)[2:-2:4]
    half = min(15, (len(grid) - 1) // 2)
    powers = np.vander(np.arange(-half, half + 1), 3)
    fit = powers @ np.linalg.pinv(powers)
    result = correlate1d(even - even[0], fit[half], axis=0) + even[0]
    result[:half] = fit[:half] @ even[: 2 * half + 1]
    result[-half:] = fit[-half:] @ even[-2 * half - 1 :]
    return extend(wanted_s, grid, result, half)


def extend(wanted: Array, known: Array, values: Array, baseline: int) -> Array:
    """Interpolate (N, columns), and go straight on past the ends along `baseline` points."""
    result = np.column_stack([np.interp(wanted, known, column) for column in values.T])
    baseline = int(np.clip(baseline, 1, len(known) - 1))
    for end, inner, past in ((0, baseline, np.minimum), (-1, -1 - baseline, np.maximum)):
        if known[end] != known[inner]:
            slope = (values[end] - values[inner]) / (known[end] - known[inner])
            result += past(wanted - known[end], 0)[:, None] * slope
    return result


def distance_along(xy: Array) -> Array:
    return np.r_[0, np.cumsum(np.hypot(*np.diff(xy, axis=0).T))]


def follow(xy: Array, clock_s: Array, run: Array, latency_s: float) -> tuple[Array, Array, float]:
    """The pings that a run of fixes places, their smooth positions, and the fixes' scatter."""
    fixed_s = clock_s[run] - latency_s
    interval_s = float(np.median(np.diff(fixed_s)))
    if len(run) > 3 and np.median(np.diff(run)) > 1 and run[0] == 0:
        run, fixed_s = run[1:], fixed_s[1:]  # the first fix was already old when logging began
    margin_s = min(2 * interval_s + 1, GAP_S)
    ends = np.searchsorted(clock_s, [clock_s[run[0]] - margin_s, clock_s[run[-1]] + margin_s])
    pings = np.arange(*ends)
    loose = smooth(xy[run], fixed_s, fixed_s, max(6.0, 6 * interval_s))
    scatter_m = float(np.median(np.hypot(*(xy[run] - loose).T)))
    window_s = min(max(3.0, 3 * interval_s) + 40 * scatter_m, 40)
    return pings, smooth(xy[run], fixed_s, clock_s[pings], window_s), scatter_m


def course_deg(xy: Array, chord_m: float) -> Array:
    """Direction of travel at each point, clockwise from north, without wrapping at 360."""
    along = distance_along(xy)
    ahead, behind = (
        np.column_stack([np.interp(along + shift, along, column) for column in xy.T])
        for shift in (chord_m / 2, -chord_m / 2)
    )
    return np.degrees(np.unwrap(np.arctan2(*(ahead - behind).T)))


def logged_heading_deg(heading: Array, clock_s: Array) -> Array | None:
    """The compass, smoothed and without wrapping at 360; None if it has too few readings."""
    known = np.flatnonzero(np.isfinite(heading))
    if len(known) < 2 or np.diff(np.r_[clock_s[0], clock_s[known], clock_s[-1]]).max() > GAP_S:
        return None
    # Filtering the two components keeps a spike from unwrapping into a whole turn.
    radians = np.radians(heading[known])
    parts = median_filter(np.stack([np.sin(radians), np.cos(radians)]), (1, 5), mode="nearest")
    unwrapped = np.degrees(np.unwrap(np.arctan2(*parts)))
    return smooth(unwrapped[:, None], clock_s[known], clock_s, 3.0)[:, 0]


def signed_deg(angle: Array) -> Array:
    return (angle + 180) % 360 - 180


def axes(heading_deg: Array) -> tuple[Array, Array]:
    """Unit vectors, (N, 2) as east and north, that point ahead and to starboard."""
    sine, cosine = np.sin(np.radians(heading_deg)), np.cos(np.radians(heading_deg))
    return np.stack([sine, cosine], axis=-1), np.stack([cosine, -sine], axis=-1)


def trail(xy: Array, layback_m: Array) -> Array:
    """Where a towed body is: that far back along the vessel's own track."""
    along = distance_along(xy)
    baseline = int(np.searchsorted(along, max(10.0, np.median(layback_m))))
    return extend(along - layback_m, along, xy, baseline)


def turns(xy: Array, heading_deg: Array, range_m: float) -> Array:
    """Which pings are in a turn so tight that the inner swath sweeps back over itself."""
    along, half_m = distance_along(xy), range_m / 4
    swing = np.interp(along + half_m, along, heading_deg)
    swing -= np.interp(along - half_m, along, heading_deg)
    turning = np.zeros(len(xy), bool)
    for run in stretches(np.abs(np.radians(swing)) > 2 * half_m / (1.5 * range_m)):
        heading = heading_deg[run]
        if np.ptp(heading) > 35:  # less is a wobble of the helm
            start = run.start + np.argmax(np.abs(heading - heading[0]) > 4)
            turning[start : run.stop - np.argmax(np.abs(heading[::-1] - heading[-1]) > 4)] = True
    return turning


def stretches(flags: Array) -> list[slice]:
    """The runs of True."""
    edges = np.flatnonzero(np.diff(np.r_[False, flags, False]))
    return [slice(int(start), int(stop)) for start, stop in edges.reshape(-1, 2)]
