"""Finds the command, runs it, and turns errors into one line and an exit status."""

import argparse
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from seaglass.cli.console import say
from seaglass.core.errors import SeaglassError, UsageError, plain_memory_errors
from seaglass.core.version import __version__

# "evaluate match" lives in cli/evaluate_match.py, with add_arguments(parser) and run(args).
COMMANDS = {
    "demo": "make sample inputs, run both halves, and say what to open",
    "enhance": "restore colour and contrast in photos and video",
    "match": "register two side-scan images of the same seabed",
    "stylize": "restyle a side-scan image after an optical texture",
    "info": "say what a sonar log holds",
    "waterfall": "draw a sonar log, ping by ping",
    "mosaic": "turn side-scan logs into a map in which the passes line up",
    "serve": "enhance, match and mosaic on a page in your browser",
    "evaluate enhance": "score restored photos",
    "evaluate match": "score a matching method on pairs with known ties",
    "train fast": "train or fine-tune the default photo model",
    "train scnet": "train SCNet, by the paper's recipe or a shorter one",
    "train tfeat": "train or fine-tune the sonar keypoint descriptor",
}
GROUPS = {
    "evaluate": "score a method against references",
    "train": "train a model on your own data",
}


def build_parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    """Import only the command that `argv` names, which keeps start-up short."""
    parser = argparse.ArgumentParser(
        prog="seaglass",
        description="Restore underwater photos and video; match and mosaic side-scan sonar.",
        epilog="Exit status: 0 done; 1 some input failed, or no match was found; 2 wrong usage.",
    )
    parser.add_argument("--version", action="version", version=f"seaglass {__version__}")
    branches = {"": parser.add_subparsers(metavar="COMMAND", required=True)}
    for name, summary in COMMANDS.items():
        group, _, word = name.rpartition(" ")
        if group not in branches:
            parent = branches[""].add_parser(group, help=GROUPS[group])
            branches[group] = parent.add_subparsers(metavar="WHAT", required=True)
        command = branches[group].add_parser(word, help=summary, description=summary)
        words = name.split()
        if list(argv[: len(words)]) == words:
            module = import_module(f"seaglass.cli.{'_'.join(words)}")
            module.add_arguments(command)
            command.add_argument(
                "--json", action="store_true", help="put a summary on standard output, as JSON"
            )
            command.set_defaults(run=module.run, argv=argv)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        args = build_parser(argv).parse_args(argv)
        with plain_memory_errors():
            return int(args.run(args))
    except SeaglassError as error:
        say(f"seaglass: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        say(f"seaglass: {error.filename or 'the system refused'}: {error.strerror or error}.")
        return 1
    except MemoryError:
        say("seaglass: this job needs more memory than is free.")
        return 1
    except KeyboardInterrupt:
        say("seaglass: interrupted.")
        return 130


def program() -> int:
    """`main` as a whole process. Garbage collection over imports and at exit only costs time."""
    gc.disable()
    build_parser(sys.argv[1:])
    gc.freeze()
    gc.enable()
    status = main()
    gc.freeze()
    return status
