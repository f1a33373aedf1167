"""USME's tables, of style quality and of matching, on a folder of pairs with known ties."""

import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError
from seaglass.core.files import StrPath, check_output
from seaglass.core.progress import Progress, silent
from seaglass.jobs.evaluate_match import find_pairs, read_ties, score_pair
from seaglass.jobs.sonar_inputs import load_strength, paths_among
from seaglass.jobs.stylize import Styles, listed, stylize_pair
from seaglass.matching.methods import Images, method_named
from seaglass.matching.pose import transform
from seaglass.matching.scene import Scene
from seaglass.matching.tfeat import PUBLISHED
from seaglass.media.tables import write_table
from seaglass.metrics.registration import PairScore, summarise
from seaglass.style.options import StyleOptions
from seaglass.style.textures import BUILT_IN


@dataclass(frozen=True)
class Row:
    label: str
    method: str
    model: StrPath | None
    restyled: bool


@dataclass(frozen=True)
class PaperTables:
    styles: list[dict[str, Any]]  # means over the pairs
    matching: list[dict[str, Any]]
    runs: int
    restyling_seconds: float  # for a pair, and in no row's time

    def summary(self) -> dict[str, Any]:
        return {"version": 1, **vars(self)}


def paper_tables(
    folder: StrPath,
    *,
    style: Styles = tuple(BUILT_IN),
    style_options: StyleOptions | None = None,
    published: StrPath = PUBLISHED,
    model: StrPath | None = None,
    runs: int = 10,
    output: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> PaperTables:
    """Inliers, POCM and time are the paper's: RANSAC's answer, unchecked, as a mean of `runs`.

    Beside them stand the ties' verdict on that answer, and on what `match` reports. `published`
    is the authors' TFeat, and `model` replaces the sonar-trained one. `output` gets the rows.
    """
    if runs < 1:
        raise UsageError(f"the number of runs must be at least 1, not {runs}.")
    rows = _rows(published, model)
    pairs = [(pair, read_ties(pair.ties)) for pair in find_pairs(Path(folder))]
    if output is not None:
        inputs = [path for pair, _ in pairs for path in (pair.a, pair.b, pair.ties)]
        inputs += paths_among([*listed(style), published, model])
        check_output(Path(output), overwrite=overwrite, inputs=inputs)
    for row in rows:
        method_named(row.method, row.model)

    unchecked: dict[Row, list[PairScore]] = defaultdict(list)
    styles, checked, seconds = defaultdict(list), defaultdict(list), []
    for done, (pair, ties) in enumerate(pairs):
        progress("pairs", done, len(pairs))
        a, b = load_strength(pair.a), load_strength(pair.b)
        start = time.perf_counter()
        styled_a, styled_b = stylize_pair(a, b, style, style_options, progress)
        seconds.append(time.perf_counter() - start)
        for score in styled_a.scores:
            styles[score.style].append(score.summary())
        for row in rows:
            seen = (styled_a.image, styled_b.image) if row.restyled else None
            whole = score_pair(pair.name, a, b, ties, row.method, model=row.model, restyled=seen)
            checked[row].append(whole)
            unchecked[row] += [_unchecked(row, seen or (a, b), ties) for _ in range(runs)]
    progress("pairs", len(pairs), len(pairs))

    matching = [_summary(row, unchecked[row], checked[row], runs) for row in rows]
    if output is not None:
        cells = [[*row.values()] for row in matching]
        write_table(Path(output), [*matching[0]], cells, overwrite=overwrite)
    return PaperTables([*map(_means, styles.values())], matching, runs, fmean(seconds))


def _rows(published: StrPath, model: StrPath | None) -> list[Row]:
    """The paper's six come first."""

    def group(restyled: bool, suffix: str = "", weights: StrPath | None = None) -> list[Row]:
        images, descriptor = "Restyled" if restyled else "Raw", "-tfeat" if suffix else ""
        return [
            Row(f"{images} + {name.upper()}{suffix}", name + descriptor, weights, restyled)
            for name in ("sift", "brisk")
        ]

    return [
        *group(False),
        *group(True),
        *group(True, " + TFeat", published),
        *group(False, " + TFeat", published),
        *group(False, " + sonar TFeat", model),
        *group(True, " + sonar TFeat", model),
        Row("Raw + dense", "dense", None, False),
        Row("Restyled + dense", "dense", None, True),
    ]


def _unchecked(row: Row, images: Images, ties: Array) -> PairScore:
    """A keypoint method's first answer, before the seabed is asked. `dense` has only its last."""
    pairer = method_named(row.method, row.model).pairer
    if pairer is None:
        return score_pair(row.label, *images, ties, row.method)
    start = time.perf_counter()
    paired = next(pairer(Scene(images[0]), Scene(images[1]), None), None)
    seconds = time.perf_counter() - start
    if paired is None:
        return PairScore(row.label, np.full(len(ties), np.inf), 0, 0, seconds, "no possible pose")
    errors_px = np.linalg.norm(transform(paired.guess.affine, ties[:, :2]) - ties[:, 2:], axis=1)
    return PairScore(row.label, errors_px, len(paired.points_a), paired.tried, seconds)


def _summary(
    row: Row, unchecked: list[PairScore], checked: list[PairScore], runs: int
) -> dict[str, Any]:
    paper, whole = summarise(unchecked), summarise(checked)
    errors_px = [score.errors_px for score in checked if not score.reason]
    return {
        "row": row.label,
        "inliers": paper["mean_inliers"],
        "pocm": paper["mean_pocm"],
        "seconds": fmean(score.seconds for score in unchecked),
        "right_unchecked": paper["registered"] / runs,
        "pairs": whole["pairs"],
        "registered": whole["registered"],
        "wrong": whole["wrong"],
        "tie_error_px": float(np.median(np.concatenate(errors_px))) if errors_px else None,
        "within_5_px": whole["within_5_px"],
    }


def _means(scores: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        key: value if key == "style" else fmean(score[key] for score in scores)
        for key, value in scores[0].items()
    }
