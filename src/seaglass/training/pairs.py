"""Raw and reference photos in memory, split for training and validation."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from statistics import fmean

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import StrPath, as_paths
from seaglass.core.progress import Progress
from seaglass.media.pairs import bicubic, check_same_framing, find_pairs, read_rgb8
from seaglass.metrics.fidelity import psnr, ssim

PAIR_PX = 256
MAX_PAIRS = 20_000  # 8 GB in memory
_MOST_HELD_OUT = 200


@dataclass(frozen=True)
class PairSet:
    name: str
    training: Array  # pairs x (raw, reference) x 256 x 256 x 3, uint8
    validation: Array
    digest: str


def load_pairs(folder: Path, validation_share: float, progress: Progress) -> PairSet:
    """Read a folder with raw/ and reference/, holding out pairs spread evenly through it."""
    if not 0 <= validation_share <= 0.5:
        raise UsageError(f"the validation share must be from 0 to 0.5, not {validation_share}.")
    paths = find_pairs(folder)
    if len(paths) > MAX_PAIRS:
        raise FileError(folder, f"holds {len(paths):,} pairs; the limit is {MAX_PAIRS:,}.")
    count = min(round(len(paths) * validation_share), _MOST_HELD_OUT)
    held = {index * len(paths) // count for index in range(count)}
    ordered = [paths[index] for index in sorted(range(len(paths)), key=lambda i: i not in held)]
    pairs = np.empty((len(paths), 2, PAIR_PX, PAIR_PX, 3), np.uint8)
    for index, (raw_path, reference_path) in enumerate(ordered):
        raw, reference = read_rgb8(raw_path), read_rgb8(reference_path)
        check_same_framing(raw_path, raw, reference_path, reference)
        pairs[index] = [bicubic(photo, PAIR_PX, PAIR_PX) for photo in (raw, reference)]
        progress("reading", index + 1, len(paths))
    digest = hashlib.sha256(pairs.data).hexdigest()[:16]
    return PairSet(folder.resolve().name, pairs[count:], pairs[:count], digest)


def load_sets(
    folders: StrPath | Sequence[StrPath], validation_share: float, progress: Progress
) -> list[PairSet]:
    return [load_pairs(folder, validation_share, progress) for folder in as_paths(folders)]


def pick(sets: Sequence[PairSet], rng: np.random.Generator) -> Array:
    """One training pair, all being equally likely."""
    sizes = np.array([len(pairs.training) for pairs in sets])
    training = sets[rng.choice(len(sets), p=sizes / sizes.sum())].training
    return training[rng.integers(len(training))]


def validation_scores(
    restore: Callable[[Array], Array], sets: Sequence[PairSet]
) -> dict[str, float]:
    """Mean PSNR and SSIM on the held-out pairs; empty if there are none."""
    results = [(restore(raw), reference) for pairs in sets for raw, reference in pairs.validation]
    scores = {"psnr_db": psnr, "ssim": ssim} if results else {}
    return {name: round(fmean(starmap(score, results)), 4) for name, score in scores.items()}


def describe(sets: Sequence[PairSet]) -> list[dict[str, object]]:
    """For a model's card."""
    return [
        {
            "name": pairs.name,
            "training_pairs": len(pairs.training),
            "validation_pairs": len(pairs.validation),
            "digest": pairs.digest,
        }
        for pairs in sets
    ]
