"""Small simulated surveys, and measurements of a finished mosaic."""

import csv
import json
from collections import defaultdict
from itertools import combinations

import numpy as np
import rasterio
from pyproj import Transformer
from scipy import ndimage
from scipy.spatial.distance import cdist

from seaglass.simulation.sidescan import Sonar
from seaglass.simulation.survey import Plan

SMALL = Plan(
    lines=2,
    length_m=100,
    spacing_m=36,
    ping_spacing_m=0.25,
    altitude_m=6,
    sonar=Sonar(range_m=40, samples=256),
    targets=20,
    seed=11,
)
TRUE_NAVIGATION = {"offset_m": 0, "drift_m": 0, "heading_error_deg": 0}


def sightings(made):
    """By name, where a mosaic puts each sighting of a contact."""
    places = defaultdict(list)
    with made.outputs["contacts"].open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            places[row["name"]].append([float(row["easting"]), float(row["northing"])])
    return {name: np.array(own) for name, own in places.items()}


def disagreement_m(made):
    pairs = (pair for own in sightings(made).values() for pair in combinations(own, 2))
    return np.array([np.hypot(*(first - second)) for first, second in pairs])


def errors_m(made, targets):
    return np.concatenate([np.hypot(*(xy - targets[n]).T) for n, xy in sightings(made).items()])


def pixels_of(made):
    with rasterio.open(made.outputs["mosaic"]) as raster:
        return raster.read(1)


def bright_spots(made):
    """The map position of each point target in the raster, and its length over its width."""
    with rasterio.open(made.outputs["mosaic"]) as raster:
        grey = ndimage.gaussian_filter(raster.read(1).astype(float), 0.7)
        labels = ndimage.label(grey > 215)[0]
        spots = []
        for label in np.unique(labels[grey > 228]):
            rows, columns = np.nonzero(labels == label)
            least, most = np.linalg.eigvalsh(np.cov(rows, columns, bias=True) + np.eye(2) / 12)
            spots.append([*raster.xy(rows.mean(), columns.mean()), np.sqrt(most / least)])
    return np.array(spots)[:, :2], np.array(spots)[:, 2]


def targets_in_raster(made):
    """For each target: pixels from its bright spot to its contact, and the spot's elongation.

    The raster shows one line's view of a target, so the nearest of its sightings counts.
    """
    spots, elongation = bright_spots(made)
    gaps_m = np.array([cdist(own, spots).min(axis=0) for own in sightings(made).values()])
    return gaps_m.min(axis=1) / made.report["resolution_m"], elongation[gaps_m.argmin(axis=1)]


def shadow_to_starboard_m(made):
    """How far the broadest shadow in the mosaic of one line lies from that line."""
    with rasterio.open(made.outputs["mosaic"]) as raster:
        grey = raster.read(1)
        shadow = ndimage.uniform_filter(((grey > 0) & (grey < 40)) * 1.0, round(3 / raster.res[0]))
        place = raster.xy(*np.unravel_index(shadow.argmax(), shadow.shape))
    track = json.loads(made.outputs["tracks"].read_text())["features"][0]["geometry"]["coordinates"]
    to_map = Transformer.from_crs(4326, made.report["crs"], always_xy=True).transform
    (east, north), (right, up) = np.subtract([to_map(*track[-1]), place], to_map(*track[0]))
    return (right * north - up * east) / np.hypot(east, north)
