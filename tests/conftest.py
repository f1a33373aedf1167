import os
from pathlib import Path

import pytest
from hypothesis import settings

from seaglass.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of other people's photos and logs, which cannot ship with the project."""
    folder = Path(os.environ.get("SEAGLASS_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("needs the research data sets; set SEAGLASS_DATA to their folder")
    return folder


@pytest.fixture
def command(capsys):
    """Run `seaglass ...` in this process, giving (exit status, stdout, stderr)."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
