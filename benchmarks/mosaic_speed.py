"""Time and memory of reading and mosaicking: python benchmarks/mosaic_speed.py PART...

The parts are `reading`, `real`, and `large FOLDER`, which keeps 1 GB of logs there for next time.
"""

import os
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pyxtf
from harness import DATA, SEAGLASS, median_seconds, print_table, run_process

from seaglass.simulation.sidescan import Sonar
from seaglass.simulation.survey import Plan, simulate_survey
from seaglass.sonar.readers import read_log

LARGE = Plan(
    lines=24, crossing_lines=0, length_m=980, spacing_m=80, sonar=Sonar(75, 2048), targets=600
)
COLUMNS = ["Whole command", "Logs", "Time", "CPU time", "Peak memory"]


def read_whole(path):
    """Every header, and every sample as a float."""
    for channel in read_log(path).channels:
        for _ in channel.blocks():
            pass


def reading(scratch):
    warnings.simplefilter("ignore")
    one_line = Plan(lines=1, crossing_lines=0, length_m=1000, sonar=LARGE.sonar, targets=0)
    rows = []
    for name, path in {
        "wreck.xtf": DATA / "sonar/logs/wreck.xtf",
        "line170.xtf": DATA / "sonar/survey/line170.xtf",
        "Simulated": simulate_survey(scratch, one_line).logs[0],
    }.items():
        ours, theirs = median_seconds(
            lambda path=path: read_whole(path), lambda path=path: pyxtf.xtf_read(str(path))
        )
        size = f"{path.stat().st_size / 1e6:.0f} MB"
        times = (f"{1000 * seconds:.1f} ms" for seconds in (ours, theirs))
        rows.append([name, size, *times, f"{theirs / ours:.1f}"])
    print_table(["Log", "Size", "Seaglass", "pyxtf", "Times as fast"], rows)


def timed(name, logs, scratch, *options):
    output = "-o", scratch / "site.tif", "--overwrite"
    before_s = os.times().children_user + os.times().children_system
    seconds, megabytes = run_process(SEAGLASS, "mosaic", *logs, *output, *options)
    busy_s = os.times().children_user + os.times().children_system - before_s
    size = sum(log.stat().st_size for log in logs) / 1e6
    return [name, f"{size:,.0f} MB", f"{seconds:.1f} s", f"{busy_s:.1f} s", f"{megabytes:.0f} MB"]


def real(scratch):
    survey = DATA / "sonar" / "survey"
    logs, contacts = sorted(survey.glob("*.xtf")), ("--contacts", survey / "contacts.csv")
    rows = [
        timed("Real survey", logs, scratch, *contacts),
        timed("With --no-align", logs, scratch, *contacts, "--no-align"),
    ]
    print_table(COLUMNS, rows)


def large(scratch, folder):
    if not Path(folder, "contacts.csv").exists():
        simulate_survey(Path(folder), LARGE, overwrite=True)
    logs = sorted(Path(folder).glob("*.xtf"))
    rows = [timed(f"{count} simulated lines", logs[:count], scratch) for count in (6, 24)]
    print_table(COLUMNS, rows)


if __name__ == "__main__":
    words = iter(sys.argv[1:] or ["reading", "real"])
    for word in words:
        with TemporaryDirectory() as name:
            if word == "large":
                large(Path(name), next(words))
            else:
                {"reading": reading, "real": real}[word](Path(name))
