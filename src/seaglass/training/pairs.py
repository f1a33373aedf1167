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
from seaglass.media.pairs import bicubic, check_same_framing, find_pairs, photos_by_name, read_rgb8
from seaglass.metrics.fidelity import psnr, ssim

PAIR_PX = 256
MAX_PAIRS = 20_000
MAX_SET_BYTES = 12 * 2**30
_MOST_HELD_OUT = 200

PairPaths = Sequence[tuple[Path, Path]]


@dataclass(frozen=True)
class PairSet:
    name: str
    training: Sequence[Array]  # each is (raw, reference) x H x W x 3, uint8
    validation: Sequence[Array]
    digest: str


def load_sets(
    folders: StrPath | Sequence[StrPath], validation_share: float, progress: Progress
) -> list[PairSet]:
    """Folders with raw/ and reference/, resized to 256 x 256."""
    return [
        read_set(folder, *split(pair_paths(folder), validation_share), progress)
        for folder in as_paths(folders)
    ]


def pair_paths(folder: Path) -> PairPaths:
    raws, references = find_pairs(folder)
    _check_count(folder, len(raws))
    return [(path, references[name]) for name, path in raws.items()]


def split(paths: PairPaths, validation_share: float) -> tuple[PairPaths, PairPaths]:
    """(training, validation), with the held-out pairs spread evenly through the folder."""
    if not 0 <= validation_share <= 0.5:
        raise UsageError(f"the validation share must be from 0 to 0.5, not {validation_share}.")
    count = min(round(len(paths) * validation_share), _MOST_HELD_OUT)
    held = {index * len(paths) // count for index in range(count)}
    return [p for i, p in enumerate(paths) if i not in held], [paths[i] for i in sorted(held)]


def read_set(
    folder: Path,
    training: PairPaths,
    validation: PairPaths,
    progress: Progress,
    *,
    stored_least_px: int | None = None,
) -> PairSet:
    """With `stored_least_px`, training pairs keep their size, or are enlarged to have that side."""
    pairs: list[Array] = []
    digest, total_bytes = hashlib.sha256(), 0
    for raw_path, reference_path in [*training, *validation]:
        raw, reference = read_rgb8(raw_path), read_rgb8(reference_path)
        check_same_framing(raw_path, raw, reference_path, reference)
        width = height = PAIR_PX
        if stored_least_px and len(pairs) < len(training):
            height, width = (max(side, stored_least_px) for side in raw.shape[:2])
        pairs.append(np.stack([bicubic(photo, width, height) for photo in (raw, reference)]))
        digest.update(pairs[-1].data)
        if (total_bytes := total_bytes + pairs[-1].nbytes) > MAX_SET_BYTES:
            raise FileError(
                folder, f"needs over {MAX_SET_BYTES >> 30} GB. Make the photos smaller."
            )
        progress("reading", len(pairs), len(training) + len(validation))
    count = len(training)
    return PairSet(folder.resolve().name, pairs[:count], pairs[count:], digest.hexdigest()[:16])


def load_photos(folder: Path, progress: Progress) -> list[Array]:
    """Photos with no references, resized to 256 x 256."""
    paths, photos = photos_by_name(folder).values(), []
    _check_count(folder, len(paths))
    for path in paths:
        photos.append(bicubic(read_rgb8(path), PAIR_PX, PAIR_PX))
        progress("reading", len(photos), len(paths))
    return photos


def pick(sets: Sequence[PairSet], rng: np.random.Generator) -> Array:
    """One training pair, all being equally likely."""
    sizes = np.array([len(pairs.training) for pairs in sets])
    training = sets[rng.choice(len(sets), p=sizes / sizes.sum())].training
    return training[int(rng.integers(len(training)))]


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


def _check_count(folder: Path, count: int) -> None:
    if count > MAX_PAIRS:
        raise FileError(folder, f"holds {count:,} photos; the limit is {MAX_PAIRS:,}.")
