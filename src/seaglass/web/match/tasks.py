"""The slow steps of the match view."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.progress import Progress
from seaglass.jobs.match import match_files
from seaglass.jobs.match_pictures import lay_on_a, stretched
from seaglass.jobs.sonar_inputs import load_strength
from seaglass.matching.result import Match
from seaglass.media.photo import format_of
from seaglass.web.outgoing import THUMBNAIL_PIXELS, as_clear_png, as_jpeg, reduced

_SHOWN_PIXELS = 12e6
_MOST_POINTS = 2000


@dataclass(frozen=True)
class Shown:
    """One input, as the matcher sees it."""

    width: int
    height: int
    pictures: dict[str, bytes]  # JPEG

    @classmethod
    def of(cls, path: Path) -> "Shown":
        grey = stretched(load_strength(path))[..., None]
        sizes = {"picture": _SHOWN_PIXELS, "thumbnail": THUMBNAIL_PIXELS}
        pictures = {name: as_jpeg(reduced(grey, most)) for name, most in sizes.items()}
        return cls(grey.shape[1], grey.shape[0], pictures)


@dataclass(frozen=True)
class Matched:
    summary: dict[str, Any]
    files: dict[str, Path]


@dataclass(frozen=True)
class MatchPair:
    a: Path
    b: Path
    method: str

    def __call__(self, folder: Path, progress: Progress) -> Matched:
        # Only a TIFF can keep A's place on the map.
        is_tiff = (kind := format_of(self.a)) and kind.name == "tiff"
        result, plot = folder / "match.json", folder / "matches.png"
        warp, overlay = folder / f"b_on_a.{'tif' if is_tiff else 'png'}", folder / "overlay.png"
        found = match_files(
            self.a, self.b, result, method=self.method, plot=plot, warp=warp, progress=progress
        )
        if not found:
            return Matched(found.summary(), {})
        progress("drawing", 0, None)
        overlay.write_bytes(as_clear_png(_overlay(load_strength(self.b), found)))
        chosen = np.random.default_rng(0).permutation(len(found.points_a))[:_MOST_POINTS]
        points = np.hstack([found.points_a, found.points_b])[chosen].round(1).tolist()
        files = {"result": result, "plot": plot, "warp": warp, "overlay": overlay}
        return Matched(found.summary() | {"points": points}, files)


def _overlay(b: Array, found: Match) -> Array:
    """B on A's grid, with 0 only where B has nothing."""
    grey = np.where(np.isfinite(b), cv2.max(stretched(b), 1), np.uint8(0))
    return reduced(lay_on_a(grey, found)[..., None], _SHOWN_PIXELS)[..., 0]
