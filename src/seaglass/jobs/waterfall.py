"""A sonar log as a picture, with no need for navigation."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.core.files import StrPath, check_output
from seaglass.sonar.bottom import altitude_of
from seaglass.sonar.fixes import rough_metres, sort_fixes, steady_clock
from seaglass.sonar.gain import Tone, fit_gains, sample_echoes
from seaglass.sonar.log import Log
from seaglass.sonar.navigation import distance_along, follow
from seaglass.sonar.readers import read_log
from seaglass.sonar.rows import in_parts, swath_rows
from seaglass.sonar.swath import Swath, choose, frequency_pairs, side_scan, swath_of

MAX_PINGS = 32_000  # in a picture; longer logs have neighbouring pings averaged
MAX_COLUMNS = 2048  # on each side


@dataclass(frozen=True)
class Waterfall:
    """What was drawn. Side-scan has port on the left and the last ping on top, as seen from
    above. A down-looking channel has the first ping on the left and the surface on top."""

    pixels: Array  # uint8; 0 is missing data
    side_scan: bool
    frequency_khz: float
    pings: int
    pings_per_pixel: int
    metres_per_pixel: float | None  # of range; None if the log records no range
    warnings: list[str]


def waterfall(
    log: StrPath,
    output: StrPath | None = None,
    *,
    frequency_khz: float | None = None,
    ground_range: bool = False,
    overwrite: bool = False,
) -> Waterfall:
    """Draw a log ping by ping, and write it to `output` (PNG, JPEG or TIFF) if that is given."""
    if output is not None:
        check_output(Path(output), overwrite=overwrite, inputs=[Path(log)])
    opened = read_log(log)
    is_side_scan = bool(frequency_pairs(opened)) or not opened.channels
    swath = (side_scan if is_side_scan else _sounder)(opened, frequency_khz)
    cell_m = max(swath.step_m, swath.reach_m.max() / MAX_COLUMNS)
    starts = _starts(swath)
    warnings = opened.skipped.warnings()
    if is_side_scan:
        altitude_m, notes = altitude_of(swath)
        pixels = _grey(_normalised(swath, starts, cell_m, altitude_m, slant=not ground_range))
        warnings += notes if ground_range else []
    else:
        pixels = _echogram(swath, starts, cell_m)
    if output is not None:
        from seaglass.media.photo import write_picture

        write_picture(output, pixels, overwrite=overwrite)
    scale = float(cell_m) if swath.has_range else None
    merged = int(starts[1])
    return Waterfall(
        pixels, is_side_scan, swath.frequency_khz, len(swath.pings), merged, scale, warnings
    )


def log_image(path: StrPath) -> Array:
    """Normalised amplitude in ground range, float32 with NaN missing, laid out as a waterfall.

    Columns are as wide as pings are apart, where the log's navigation tells that.
    """
    swath = side_scan(read_log(path))
    starts = _starts(swath)
    xy, clock_s = (
        rough_metres(swath.pings, swath.log.in_degrees),
        steady_clock(swath.pings["time_s"]),
    )
    runs = sort_fixes(xy, clock_s).runs
    reach_m = float(swath.reach_m.max())
    cell_m = reach_m / 512
    if runs and swath.has_range:
        track = follow(xy, clock_s, max(runs, key=len), 0)[1]
        cell_m = min(distance_along(track)[-1] / len(track) * starts[1], reach_m / 128)
    cell_m = max(cell_m, swath.step_m, reach_m / MAX_COLUMNS)
    return _normalised(swath, starts, cell_m, altitude_of(swath)[0], slant=False)


def _sounder(log: Log, frequency_khz: float | None) -> Swath:
    channels = sorted(log.channels, key=lambda channel: channel.frequency_khz)
    return swath_of(choose([[channel] for channel in channels], log, frequency_khz), log)


def _starts(swath: Swath) -> Array:
    count = len(swath.pings)
    return np.r_[0 : count : -(-count // MAX_PINGS), count]


def _columns(swath: Swath, cell_m: float) -> int:
    return max(1, round(swath.reach_m.max() / cell_m))


def _normalised(
    swath: Swath, starts: Array, cell_m: float, altitude_m: Array, *, slant: bool
) -> Array:
    echoes = sample_echoes(swath, np.arange(len(swath.pings)), altitude_m, cell_m)
    if not len(echoes):
        raise FileError(swath.log.path, "has side-scan pings, but their samples are all zero.")
    gain, columns = fit_gains([echoes], [0])[0], _columns(swath, cell_m)
    image = np.empty((len(starts) - 1, 2 * columns), np.float32)
    row = 0
    for part in in_parts(starts, columns):
        rows = swath_rows(swath, part, cell_m, columns, altitude_m, gain, slant=slant)
        image[::-1][row : row + len(rows)] = rows
        row += len(rows)
    return image


def _grey(amplitude: Array) -> Array:
    values = np.sqrt(amplitude, out=amplitude)
    tone = Tone.of(values.ravel()[:: values.size // 200_000 | 1])
    return np.vstack([tone.grey(part) for part in np.array_split(values, len(values) // 512 + 1)])


def _echogram(swath: Swath, starts: Array, cell_m: float) -> Array:
    """Most of a sounder's picture is water, so it is stretched from black, not normalised."""
    range_m = (np.arange(_columns(swath, cell_m)) + 0.5) * cell_m
    amplitude = np.nan_to_num(swath.at("down", starts[:-1], range_m, cell_m))
    if "u1" not in swath.beams["down"].channel.encoding:
        amplitude = np.sqrt(amplitude)  # 8-bit samples are already compressed
    white = max(np.percentile(amplitude.ravel()[:: amplitude.size // 200_000 | 1], 99.8), 1e-30)
    return np.ascontiguousarray(np.clip(amplitude.T * (255 / white), 0, 255).astype(np.uint8))
