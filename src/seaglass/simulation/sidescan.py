"""What a side-scan sonar records along a track: water column, shading, shadows and speckle."""

from dataclasses import dataclass

import numpy as np

from seaglass.core.arrays import Array
from seaglass.simulation.seabed import Seabed

_PINGS_AT_ONCE = 128


@dataclass(frozen=True)
class Track:
    """Where the sonar was at each ping. Every field has shape (pings,)."""

    east_m: Array
    north_m: Array
    heading_deg: Array  # clockwise from north
    altitude_m: Array  # above the seabed's mean level


@dataclass(frozen=True)
class Sonar:
    range_m: float = 50.0  # slant range of the far edge of the last sample
    samples: int = 512  # on each side
    looks: float = 4.0  # echoes averaged in a sample: 1 is full speckle
    noise: float = 0.04  # amplitude in the water column and in shadows; plain seabed is about 1


def straight_track(
    start_m: tuple[float, float],
    heading_deg: float,
    pings: int,
    *,
    spacing_m: float = 0.2,
    altitude_m: float = 8.0,
    wander: float = 0.0,
    seed: int = 0,
) -> Track:
    """A survey line. At `wander` 1 it sways by 0.5 m, yaws by 1 degree and surges by 0.6 m."""
    rng = np.random.default_rng(seed)
    run = spacing_m * np.arange(pings)

    def swing(size: float) -> Array:
        waves = np.sin(2 * np.pi * (run[:, None] / rng.uniform(60, 150, 2) + rng.random(2)))
        return wander * size * waves.mean(axis=1)

    along, across = run + swing(0.6), swing(0.5)
    sine, cosine = np.sin(np.radians(heading_deg)), np.cos(np.radians(heading_deg))
    return Track(
        start_m[0] + along * sine + across * cosine,
        start_m[1] + along * cosine - across * sine,
        heading_deg + swing(1.0),
        altitude_m + swing(0.4),
    )


def sonify(
    seabed: Seabed, track: Track, sonar: Sonar | None = None, *, seed: int = 0
) -> tuple[Array, Array]:
    """Port and starboard amplitudes, each float32 (pings, samples), running near to far.

    Sample i is centred on slant range `(i + 0.5) * range_m / samples`.
    """
    sonar = sonar or Sonar()
    rng = np.random.default_rng(seed)
    sides = np.empty((2, len(track.east_m), sonar.samples), np.float32)
    for start in range(0, len(track.east_m), _PINGS_AT_ONCE):
        pings = slice(start, start + _PINGS_AT_ONCE)
        for side, bearing_deg in zip(sides, (-90, 90), strict=True):
            power = _echo_power(seabed, track, pings, bearing_deg, sonar) + sonar.noise**2
            speckle = rng.standard_gamma(sonar.looks, power.shape, np.float32) / sonar.looks
            side[pings] = np.sqrt(power * speckle)
    return sides[0], sides[1]


def _echo_power(
    seabed: Seabed, track: Track, pings: slice, bearing_deg: float, sonar: Sonar
) -> Array:
    """Sum the echoes of short pieces of ground by their slant range, which also gives layover."""
    sample_m = sonar.range_m / sonar.samples
    piece_m = sample_m / 2
    ground = (np.arange(2 * sonar.samples, dtype=np.float32) + 0.5) * piece_m
    look = np.radians(track.heading_deg[pings, None] + bearing_deg)
    relief, reflectivity = seabed.sample(
        track.east_m[pings, None] + ground * np.sin(look),
        track.north_m[pings, None] + ground * np.cos(look),
    )
    altitude = track.altitude_m[pings, None].astype(np.float32)
    below = altitude - relief
    slant = np.sqrt(ground**2 + below**2)
    depression = below / ground
    lit = depression <= np.minimum.accumulate(depression, axis=1)
    slope = np.gradient(relief, piece_m, axis=1)
    # Lambert's cosine, over that of level ground: the receiver's gain takes out most of the range.
    facing = np.clip((below + slope * ground) / (altitude * np.sqrt(1 + slope**2)), 0, 3)
    beam = ground / slant * (1.3 - 0.7 * slant / sonar.range_m) ** 2 + 0.02
    power = lit * (reflectivity * facing) ** 2 * beam / 2

    position = np.clip(slant / sample_m - 0.5, 0, sonar.samples)
    nearer = np.floor(position)
    share = position - nearer
    width = sonar.samples + 2
    cells = (nearer.astype(np.intp) + width * np.arange(len(power))[:, None]).ravel()
    total = np.bincount(cells, (power * (1 - share)).ravel(), width * len(power))
    total += np.bincount(cells + 1, (power * share).ravel(), width * len(power))
    return total.reshape(-1, width)[:, : sonar.samples].astype(np.float32)
