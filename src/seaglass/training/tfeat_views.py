"""Two views of one piece of seabed, with the true map between them. No labels are needed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.pose import through, transform, turn
from seaglass.simulation.seabed import Seabed, make_seabed
from seaglass.simulation.sidescan_pairs import simulate_pair

_SIDE_PX = 320
_SITE_M = 100.0
_CELL_M = 0.2


@dataclass(frozen=True, eq=False)
class Views:
    a: Array
    b: Array
    a_to_b: Callable[[Array], Array]


def draw_views(images: Sequence[Array], rng: np.random.Generator) -> Views:
    """A real image against itself a fifth of the time, and otherwise two simulated passes."""
    if images and rng.random() < 0.2:
        views = _reshaped(_crop(images, rng), rng)
    else:
        views = _sonified(_seabed(images, rng), rng)
    return Views(_recorded(views.a, rng), _recorded(views.b, rng), views.a_to_b)


def _between(rng: np.random.Generator, least: float, most: float) -> float:
    return float(np.exp(rng.uniform(np.log(least), np.log(most))))


def _crop(images: Sequence[Array], rng: np.random.Generator) -> Array:
    """Part of a real image, often shrunk so that its own speckle averages out."""
    image = images[int(rng.integers(len(images)))]
    shrink = _between(rng, 1, np.clip(min(image.shape) / 200, 1, 3))
    side = round(_SIDE_PX * shrink)
    top, left = (rng.integers(max(length - side, 0) + 1) for length in image.shape)
    part: Array = image[top : top + side, left : left + side].astype(np.float32)
    part = cv2.resize(part, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    return part / (part.mean() + 1e-6) + 0.03


def _reshaped(image: Array, rng: np.random.Generator) -> Views:
    centre = np.array(image.shape[::-1]) / 2
    affine = through(turn(rng.uniform(0, 360)) * np.exp(rng.normal(0, 0.1, 2)), centre, centre)
    warped = cv2.warpAffine(image, affine, image.shape[::-1])
    looks = _between(rng, 1.5, 10)
    a, b = (x * np.sqrt(rng.gamma(looks, 1 / looks, x.shape)) for x in (image, warped))
    return Views(a, b, lambda xy: transform(affine, xy))


def _seabed(images: Sequence[Array], rng: np.random.Generator) -> Seabed:
    """From all relief, whose shading reverses with the look direction, to all reflectivity."""
    corner = -_SITE_M / 2, -_SITE_M / 2
    relief, contrast = np.zeros((2, *(round(_SITE_M / _CELL_M) + 1,) * 2), np.float32)
    # Each layer has its own grain and its own number of scars and rocks.
    for _ in range(rng.integers(1, 4)):
        zoom, seed = _between(rng, 0.45, 1.8), int(rng.integers(2**31))
        side_m = _SITE_M / zoom
        layer = make_seabed(side_m, side_m, seed=seed, cell_m=_CELL_M / min(zoom, 1), hills_m=0.1)
        heights, echoes = (
            cv2.resize(grid, relief.shape) for grid in (layer.relief_m, layer.reflectivity)
        )
        relief += zoom * _between(rng, 0.4, 2) * heights
        contrast += _between(rng, 0.1, 1) * np.log(echoes)
    if images and rng.random() < 0.3:
        picture = np.log(_crop(images, rng) + 0.2)
        picture = np.pad(picture, [(0, len(relief) - side) for side in picture.shape], "symmetric")
        relief += _between(rng, 0.03, 0.3) * cv2.GaussianBlur(picture, (0, 0), 1.5)
        contrast += rng.uniform(0, 0.6) * cv2.GaussianBlur(picture, (0, 0), 0.7)
    seabed = Seabed(relief, np.exp(contrast), _CELL_M, corner)
    for _ in range(rng.choice(4, p=[0.8, 0.1, 0.05, 0.05])):
        east, north = rng.uniform(-25, 25, 2)
        seabed.add_wreck(east, north, length_m=rng.uniform(8, 35), heading_deg=rng.uniform(0, 360))
    return seabed


def _sonified(seabed: Seabed, rng: np.random.Generator) -> Views:
    heading = rng.choice([180, 0, rng.uniform(0, 360)], p=[0.55, 0.25, 0.2]) + rng.normal(0, 3)
    across_m, along_m = _CELL_M * np.exp(rng.normal(0, 0.08, 2))
    pair = simulate_pair(
        int(rng.integers(2**30)),
        turn_deg=heading,
        pixel_b_m=(across_m, along_m),
        offset_m=(rng.normal(0, 9), rng.normal(0, 9)),
        size_m=(_SIDE_PX * _CELL_M,) * 2,
        wander=rng.uniform(0.5, 3),
        altitude_m=_between(rng, 6, 25),
        looks=_between(rng, 1.5, 12),
        seabed=seabed,
    )
    return Views(pair.a.image, pair.b.image, lambda xy: pair.b.to_pixels(pair.a.to_map(xy)))


def _recorded(image: Array, rng: np.random.Generator) -> Array:
    """As some other sonar would draw it: beam width, gain by ping and by range, and gamma."""
    image = cv2.GaussianBlur(
        image.astype(np.float32), (0, 0), _between(rng, 0.2, 0.9), sigmaY=_between(rng, 0.2, 1.4)
    )
    rows, columns = (
        cv2.GaussianBlur(rng.standard_normal((int(side), 1)), (0, 0), _between(rng, 0.3, 4)).ravel()
        for side in image.shape
    )
    gain = _between(rng, 0.01, 0.15) * rows[:, None] + _between(rng, 0.01, 0.15) * columns
    gain += np.linspace(0, rng.normal(0, 0.5), len(columns))
    return ((image * np.exp(gain)) ** _between(rng, 0.6, 1.5)).astype(np.float32)
