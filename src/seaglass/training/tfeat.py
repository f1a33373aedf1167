"""Trains or fine-tunes the TFeat descriptor for side-scan sonar."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
import torch

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import StrPath, as_paths
from seaglass.core.progress import Progress
from seaglass.matching.patches import PATCH
from seaglass.matching.scene import Scene
from seaglass.media.pairs import photos_by_name
from seaglass.media.photo import read_photo
from seaglass.media.sonar_image import photo_strength
from seaglass.models.card import Card
from seaglass.networks.tfeat import TFeat
from seaglass.training.loop import Schedule, Session
from seaglass.training.pairs import MAX_SET_BYTES
from seaglass.training.run import Run
from seaglass.training.tfeat_objective import TFeatObjective, TripletLoss

FROM_SCRATCH = Schedule(steps=4000, batch=256, learning_rate=1e-3, weight_decay=0.05, muon=True)
FINE_TUNING = replace(FROM_SCRATCH, steps=1000, learning_rate=3e-4)
HOLD_OUT_EVERY = 5
_SMALLEST_PX = 64


def train_tfeat(
    data: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    loss: TripletLoss | None = None,
    start_from: StrPath | None = None,
    schedule: Schedule | None = None,
    terms: str | None = None,
    session: Session | None = None,
) -> Card:
    """Learn from the simulator and from any folders of sonar images, and write the model.

    Every fifth image is held out. `start_from` is a model to fine-tune, or "shipped". `terms` is
    recorded on the card.
    """
    loss = loss or TripletLoss()
    schedule = schedule or (FINE_TUNING if start_from else FROM_SCRATCH)
    if schedule.batch < 16:
        raise UsageError("the batch must be at least 16, since it also supplies the negatives.")
    run = Run("tfeat", output, start_from, schedule, session or Session(), terms)
    network = run.network(TFeat).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    images = _read_images(data, run.session.progress) if data else []
    held_out = images[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY]
    training = [image for count, image in enumerate(images, 1) if count % HOLD_OUT_EVERY]
    digest = hashlib.sha256()
    for image in images:
        digest.update(image.data)
    settings = {
        "data": {
            "training_images": len(training),
            "validation_images": len(held_out),
            "digest": digest.hexdigest()[:16],
        },
        "loss": asdict(loss),
    }
    objective = TFeatObjective(training, held_out, loss, schedule.seed)
    example = {"patches": torch.zeros(2, 1, PATCH, PATCH)}
    return run.train(network, objective, settings, example, {"patches": {0: "count"}})


def _read_images(folders: StrPath | Sequence[StrPath], progress: Progress) -> list[Array]:
    """Amplitudes as float16, with 0 where there is no seabed."""
    paths = [path for folder in as_paths(folders) for path in photos_by_name(folder).values()]
    images, total_bytes = [], 0
    for path in paths:
        strength = photo_strength(read_photo(path))
        if min(strength.shape) < _SMALLEST_PX:
            raise FileError(path, f"has a side under {_SMALLEST_PX} px, too small to learn from.")
        images.append(Scene(strength).averaged(np.ones(2))[0].astype(np.float16))
        if (total_bytes := total_bytes + images[-1].nbytes) > MAX_SET_BYTES:
            raise FileError(path, f"brings the images to over {MAX_SET_BYTES >> 30} GB. Use fewer.")
        progress("reading", len(images), len(paths))
    return images
