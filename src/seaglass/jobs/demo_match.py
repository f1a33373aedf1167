"""The matching half of the demo: two simulated passes over a wreck, from opposite sides."""

from pathlib import Path

import numpy as np

from seaglass.core.errors import SeaglassError
from seaglass.core.files import StrPath, check_output
from seaglass.jobs.match import match_files
from seaglass.jobs.match_pictures import stretched
from seaglass.media.photo import write_picture
from seaglass.simulation.seabed import make_seabed
from seaglass.simulation.sidescan_pairs import simulate_pair

_NAMES = "pass_a.png", "pass_b.png", "match.json", "matches.png", "b_on_a.png"


def demo_match(folder: StrPath, *, overwrite: bool = False) -> list[Path]:
    """Write two passes and their match into `folder`. Returns the pictures to open."""
    paths = a, b, result, plot, warp = [Path(folder) / name for name in _NAMES]
    for path in paths:
        check_output(path, overwrite=overwrite)
    demo_passes(a, b, overwrite=overwrite)
    found = match_files(a, b, result, plot=plot, warp=warp, overwrite=overwrite)
    if not found:
        raise SeaglassError(f"the demo's passes did not match: {found.reason}")
    return [plot, warp]


def demo_passes(a: Path, b: Path, *, overwrite: bool = False) -> None:
    seabed = make_seabed(200, 200, seed=7, origin_m=(-100, -100))
    seabed.add_wreck(-8, 12)
    pair = simulate_pair(7, turn_deg=172, size_m=(80, 120), looks=8, seabed=seabed)
    for path, simulated in (a, pair.a), (b, pair.b):
        write_picture(path, stretched(np.sqrt(simulated.image)), overwrite=overwrite)
