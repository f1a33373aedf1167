"""The options that say where a job's work runs."""

import argparse
import logging


def add_worker_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("large jobs").add_mutually_exclusive_group()
    group.add_argument(
        "--jobs", type=int, metavar="N", help="cores to use (default: all, for up to 8 workers)"
    )
    group.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on a Dask cluster, such as tcp://HOST:8786"
    )


def quieten_dask(args: argparse.Namespace) -> None:
    """Dask logs a traceback for each fault that we report in one line."""
    if args.scheduler is not None:
        logging.disable(logging.CRITICAL)
