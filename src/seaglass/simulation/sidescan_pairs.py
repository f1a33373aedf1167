"""Ground-range images of simulated passes, with the true mapping between them."""

from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.simulation.seabed import Seabed, make_seabed
from seaglass.simulation.sidescan import Sonar, Track, sonify, straight_track


@dataclass(frozen=True)
class Pass:
    """A float32 image as seen from above, with the first ping at the bottom.

    Column x lies `across_m[x]` to starboard of the track. Like any slant-range correction it
    takes the seabed as level, so the tops of tall objects lean towards the track.
    """

    image: Array
    track: Track
    across_m: Array

    def to_map(self, xy: Array) -> Array:
        """Pixels (N x 2) to metres east and north."""
        place, starboard = self._pose(len(self.image) - 1 - xy[:, 1])
        across = self.across_m[0] + xy[:, :1] * (self.across_m[1] - self.across_m[0])
        return place + across * starboard

    def to_pixels(self, points_m: Array) -> Array:
        """Metres east and north (N x 2) to pixels, which may lie outside the image."""
        ping = np.full(len(points_m), len(self.image) / 2)
        spacing_m = np.hypot(np.diff(self.track.east_m), np.diff(self.track.north_m)).mean()
        for _ in range(30):
            place, starboard = self._pose(ping)
            offset = points_m - place
            ping += (offset[:, 1] * starboard[:, 0] - offset[:, 0] * starboard[:, 1]) / spacing_m
        across = (offset * starboard).sum(axis=1)
        x = (across - self.across_m[0]) / (self.across_m[1] - self.across_m[0])
        return np.column_stack([x, len(self.image) - 1 - ping])

    def _pose(self, ping: Array) -> tuple[Array, Array]:
        """The sonar's place, and the unit vector to starboard, at fractional pings."""
        east, north, heading = (
            np.interp(ping, np.arange(len(values)), values)
            for values in (self.track.east_m, self.track.north_m, self.track.heading_deg)
        )
        angle = np.radians(heading)
        return np.column_stack([east, north]), np.column_stack([np.cos(angle), -np.sin(angle)])


@dataclass(frozen=True)
class PassPair:
    a: Pass
    b: Pass

    def ties(self, step_px: int = 16) -> tuple[Array, Array]:
        """A grid of points of A that B also shows, and their true places in B."""
        height, width = self.a.image.shape
        in_a = np.mgrid[0:width:step_px, 0:height:step_px].reshape(2, -1).T.astype(float)
        in_b = self.b.to_pixels(self.a.to_map(in_a))
        seen = ((in_b >= 0) & (in_b <= np.subtract(self.b.image.shape[::-1], 1))).all(axis=1)
        return in_a[seen], in_b[seen]


def ground_pass(
    seabed: Seabed, track: Track, across_m: Array, *, looks: float = 4.0, seed: int = 0
) -> Pass:
    """Sonify a track and resample it at evenly spaced distances, negative to port."""
    slant = np.hypot(across_m, track.altitude_m[:, None])
    sample_m = across_m[1] - across_m[0]
    samples = int(slant.max() / sample_m) + 2
    port, starboard = sonify(seabed, track, Sonar(samples * sample_m, samples, looks), seed=seed)
    columns = samples - 0.5 + np.copysign(slant, across_m) / sample_m
    rows = np.broadcast_to(np.arange(len(slant))[::-1, None], slant.shape)
    image = cv2.remap(
        np.hstack([port[:, ::-1], starboard]),
        columns[::-1].astype(np.float32),
        rows.astype(np.float32),
        cv2.INTER_LINEAR,
    )
    return Pass(image, track, across_m)


def simulate_pair(
    seed: int = 0,
    *,
    turn_deg: float = 180.0,
    pixel_b_m: tuple[float, float] = (0.2, 0.2),
    offset_m: tuple[float, float] = (3.0, 8.0),
    size_m: tuple[float, float] = (64.0, 88.0),
    wander: float = 1.0,
    altitude_m: float = 8.0,
    looks: float = 4.0,
    seabed: Seabed | None = None,
) -> PassPair:
    """Two starboard views, each `size_m` (across, along), of the ground around map point (0, 0).

    A heads north, with pixels of 0.2 m. B heads `turn_deg` (at 180 it looks from the other
    side), has pixels of `pixel_b_m` (across, along), and is centred on `offset_m`.
    """
    if seabed is None:
        reach = float(np.hypot(*size_m) / 2 + np.hypot(*offset_m)) + 10
        seabed = make_seabed(2 * reach, 2 * reach, seed=seed, origin_m=(-reach, -reach))
    near_m = 1.25 * altitude_m

    def view(
        centre_m: tuple[float, float], heading_deg: float, pixel_m: tuple[float, float], seed: int
    ) -> Pass:
        sine, cosine = np.sin(np.radians(heading_deg)), np.cos(np.radians(heading_deg))
        out, back = near_m + size_m[0] / 2, size_m[1] / 2
        start = centre_m[0] - out * cosine - back * sine, centre_m[1] + out * sine - back * cosine
        pings = round(size_m[1] / pixel_m[1])
        track = straight_track(
            start,
            heading_deg,
            pings,
            spacing_m=pixel_m[1],
            altitude_m=altitude_m,
            wander=wander,
            seed=seed,
        )
        across_m = np.arange(near_m, near_m + size_m[0], pixel_m[0])
        return ground_pass(seabed, track, across_m, looks=looks, seed=seed)

    return PassPair(
        view((0.0, 0.0), 0.0, (0.2, 0.2), 2 * seed),
        view(offset_m, turn_deg, pixel_b_m, 2 * seed + 1),
    )
