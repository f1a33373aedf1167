"""seaglass mosaic LOG_OR_FOLDER... -o site.tif"""

import argparse
import re
from dataclasses import fields
from pathlib import Path

from seaglass.cli.console import add_overwrite, print_json, progress_bars, say
from seaglass.cli.waterfall import add_frequency
from seaglass.cli.worker_options import add_worker_options, quieten_dask
from seaglass.mapping.options import HEADING_SOURCES, TIE_ID, MosaicOptions
from seaglass.sonar.readers import KINDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", type=Path, metavar="LOG_OR_FOLDER", help=f"logs ({KINDS})")
    add("-o", "--output", type=Path, required=True, help="the GeoTIFF; other files go beside it")
    _add_metres(parser, "--resolution", "of a pixel (default: about what the sonar resolves)")
    add("--crs", help="of the map, and of logs in metres (default: the local UTM zone)")
    add("--contacts", type=Path, metavar="FILE", help="a CSV of name,file,ping,side,slant_range_m")
    add("--kmz", action="store_true", help="also write a KMZ, for Google Earth")
    add_frequency(parser)
    add_overwrite(parser)

    group = parser.add_argument_group("alignment")
    add = group.add_argument
    add("--no-align", dest="align", action="store_false", help="trust the navigation")
    _add_metres(group, "--max-error", "how far apart two sightings may lie (default: %(default)g)")
    parser.set_defaults(max_error_m=MosaicOptions.max_error_m)
    add(
        "--reject-ties",
        action="append",
        default=[],
        metavar="IDS_OR_FILE",
        help="ties to leave out: ids from the report, between commas, or a file of them",
    )

    group = parser.add_argument_group("navigation")
    add = group.add_argument
    _add_metres(group, "--layback", "how far the towfish trails (default: as logged)")
    add(
        "--offset",
        dest="offset_m",
        nargs=2,
        type=float,
        metavar=("FORWARD", "STARBOARD"),
        help="metres from the antenna to the sonar or tow point (default: as logged)",
    )
    add(
        "--heading",
        choices=HEADING_SOURCES,
        default="auto",
        help="the logged heading, or the course over the ground (default: logged, if believable)",
    )
    add(
        "--heading-offset",
        dest="heading_offset_deg",
        type=float,
        metavar="DEGREES",
        help="added to the logged heading, as for declination (default: from opposite lines)",
    )
    add("--track-bottom", action="store_true", help="ignore the logged altitude")
    add("--keep-turns", action="store_true", help="map the pings in tight turns too")
    add_worker_options(parser)


def _add_metres(parser: argparse._ActionsContainer, flag: str, summary: str) -> None:
    dest = flag.lstrip("-").replace("-", "_") + "_m"
    parser.add_argument(flag, dest=dest, type=float, metavar="METRES", help=summary)


def run(args: argparse.Namespace) -> int:
    from seaglass.jobs.mosaic import mosaic
    from seaglass.jobs.mosaic_report import read_tie_ids

    rejected: list[str] = []
    for given in args.reject_ties:
        ids = re.split(r"[\s,]+", given.strip(" ,"))
        rejected += ids if all(map(TIE_ID.fullmatch, ids)) else read_tie_ids(Path(given))
    given = vars(args) | {"reject_ties": rejected, "frequency_khz": args.frequency}
    options = {field.name: given[field.name] for field in fields(MosaicOptions)}
    quieten_dask(args)
    with progress_bars() as progress:
        made = mosaic(
            args.inputs,
            args.output,
            contacts=args.contacts,
            overwrite=args.overwrite,
            jobs=args.jobs,
            scheduler=args.scheduler,
            progress=progress,
            **options,
        )
    for line in [*made.warnings, *(f"seaglass: {error}" for error in made.failures)]:
        say(line)
    report = made.report
    if report["ties_used"]:
        before, after = (report["residuals_m"][when]["median"] for when in ("before", "after"))
        say(f"{report['ties_used']:,} ties: a median {before:.2f} m apart, now {after:.2f} m.")
    size = f"{report['width']:,} x {report['height']:,} px of {report['resolution_m']:g} m"
    count = len(report["lines"])
    say(f"{args.output}: {count:,} line{'s' * (count != 1)}, {size}, {report['crs']}.")
    say("Beside it: " + ", ".join(path.name for path in list(made.outputs.values())[1:]))
    if args.json:
        print_json({"outputs": made.outputs} | {k: v for k, v in report.items() if k != "ties"})
    return int(bool(made.failures))
