"""One training run from start to end: checks first, then the loop, then a model with its card."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from seaglass.core.errors import UsageError
from seaglass.core.files import StrPath, check_output
from seaglass.models.card import Card
from seaglass.models.runner import load_model, shipped_path
from seaglass.training.export import card_path, load_weights, save_model
from seaglass.training.loop import Objective, Schedule, Session, fit

Network = TypeVar("Network", bound=nn.Module)


class Run:
    """Making one refuses a bad output or starting model, before any data is read."""

    def __init__(
        self,
        method: str,
        output: StrPath,
        start_from: StrPath | None,
        schedule: Schedule,
        session: Session,
        terms: str | None,
    ) -> None:
        self.method, self.schedule, self.session, self.terms = method, schedule, session, terms
        self.output = Path(output)
        if self.output.suffix.lower() != ".onnx":
            raise UsageError(f"{output}: a model's name must end in .onnx.")
        self.start = None
        if start_from is not None:
            path = shipped_path(method) if start_from == "shipped" else Path(start_from)
            self.start = load_model(method, path)
        inputs = [self.start.path] if self.start else []
        for path in (self.output, card_path(self.output)):
            check_output(path, overwrite=session.overwrite, inputs=inputs)

    def network(self, make: Callable[[], Network]) -> Network:
        """Seeded weights, or those of the model to start from."""
        torch.manual_seed(self.schedule.seed)
        network = make()
        if self.start:
            load_weights(network, self.start.path)
        return network

    def train(
        self,
        network: nn.Module,
        objective: Objective,
        settings: Mapping[str, object],
        example: Mapping[str, Tensor],
        dynamic_shapes: dict[str, Any] | None = None,
    ) -> Card:
        """`settings` is all that decides the result besides the schedule, in JSON's types."""
        if self.start:
            started = {"model": self.start.label, **self.start.card.training}
            settings = {**settings, "started_from": started}
        checkpoint = self.output.with_name(self.output.name + ".checkpoint")
        trained, scores = fit(network, objective, self.schedule, self.session, checkpoint, settings)
        facts = {
            "command": self.session.command,
            "terms": self.terms,
            **settings,
            "schedule": asdict(self.schedule),
            "validation": scores,
        }
        card = Card(self.method, facts)
        save_model(trained, example, card, self.output, self.session.overwrite, dynamic_shapes)
        checkpoint.unlink(missing_ok=True)
        return card
