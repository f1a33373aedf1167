"""Trains or fine-tunes the `fast` model."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from seaglass.core.files import StrPath
from seaglass.models.card import Card
from seaglass.networks.fast import FastNet
from seaglass.training.fast_objective import FastObjective, batched_inputs
from seaglass.training.loop import Schedule, Session
from seaglass.training.pairs import describe, load_sets
from seaglass.training.run import Run

FROM_SCRATCH = Schedule(steps=1300, batch=16, learning_rate=3e-3, weight_decay=0.05)
FINE_TUNING = replace(FROM_SCRATCH, steps=400, learning_rate=1e-3, average_steps=50)


def train_fast(
    data: StrPath | Sequence[StrPath],
    output: StrPath,
    *,
    other_style: Sequence[StrPath] = (),
    start_from: StrPath | None = None,
    schedule: Schedule | None = None,
    validation_share: float = 0.15,
    terms: str | None = None,
    session: Session | None = None,
) -> Card:
    """Learn from folders that hold raw/ and reference/, and write the model to `output`.

    `other_style` folders teach about water, but the look of their references is mostly left out.
    `start_from` is a model to fine-tune, or "shipped". `terms` is recorded on the card.
    """
    schedule = schedule or (FINE_TUNING if start_from else FROM_SCRATCH)
    run = Run("fast", output, start_from, schedule, session or Session(), terms)
    network = run.network(FastNet)
    sets = load_sets(data, validation_share, run.session.progress)
    others = load_sets(other_style, 0, run.session.progress) if other_style else []
    example = batched_inputs([sets[0].training[0][0]], torch.device("cpu"))
    settings = {"data": describe(sets), "other_style": describe(others)}
    return run.train(network, FastObjective(sets, others), settings, example)
