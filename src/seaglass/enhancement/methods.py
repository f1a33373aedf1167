"""The table of enhancement methods. The command, the docs and the contract test follow it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from seaglass.enhancement.fast import Fast
from seaglass.enhancement.fusion import Fusion
from seaglass.enhancement.restorer import Restorer
from seaglass.enhancement.scnet import SCNetRestorer


@dataclass(frozen=True)
class Method:
    summary: str
    load: Callable[[Path | None], Restorer]


METHODS = {
    "fast": Method("a small learned model; the best and the quickest", Fast),
    "scnet": Method("a larger published network; slower, and a second opinion", SCNetRestorer.load),
    "fusion": Method(
        "a classical method, free of the non-commercial terms of the other two", Fusion
    ),
}
