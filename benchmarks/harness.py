"""Timing, peak memory and table printing, shared by every benchmark."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(os.environ.get("SEAGLASS_DATA", Path(__file__).parents[2] / "shared" / "data"))
SEAGLASS = str(Path(sys.executable).with_name("seaglass"))

# As pip does when it installs, or every timed start would compile the source again.
compileall.compile_dir(Path(__file__).parents[1] / "src", quiet=1)

# A child inherits its parent's peak memory, so a small go-between starts the command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def median_seconds(*calls, repeats=9):
    """Median time of each call, taken in turns so that all meet the same machine load."""
    times = [[] for _ in calls]
    for _ in range(repeats + 1):
        for call, taken in zip(calls, times, strict=True):
            start = time.perf_counter()
            call()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def run_process(*command):
    """Run a command to its end, giving (seconds, peak memory in MB)."""
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    result = subprocess.run(launch, capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stderr)
    seconds, kilobytes = result.stdout.split()
    return float(seconds), int(kilobytes) / 1024


def print_table(header, rows):
    """Print Markdown, ready for the docs."""
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
