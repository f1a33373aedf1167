"""Variations on a raw photo and its reference, both H x W x 3 uint8."""

import cv2
import numpy as np

from seaglass.core.arrays import Array

Pair = tuple[Array, Array]
Rng = np.random.Generator
_LEVELS = np.linspace(0, 1, 256)[:, None, None]


def vary(pair: Array, rng: Rng) -> Pair:
    """The same scene in other water, with the hard cases that real pairs seldom show."""
    raw, reference = reframe(pair, rng)
    if rng.random() < 0.3:
        share = rng.uniform(0, 0.7)
        raw = cv2.addWeighted(raw, 1 - share, reference, share, 0)
    raw = regrade(raw, rng)
    if (chance := rng.random()) < 0.25:
        raw = drown_red(raw, rng) if chance < 0.13 else oversaturate(raw, rng)
    if rng.random() < 0.06:
        raw, reference = under_lamp(raw, reference, rng)
    return raw, reference


def reframe(pair: Array, rng: Rng) -> Pair:
    """Crop a little, mirror and turn: pictures reach a method as stored, whichever way is up."""
    height, width = (round(side * rng.uniform(0.8, 1)) for side in pair.shape[1:3])
    top, left = rng.integers([pair.shape[1] - height + 1, pair.shape[2] - width + 1])
    flip, turn = int(rng.integers(-1, 3)), rng.random() < 0.5

    def one(photo: Array) -> Array:
        photo = photo[top : top + height, left : left + width]
        photo = cv2.flip(photo, flip) if flip < 2 else photo
        return cv2.transpose(photo) if turn else photo

    return one(pair[0]), one(pair[1])


def regrade(rgb: Array, rng: Rng) -> Array:
    """Another exposure, white balance and tone curve."""
    gain, gamma = np.exp(rng.normal(0, 0.08, (2, 1)) + rng.normal(0, 0.06, (2, 3)))
    return _through(rgb, gain * _LEVELS**gamma)


def drown_red(rgb: Array, rng: Rng) -> Array:
    """Deep water: little of the red is left, under blotchy noise or clipped at black."""
    height, width = rgb.shape[:2]
    grain = int(rng.choice([1, 2, 4, 8]))
    noise = rng.standard_normal((height // grain + 1, width // grain + 1), np.float32)
    red = rgb[..., 0] * np.float32(rng.uniform(0, 0.5) ** 1.5) + np.float32(rng.uniform(-12, 12))
    red += cv2.resize(noise, (width, height)) * np.float32(rng.uniform(0.5, 4))
    drowned = rgb.copy()
    drowned[..., 0] = (red + 0.5).clip(0, 255)
    return drowned


def oversaturate(rgb: Array, rng: Rng) -> Array:
    """More haze, and a camera that subtracts green and blue from red.

    Red then shows what is near or dark, rather than what is red.
    """
    means, contrast = np.array(cv2.mean(rgb)[:3]), rng.uniform(0.45, 1)
    taken = rng.uniform(0.2, 1) * rng.dirichlet([1, 1])
    mixing = contrast * np.array([[1, *-taken], [0, 1, 0], [0, 0, 1]])
    wanted = np.array([rng.uniform(0.1, 0.45) * means[1], *means[1:]])
    return cv2.transform(rgb, np.column_stack([mixing, wanted - mixing @ means]))


def under_lamp(raw: Array, reference: Array, rng: Rng) -> Pair:
    """A dim pool of light in the dark, which should stay dark."""
    rows, columns = np.mgrid[:16, :16] / 15 - rng.uniform(0.2, 0.8, (2, 1, 1))
    pool = np.exp(-((np.hypot(rows, columns) / rng.uniform(0.15, 0.6)) ** rng.uniform(1.5, 4)))
    light = (rng.uniform(0.25, 1) * pool + rng.uniform(0.01, 0.15)).clip(max=1).astype(np.float32)
    light = cv2.resize(light, raw.shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]
    return cv2.convertScaleAbs(raw * light), cv2.convertScaleAbs(reference * light)


def as_in_air(reference: Array, rng: Rng) -> Array:
    """A stand-in for a photo taken on land: any exposure, and red as strong as green or blue."""
    order = np.argsort(cv2.mean(reference)[:3])[::-1]
    if rng.random() < 0.4:
        order = rng.permutation(3)
    saturation = rng.uniform(0.3, 1.5)
    mixing = saturation * np.eye(3)[order] + (1 - saturation) / 3
    warmth = np.exp(rng.uniform(0, 0.25) * np.array([0, -rng.uniform(0, 1.2), -1.5]))
    black, white = 0.15 * rng.random() ** 3, 1 - 0.4 * rng.random() ** 2
    curve = black + (white - black) * _LEVELS ** np.exp(rng.normal(0, 0.35))
    land = cv2.transform(reference, mixing)
    if rng.random() < 0.5:
        return _through(_with_sky(land, rng), curve * np.ones(3))
    return _through(land, warmth * curve)


def _with_sky(land: Array, rng: Rng) -> Array:
    """Blue sky on one side. Unlike water, it holds a good deal of red, and the land is not blue."""
    horizon = round(len(land) * rng.uniform(0.2, 0.8))
    overhead, low_down = np.sort(rng.uniform(0.3, 1, 2))
    red = np.linspace(overhead, low_down, horizon)[:, None]
    sky = np.dstack([red, red ** rng.uniform(0.4, 0.7), red**0]) * rng.uniform(110, 255)
    land[:horizon] = sky.astype(np.uint8)
    return np.ascontiguousarray(np.rot90(land, int(rng.integers(4))))


def _through(rgb: Array, curves: Array) -> Array:
    return cv2.LUT(rgb, np.rint(curves.clip(0, 1) * 255).astype(np.uint8))
