"""Trains or fine-tunes SCNet, or one of the paper's reduced variants."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import torch

from seaglass.core.errors import FileError, UsageError
from seaglass.core.files import StrPath, as_paths
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.enhancement.scnet import LEAST_PX, SIZE_STEP_PX
from seaglass.models.card import Card
from seaglass.networks.backbones import DEFAULT_VGG, load_backbone
from seaglass.networks.scnet import VARIANTS, SCNet
from seaglass.training import pairs
from seaglass.training.loop import Objective, Schedule, Session
from seaglass.training.run import Run
from seaglass.training.scnet_objective import PAPER_CROP_PX, PaperObjective, ShortObjective

PAPER_TRAINING_PAIRS, PAPER_TEST_PAIRS, PAPER_EPOCHS = 700, 190, 256
PRESETS = {
    "cpu": Schedule(steps=7000, batch=4, learning_rate=1.2e-3, weight_decay=0.05, muon=True),
    "paper": Schedule(
        steps=PAPER_EPOCHS * PAPER_TRAINING_PAIRS,
        batch=1,
        learning_rate=1e-4,
        anneal=False,
        average_steps=1,
        clip_norm=None,
    ),
}
# The side of the square that holds as many pixels as each recipe's models should be shown.
_WORKING_PX = {"cpu": 128, "paper": 512}


def train_scnet(
    data: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    preset: Literal["cpu", "paper"] = "cpu",
    variant: str = "full",
    distil: Sequence[StrPath] = (),
    vgg: StrPath = DEFAULT_VGG,
    start_from: StrPath | None = None,
    schedule: Schedule | None = None,
    validation_share: float = 0.15,
    terms: str | None = None,
    session: Session | None = None,
) -> Card:
    """Learn from folders that hold raw/ and reference/, and write the model to `output`.

    The "paper" preset splits a full UIEB folder 700/190, and any other by `validation_share`.
    With the "cpu" preset, the photos in the `distil` folders get their references from `fast`.
    """
    if preset not in PRESETS or variant not in VARIANTS:
        raise UsageError(f"presets are {', '.join(PRESETS)}; variants, {', '.join(VARIANTS)}.")
    if distil and preset == "paper":
        raise UsageError("the paper's recipe has no distillation. Use the cpu preset.")
    session = session or Session(checkpoint_steps=checkpoint_steps(preset))
    run = Run("scnet", output, start_from, schedule or PRESETS[preset], session, terms)
    if run.start and run.start.card.training["variant"] != variant:
        raise FileError(run.start.path, f"is the variant {run.start.card.training['variant']}.")
    working_px = _WORKING_PX[preset]
    settings: dict[str, object] = {"preset": preset, "variant": variant, "working_px": working_px}
    objective: Objective
    if preset == "paper":
        network = run.network(lambda: SCNet(*VARIANTS[variant]))
        backbone = load_backbone(vgg)
        if backbone.name != "vgg16":
            raise FileError(vgg, f"holds {backbone.name}, but the paper's loss uses VGG16.")
        sets = [_paper_split(folder, validation_share, session) for folder in as_paths(data)]
        objective = PaperObjective(sets, working_px, backbone)
    else:
        network = run.network(lambda: SCNet(*VARIANTS[variant]).start_open())
        sets = pairs.load_sets(data, validation_share, session.progress)
        teacher, photos = Enhancer(EnhanceOptions("fast")), []
        for folder in map(Path, distil):
            photos += pairs.load_photos(folder, session.progress)
        if photos:
            settings["distilled"] = {
                "teacher": teacher.restorer.model,
                "folders": [Path(folder).resolve().name for folder in distil],
                "photos": len(photos),
            }
        objective = ShortObjective(sets, working_px, teacher, photos)

    height, width = (
        SIZE_STEP_PX * torch.export.Dim(name, min=LEAST_PX // SIZE_STEP_PX) for name in "hw"
    )
    return run.train(
        network.to(memory_format=torch.channels_last),  # type: ignore[call-overload]
        objective,
        settings | {"data": pairs.describe(sets)},
        {"rgb": torch.rand(1, 3, 32, 48)},
        {"rgb": {2: height, 3: width}},
    )


def checkpoint_steps(preset: str) -> int:
    """The paper's recipe checks once an epoch, since scoring 190 photos takes a while."""
    return PAPER_TRAINING_PAIRS if preset == "paper" else Session.checkpoint_steps


def _paper_split(folder: Path, validation_share: float, session: Session) -> pairs.PairSet:
    paths = pairs.pair_paths(folder)
    if len(paths) == PAPER_TRAINING_PAIRS + PAPER_TEST_PAIRS:
        training, held = paths[:PAPER_TRAINING_PAIRS], paths[PAPER_TRAINING_PAIRS:]
    else:
        training, held = pairs.split(paths, validation_share)
    return pairs.read_set(folder, training, held, session.progress, stored_least_px=PAPER_CROP_PX)
