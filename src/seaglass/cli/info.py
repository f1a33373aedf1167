"""seaglass info FILE..."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from seaglass.cli.console import print_json, printable, say
from seaglass.core.errors import FileError
from seaglass.jobs.info import LogInfo, info
from seaglass.sonar.readers import KINDS, find_logs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="FILE", help=f"logs ({KINDS}), or folders of them"
    )


def run(args: argparse.Namespace) -> int:
    summaries, failed = [], False
    for path in find_logs(args.inputs):
        try:
            summary = info(path)
        except FileError as error:
            say(f"seaglass: {error}")
            summaries.append({"path": path, "error": error.cause})
            failed = True
            continue
        summaries.append(asdict(summary))
        if not args.json:
            print(printable(str(summary.path)))
            for label, text in _lines(summary):
                print(f"  {label:<11} {printable(text)}")
    if args.json:
        print_json(summaries)
    return int(failed)


def _span(extremes: tuple[float, float] | None, unit: str) -> str:
    if extremes is None:
        return "not recorded"
    return " to ".join(dict.fromkeys(f"{value:,g}" for value in extremes)) + f" {unit}"


def _lines(log: LogInfo) -> Iterator[tuple[str, str]]:
    yield "format", log.format + (f", recorded by {log.recorder}" if log.recorder else "")
    yield "time", f"{log.start or 'no date'}, lasting {log.duration_s:,.0f} s"
    for channel in log.channels:
        frequency = f"{channel.frequency_khz:g} kHz, " if channel.frequency_khz else ""
        samples = _span(channel.samples, f"{channel.sample_type} samples")
        pings = f"{channel.pings:,} pings of {samples}"
        yield channel.side, f"{frequency}{pings}, range {_span(channel.range_m, 'm')}"
    if all(channel.side == "down" for channel in log.channels):
        yield "side-scan", "none"
    if (track := log.navigation) is None:
        yield "position", "not recorded"
    else:
        digits, axes = (5, ("longitude", "latitude")) if track.units == "degrees" else (0, "xy")
        west, south, east, north = (f"{value:.{digits}f}" for value in track.bounds)
        hint = "" if digits else " (metres: a mosaic needs --crs)"
        yield "position", f"{axes[0]} {west} to {east}, {axes[1]} {south} to {north}{hint}"
        yield "track", f"{track.length_m:,.0f} m, {'with' if track.has_heading else 'no'} heading"
        fixes = f"{track.pings_without_fix:,} missing, {track.repeated_fixes:,} repeated"
        yield "fixes", f"{fixes}, {track.wild_fixes:,} wild"
        if track.layback_m:
            yield "layback", _span(track.layback_m, "m")
    yield "altitude", _span(log.altitude_m, "m")
    if log.other_packets:
        counts = (f"{name} ({count:,})" for name, count in log.other_packets.items())
        yield "not used", ", ".join(counts)
    for warning in log.warnings:
        yield "damage", warning
