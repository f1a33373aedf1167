"""Makes its own inputs, and runs both halves of Seaglass on them."""

from pathlib import Path

from seaglass.core.files import StrPath, check_output
from seaglass.core.progress import Progress, silent
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.jobs.demo_match import demo_match
from seaglass.jobs.demo_mosaic import demo_mosaic
from seaglass.jobs.enhance_photo import enhance_photo
from seaglass.media.pairs import read_rgb8
from seaglass.media.photo import write_picture
from seaglass.media.sheet import contact_sheet
from seaglass.simulation.reef import reef_scene
from seaglass.simulation.water import Water, submerge


def demo(
    folder: StrPath = "demo", *, overwrite: bool = False, progress: Progress = silent
) -> list[Path]:
    """Write sample inputs and their results below `folder`, and return the files to open."""
    parts = {"photo": demo_photo, "match": demo_match, "mosaic": demo_mosaic}
    shown = []
    for done, (name, part) in enumerate(parts.items()):
        progress("demo", done, len(parts))
        shown += part(Path(folder) / name, overwrite=overwrite)
    return shown


def demo_photo(folder: Path, *, overwrite: bool) -> list[Path]:
    murky, restored, both = (folder / f"{name}.jpg" for name in ("reef", "clear", "before_after"))
    for path in (murky, restored, both):
        check_output(path, overwrite=overwrite)
    write_picture(murky, submerge(*reef_scene(), Water()), overwrite=overwrite)
    enhance_photo(murky, restored, Enhancer(EnhanceOptions()), overwrite=overwrite)
    cells = [("Under modelled water", read_rgb8(murky)), ("Restored", read_rgb8(restored))]
    write_picture(both, contact_sheet([cells]), overwrite=overwrite)
    return [both]
