"""Locates contacts on the corrected map. They never feed the alignment."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.mapping.align import Alignment
from seaglass.mapping.lines import seabed_xy
from seaglass.mapping.logs import MappedLog
from seaglass.mapping.projection import to_lonlat
from seaglass.mapping.survey import Survey
from seaglass.media.tables import Row, read_table, write_table
from seaglass.sonar.readers import is_log

COLUMNS = ("name", "file", "ping", "side", "slant_range_m")
ADDED = ("easting", "northing", "lon", "lat")
_SIGNS = {
    **dict.fromkeys(["port", "p", "prt", "ps", "left", "l"], -1),
    **dict.fromkeys(["starboard", "s", "stbd", "stb", "sb", "right", "r"], 1),
}


@dataclass(frozen=True)
class Contact:
    row: Row
    log: Path | None  # None if its file is not among the inputs
    ping: int
    sign: int  # -1 to port
    slant_range_m: float


def read_contacts(path: Path, logs: Sequence[Path]) -> list[Contact]:
    """Check every row, so that a slip is found before the mosaic is made."""
    by_stem = defaultdict(list)
    for log in logs:
        by_stem[log.stem.casefold()].append(log)
    named = cache(lambda text: _named(text, by_stem))
    contacts = []
    for row in _with_plain_ranges(read_table(path, COLUMNS)):
        ping, slant_range_m = row.integer("ping"), row.number("slant_range_m")
        if (sign := _SIGNS.get(row["side"].casefold().rstrip("."))) is None:
            raise row.error(f'side is "{row["side"]}". Write port or starboard.')
        if ping < 0 or slant_range_m < 0:
            raise row.error("ping and slant_range_m cannot be negative.")
        if len(found := named(row["file"])) > 1:
            raise row.error(f'"{row["file"]}" may be {found[0]} or {found[1]}. Add its folder.')
        contacts.append(Contact(row, found[0] if found else None, ping, sign, slant_range_m))
    return contacts


def _with_plain_ranges(rows: Sequence[Row]) -> Iterator[Row]:
    """Without a typed unit. One "26,55" shows that "16,108" in that column is a decimal too."""
    ranges = [row["slant_range_m"].removesuffix("m").rstrip() for row in rows]
    has_decimal_comma = any(re.fullmatch(r"\d+,(\d\d?|\d{4,})", text) for text in ranges)
    for row, text in zip(rows, ranges, strict=True):
        plain = text.replace(",", ".") if has_decimal_comma else text
        yield replace(row, cells={**row.cells, "slant_range_m": plain})


def _named(text: str, by_stem: dict[str, list[Path]]) -> list[Path]:
    """The logs that best fit a name, which may lack its ending or come from another computer."""
    *folders, name = text.replace("\\", "/").casefold().split("/")
    if is_log(name):
        logs = [log for log in by_stem.get(Path(name).stem, []) if log.name.casefold() == name]
    else:
        logs = by_stem.get(name, [])

    def shared_folders(log: Path) -> int:
        pairs = zip(log.absolute().parent.parts[::-1], folders[::-1], strict=False)
        return [*(own.casefold() == given for own, given in pairs), False].index(False)

    return [log for log in logs if shared_folders(log) == max(map(shared_folders, logs))]


def locate_contacts(
    contacts: Sequence[Contact], survey: Survey, alignment: Alignment
) -> tuple[Array, list[str]]:
    """Map points, (contacts, 2) with NaN where there is none; and warnings that say why."""
    xy = np.full((len(contacts), 2), np.nan)
    reasons = np.full(len(contacts), "its file is not in the mosaic", object)
    members = defaultdict(list)
    for index, contact in enumerate(contacts):
        members[contact.log].append(index)
    for log, correction in zip(survey.logs, alignment.by_log(survey), strict=True):
        if own := members[log.task.path]:
            poses = correction.apply(log.poses())
            xy[own], reasons[own] = _on_seabed([contacts[index] for index in own], log, poses)
    warnings = []
    for reason in dict.fromkeys(reasons[reasons != ""]):
        first, *more = (contacts[index].row for index in np.flatnonzero(reasons == reason).tolist())
        others = f", like {len(more):,} more" if more else ""
        warnings.append(str(first.error(f"has no position{others}: {reason}.")))
    return xy, warnings


def _on_seabed(contacts: Sequence[Contact], log: MappedLog, poses: Array) -> tuple[Array, Array]:
    pings = np.array([min(contact.ping, len(poses)) for contact in contacts])
    sign, slant_m = np.array([(contact.sign, contact.slant_range_m) for contact in contacts]).T
    seen = poses[np.minimum(pings, len(poses) - 1)]
    height_m = 0 if log.ground_range else seen["altitude_m"]
    with np.errstate(over="ignore", invalid="ignore"):
        # An echo from above the seabed, such as a mast, is put under the track.
        ground_m = np.sqrt(np.maximum(slant_m**2 - height_m**2, 0)) * log.scale
        xy = seabed_xy(seen, sign * ground_m)
    faults = {
        "its ping is past the end of its log": pings == len(poses),
        "its ping has no navigation": np.isnan(seen["xy"][:, 0]),
        "its range is beyond the end of its ping": ground_m > 1.1 * seen["reach_m"].max(axis=1),
    }
    reasons = np.select(list(faults.values()), list(faults), "")
    xy[reasons != ""] = np.nan
    return xy, reasons


def write_contacts(path: Path, contacts: Sequence[Contact], xy: Array, crs: str) -> None:
    """The user's columns, then the position. Positions from an earlier run are replaced."""
    given = contacts[0].row.cells if contacts else {}
    others = [name for name in given if name.casefold() not in (*COLUMNS, *ADDED)]
    rows = []
    for contact, point, degrees in zip(contacts, xy, to_lonlat(xy, crs), strict=True):
        side = "port" if contact.sign < 0 else "starboard"
        place = [f"{value:.3f}" for value in point] + [f"{value:.8f}" for value in degrees]
        rows.append(
            [
                *(contact.row["name"], contact.row["file"], contact.ping, side),
                contact.slant_range_m,
                *(contact.row[name] for name in others),
                *(place if np.isfinite(point).all() else [""] * len(ADDED)),
            ]
        )
    write_table(path, [*COLUMNS, *others, *ADDED], rows, overwrite=True)
