"""Scores a matching method on a folder of pairs with known ties."""

import re
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.core.files import StrPath, check_output
from seaglass.core.folders import files_below
from seaglass.core.progress import Progress, silent
from seaglass.jobs.sonar_inputs import load_strength, paths_among
from seaglass.jobs.stylize import Styles, listed, stylize_pair
from seaglass.matching.methods import Images, method_named, register
from seaglass.media.photo import format_of
from seaglass.media.tables import read_table, write_table
from seaglass.metrics.registration import PairScore, summarise
from seaglass.style.options import StyleOptions

_TIE_COLUMNS = "x_a", "y_a", "x_b", "y_b"
_PARTS = {"a": "_a.png", "b": "_b.png", "ties": "_ties.csv"}


@dataclass(frozen=True)
class PairFiles:
    name: str
    a: Path
    b: Path
    ties: Path


@dataclass(frozen=True)
class MatchEvaluation:
    method: str
    scores: list[PairScore]

    def summary(self) -> dict[str, Any]:
        each = [score.summary() for score in self.scores]
        return {"version": 1, "method": self.method, **summarise(self.scores), "scores": each}


def evaluate_match(
    folder: StrPath,
    method: str = "dense",
    *,
    model: StrPath | None = None,
    style: Styles | None = None,
    style_options: StyleOptions | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> MatchEvaluation:
    """Match each NAME_a and NAME_b, and compare with NAME_ties.csv. `output` gets a row a pair.

    The times leave out any restyling.
    """
    method_named(method, model)
    pairs = find_pairs(Path(folder))
    if output is not None:
        inputs = [path for pair in pairs for path in (pair.a, pair.b, pair.ties)]
        inputs += paths_among([model, *listed(style)])
        check_output(Path(output), overwrite=overwrite, inputs=inputs)
    scores: list[PairScore] = []
    for pair, ties in [(pair, read_ties(pair.ties)) for pair in pairs]:
        progress("matching", len(scores), len(pairs))
        a, b = load_strength(pair.a), load_strength(pair.b)
        restyled = None
        if style is not None:
            styled_a, styled_b = stylize_pair(a, b, style, style_options, progress)
            restyled = styled_a.image, styled_b.image
        scores.append(score_pair(pair.name, a, b, ties, method, model=model, restyled=restyled))
    progress("matching", len(pairs), len(pairs))
    if output is not None:
        rows = [score.summary() for score in scores]
        write_table(
            Path(output), [*rows[0]], [[*row.values()] for row in rows], overwrite=overwrite
        )
    return MatchEvaluation(method, scores)


def score_pair(
    name: str,
    a: Array,
    b: Array,
    ties: Array,
    method: str = "dense",
    *,
    model: StrPath | None = None,
    restyled: Images | None = None,
) -> PairScore:
    """`ties` is N x 4: a point of A, then its true place in B."""
    start = time.perf_counter()
    found = register(a, b, method, model=model, restyled=restyled)
    seconds = time.perf_counter() - start
    placed = found.a_to_b(ties[:, :2]) if found else np.inf
    errors_px = np.linalg.norm(placed - ties[:, 2:], axis=1)
    return PairScore(name, errors_px, len(found.points_a), found.candidates, seconds, found.reason)


def read_ties(path: Path) -> Array:
    rows = read_table(path, _TIE_COLUMNS)
    if not rows:
        raise FileError(path, "holds no ties.")
    return np.array([[row.number(column) for column in _TIE_COLUMNS] for row in rows])


def find_pairs(folder: Path) -> list[PairFiles]:
    """The pairs anywhere below a folder, with names in any letter case."""
    groups: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in files_below(folder):
        if isinstance(path, FileError):
            raise path
        stem = path.relative_to(folder).with_suffix("").as_posix().casefold()
        name, _, part = stem.rpartition("_")
        wanted = path.suffix.lower() == ".csv" if part == "ties" else format_of(path)
        if name and part in _PARTS and wanted and groups[name].setdefault(part, path) != path:
            raise FileError(path, f"differs from {groups[name][part].name} only in suffix or case.")
    if not groups:
        raise FileError(folder, "holds no pairs. Each is NAME_a.png, NAME_b.png and NAME_ties.csv.")
    for files in groups.values():
        present = next(iter(files.values()))
        for part in (part for part in _PARTS if part not in files):
            raise FileError(present, f"has no {re.sub('_[^_]*$', _PARTS[part], present.stem)}.")
    return [PairFiles(name, **files) for name, files in groups.items()]
