"""site.report.json and site.tracks.geojson, and the list of ties to reject."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.core.limits import MAX_TABLE_BYTES, read_limited
from seaglass.core.version import __version__
from seaglass.mapping.align import Alignment
from seaglass.mapping.lines import swath_edges
from seaglass.mapping.options import TIE_ID
from seaglass.mapping.projection import to_lonlat
from seaglass.mapping.render import View
from seaglass.mapping.solve import tie_points
from seaglass.mapping.survey import Survey

FORMAT, VERSION = "seaglass-mosaic", 1


def report(
    survey: Survey, alignment: Alignment, canvas: View, covered_px: int, warnings: list[str]
) -> dict[str, Any]:
    """Plain JSON values. Residuals are the distances between the two ends of the ties used."""
    ties, used = alignment.ties, alignment.used
    points = tie_points(ties, alignment.corrections)
    before, after = (np.hypot(*(own[:, 0] - own[:, 1]).T) for own in (tie_points(ties), points))
    names = [line.name for line in survey.lines]
    pairs, pair = np.unique(ties["line"], axis=0, return_inverse=True)

    def residuals(chosen: Array) -> dict[str, Any]:
        return {"before": _spread(before[chosen]), "after": _spread(after[chosen])}

    west, north = canvas.corner
    east, south = west + canvas.width * canvas.cell_m, north - canvas.height * canvas.cell_m
    return {
        "format": FORMAT,
        "version": VERSION,
        "seaglass": __version__,
        "options": asdict(survey.options) | {"reject_ties": sorted(alignment.reject)},
        "warnings": warnings,
        "crs": survey.crs,
        "resolution_m": canvas.cell_m,
        "width": canvas.width,
        "height": canvas.height,
        "bounds": np.round([west, south, east, north], 3).tolist(),
        "covered_m2": round(covered_px * canvas.cell_m**2),
        "ties_found": len(ties),
        "ties_used": int(used.sum()),
        "ties_rejected": int(alignment.rejected.sum()),
        "residuals_m": residuals(used),
        "inputs": _inputs(survey),
        "lines": list(_lines(survey, alignment)),
        "overlaps": [
            {
                "lines": [names[line] for line in lines],
                "ties_used": len(own),
                "residuals_m": residuals(own),
            }
            for index, lines in enumerate(pairs)
            for own in [np.flatnonzero(used & (pair.ravel() == index))]
        ],
        "ties": _ties(alignment, names, points.mean(axis=1), before, after),
    }


def _spread(distances_m: Array) -> dict[str, float] | None:
    if not len(distances_m):
        return None
    median, most = np.percentile(distances_m, [50, 90]).round(3).tolist()
    return {"median": median, "p90": most}


def _inputs(survey: Survey) -> list[dict[str, Any]]:
    mapped = [
        {"file": str(log.task.path), "fate": "mapped", **log.facts, "notes": log.notes}
        for log in survey.logs
    ]
    return mapped + [
        {"file": str(error.path), "fate": "failed", "error": error.cause}
        for error in survey.failures
    ]


def _lines(survey: Survey, alignment: Alignment) -> Iterator[dict[str, Any]]:
    counts = np.bincount(alignment.ties["line"][alignment.used].ravel(), None, len(survey.lines))
    for line, moved, count in zip(survey.lines, alignment.stations(survey), counts, strict=True):
        shifts = moved["xy"] - line.stations["xy"]
        turns_deg = moved["heading_deg"] - line.stations["heading_deg"]
        yield {
            "name": line.name,
            "file": str(line.log),
            "first_ping": line.pings[0],
            "last_ping": line.pings[-1],
            "length_m": round(line.length_m, 1),
            "ties_used": int(count),
            "mean_shift_m": shifts.mean(axis=0).round(3).tolist(),
            "largest_shift_m": np.hypot(*shifts.T).max().round(3).item(),
            "mean_turn_deg": np.mean(turns_deg).round(3).item(),
        }


def _ties(
    alignment: Alignment, names: list[str], xy: Array, before: Array, after: Array
) -> list[dict[str, Any]]:
    ties = alignment.ties
    columns = {
        "id": np.array(alignment.ids),
        "status": np.select([alignment.rejected, alignment.used], ["rejected", "used"], "outlier"),
        "lines": np.array(names, object)[ties["line"]],
        "pings": ties["pose"]["ping"].round(1),
        "ground_m": ties["ground_m"].round(2),
        "xy": xy.round(2),
        "before_m": before.round(2),
        "after_m": after.round(2),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def tracks(survey: Survey, alignment: Alignment) -> dict[str, Any]:
    """GeoJSON with three features for each line: both its tracks, and its corrected coverage."""
    features = []
    for line, moved in zip(survey.lines, alignment.stations(survey), strict=True):
        port, starboard = swath_edges(moved)
        ring = np.vstack([starboard, port[::-1], starboard[:1]])  # anticlockwise, as RFC 7946 asks
        for kind, xy in (
            ("original", line.stations["xy"]),
            ("corrected", moved["xy"]),
            ("coverage", ring),
        ):
            degrees = to_lonlat(xy, survey.crs)
            # A line over the antimeridian runs on past 180, not back around the world.
            degrees[:, 0] = np.unwrap(degrees[:, 0], period=360)
            points = degrees.round(8).tolist()
            shape, coordinates = ("Polygon", [points]) if xy is ring else ("LineString", points)
            features.append(
                {
                    "type": "Feature",
                    "properties": {"kind": kind, "line": line.name, "file": line.log.name},
                    "geometry": {"type": shape, "coordinates": coordinates},
                }
            )
    return {"type": "FeatureCollection", "features": features}


def write_json(path: Path, content: dict[str, Any]) -> None:
    """One line for each key, and for each object in a list, so that `grep` finds a whole tie."""
    encode = json.JSONEncoder(allow_nan=False).encode

    def text(value: Any) -> str:
        if value and isinstance(value, list) and isinstance(value[0], dict):
            return "[\n  " + ",\n  ".join(map(encode, value)) + "\n ]"
        return encode(value)

    entries = (f" {encode(key)}: {text(value)}" for key, value in content.items())
    path.write_text("{\n" + ",\n".join(entries) + "\n}\n", "ascii")


def read_tie_ids(path: Path) -> list[str]:
    """The ids in a text file, between spaces or commas; or those that a report rejected."""
    text = read_limited(path, MAX_TABLE_BYTES).decode("utf-8-sig", "replace")
    if not text.lstrip().startswith("{"):
        ids = re.findall(r"""[^\s,;"'\[\]]+""", text)
    else:
        try:
            ids = [str(own) for own in json.loads(text)["options"]["reject_ties"]]
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise FileError(path, "is not a report of seaglass mosaic, or is damaged.") from error
    if wrong := [own for own in ids if not TIE_ID.fullmatch(own)]:
        raise FileError(path, f'holds "{wrong[0][:40]}", which is not the id of a tie.')
    return ids
