"""Looks for patches of one image in the other, by FFT, at a few given poses."""

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.matching.blocks import Window
from seaglass.matching.pose import through, transform
from seaglass.matching.scene import View
from seaglass.matching.votes import Sightings

RADIUS = 16  # of a patch, in samples
PROBES = 16  # in a tile
_PEAKS = 4


def cut_patch(view: View, centre_px: Array, pixels_per_sample: Array, radius: int) -> Array:
    """A square of texture around a point. The 2 x 2 map takes its samples to the view's pixels."""
    to_view = through(
        pixels_per_sample / view.step[:, None], np.full(2, radius), view.to_samples(centre_px)
    )
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(view.texture, to_view, (2 * radius + 1,) * 2, flags=flags)


def search_near(
    a: View,
    b: View,
    window: Window,
    affine: Array,
    poses: list[Array],
    reach_px: float,
    where: Array | None = None,
) -> Sightings:
    """Seek probes from a window of A within `reach_px`, in A's pixels, of where `affine` leads.

    `where`, a mask of A's samples, confines the probes.
    """
    reach = reach_px * np.linalg.norm(affine[:, :2], axis=1)
    top, left = window[0].start, window[1].start
    usable = a.usable[window] if where is None else a.usable[window] * where[window]
    part = View(a.relief[window], usable, a.step)
    to_b = through(
        affine[:, :2] * a.step / b.step[:, None],
        np.zeros(2),
        b.to_samples(transform(affine, a.to_pixels(np.array([left, top])))),
    )
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    probes = np.empty((0, 2))
    # Probes go where the overlap is expected or, if that is slight, anywhere.
    for shown in cv2.warpAffine(b.usable, to_b, part.usable.shape[::-1], flags=flags), 1:
        if len(probes) < PROBES / 2:
            probes = View(part.relief, part.usable * shown, a.step).probes(PROBES, RADIUS)
    probes = probes + (left, top) * a.step
    expected = transform(affine, probes)
    return search_poses(a, b, probes, poses, np.stack([expected - reach, expected + reach], axis=1))


def search_poses(
    source: View, target: View, probes: Array, poses: list[Array], bounds: Array | None = None
) -> Sightings:
    """The best few places, of either sign, for each probe under each 2 x 2 pose.

    `bounds` (probes x 2 x 2) confines each probe between two corners, in the target's pixels.
    """
    size = np.array(target.texture.shape[::-1])
    if bounds is None:
        boxes = np.tile([(0, 0), size], (len(probes), 1, 1))
    else:
        boxes = np.clip(np.rint(target.to_samples(bounds)) + np.c_[[-1, 2]], 0, size).astype(int)
    start = np.maximum(boxes[:, 0].min(axis=0, initial=size.max()) - RADIUS, 0)
    stop = boxes[:, 1].max(axis=0, initial=0) + RADIUS
    searched = target.texture[start[1] : stop[1], start[0] : stop[0]]
    shape = [cv2.getOptimalDFTSize(side + 2 * RADIUS + 1) for side in searched.shape]
    canvas = np.zeros(shape, np.float32)
    canvas[RADIUS : RADIUS + searched.shape[0], RADIUS : RADIUS + searched.shape[1]] = searched
    spectrum = cv2.dft(canvas)
    canvas[:] = 0

    places = np.zeros((len(probes), len(poses), _PEAKS, 2))
    score = np.zeros(places.shape[:3])
    for probe, pose in np.ndindex(score.shape[:2]):
        (left, top), (right, bottom) = boxes[probe] - start
        if left == right or top == bottom:
            continue
        patch = cut_patch(source, probes[probe], np.linalg.inv(poses[pose]) * target.step, RADIUS)
        canvas[: len(patch), : len(patch)] = patch / (cv2.norm(patch) + 1e-6)
        product = cv2.mulSpectrums(spectrum, cv2.dft(canvas, nonzeroRows=len(patch)), 0, conjB=True)
        response = cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)
        response = np.abs(response[top:bottom, left:right])
        for peak in range(_PEAKS):
            y, x = divmod(int(response.argmax()), right - left)
            places[probe, pose, peak] = boxes[probe, 0] + (x, y)
            score[probe, pose, peak] = response[y, x]
            response[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3] = 0
    each = len(poses) * _PEAKS
    return Sightings(
        probes,
        target.to_pixels(places).reshape(-1, each, 2),
        np.broadcast_to(np.repeat(poses, _PEAKS, axis=0), (len(probes), each, 2, 2)),
        score.reshape(-1, each),
    )
