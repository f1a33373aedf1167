"""Finds the parts of a side-scan image that do not show the seabed."""

import cv2
import numpy as np

from seaglass.core.arrays import Array

_SURVEY_WIDTH_PX = 512
_BAND_ROWS = 256
_FIRST_RETURN_PX = 12  # its glare follows the sonar's height, not the seabed


def seabed_mask(amplitude: Array, present: Array) -> Array:
    """`present` without padding, water column, nadir and surface-return line. Both are bool."""
    usable = present & ~_padding(amplitude)
    height, width = amplitude.shape
    shrink = max(1, round(min(height, width) / _SURVEY_WIDTH_PX))
    small: Array = np.where(usable, amplitude, np.float32(0))
    small = cv2.resize(small, (width // shrink, height // shrink), interpolation=cv2.INTER_AREA)
    artefacts: Array = _water_column(small) | _surface_return(small)
    return usable & (cv2.resize(artefacts, (width, height)) == 0)


def remove_interference(amplitude: Array) -> None:
    """In place: fill in the bright dashes, one ping high, that another sounder's pings leave."""
    for top in range(1, len(amplitude) - 1, _BAND_ROWS):
        band = amplitude[top - 1 : top + _BAND_ROWS + 1]
        beside = cv2.max(band[:-2], band[2:])
        bright = cv2.compare(band[1:-1], 1.25 * beside, cv2.CMP_GT)
        # Speckle is often that bright, but hardly ever for so many samples in a row.
        dashes = cv2.morphologyEx(bright, cv2.MORPH_OPEN, _box(7, 1)) > 0
        np.copyto(band[1:-1], (band[:-2] + band[2:]) / 2, where=dashes & (beside > 0))


def _box(width: int, height: int) -> Array:
    return np.ones((height, width), np.uint8)


def _padding(amplitude: Array) -> Array:
    """Areas of one exact value that reach an edge. Inside the image they are shadows or glare."""
    flat = cv2.compare(cv2.dilate(amplitude, _box(5, 5)), cv2.erode(amplitude, _box(5, 5)), 0)
    framed = cv2.copyMakeBorder(flat, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=255)
    cv2.floodFill(framed, None, (0, 0), (1,))
    return cv2.dilate((framed[1:-1, 1:-1] == 1).view(np.uint8), _box(9, 9)) > 0


def _water_column(image: Array) -> Array:
    """Columns that are dark in nearly every ping, out to where each ping meets the bottom."""
    smooth = cv2.blur(image, (5, 5))
    lit = smooth[::4, ::4][smooth[::4, ::4] > 0]
    usual = np.median(lit) if lit.size else 0
    columns = np.median(smooth[:: len(smooth) // 32 + 1], axis=0)
    dimmest = np.percentile(columns[columns > 0], 2) if columns.any() else usual
    water = _dark_columns(smooth < (min(dimmest, 0.6 * usual) + usual) / 2)
    if not water.any():
        return water
    # Noisy water is only dim. So is the far range, but that fades in, with no first return.
    shore = (cv2.dilate(water, _box(3, 1)) > water) & (cv2.erode(image, _box(15, 1)) > 0)
    most, least = (f(smooth, _box(15, 1))[shore] for f in (cv2.dilate, cv2.erode))
    if len(most) > len(image) / 2 and np.median(most / least) > 2:
        return cv2.dilate(water, _box(2 * _FIRST_RETURN_PX + 1, 5))
    return cv2.dilate(_dark_columns(smooth < 0.3 * usual), _box(9, 3))


def _dark_columns(dark: Array) -> Array:
    core = dark.mean(axis=0) > 0.9
    if not core.any():
        return np.zeros(dark.shape, np.uint8)
    # Dark pixels belong to it if nothing bright lies between them and the core, along the ping.
    runs = np.cumsum(~dark, axis=1) + (dark.shape[1] + 1) * np.arange(len(dark))[:, None]
    joined = np.zeros(runs[-1, -1] + 1, bool)
    joined[runs[:, core]] = True
    return (joined[runs] & dark | core).view(np.uint8)


def _surface_return(image: Array) -> Array:
    """Thin bright lines that follow the track for much of the image."""
    smooth = cv2.blur(image, (1, 7))
    bright = smooth > 1.35 * cv2.blur(cv2.morphologyEx(smooth, cv2.MORPH_OPEN, _box(9, 1)), (9, 9))
    ridges = cv2.morphologyEx(bright.view(np.uint8), cv2.MORPH_OPEN, _box(1, 9))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(ridges)
    width, height, area = stats[:, 2:].T
    is_line = (height > min(len(image) / 2, 256)) & (width < height / 4) & (area < 8 * height)
    is_line[0] = False
    if not is_line.any():
        return np.zeros(image.shape, np.uint8)
    return cv2.dilate(is_line.view(np.uint8).take(labels), _box(5, 9))
