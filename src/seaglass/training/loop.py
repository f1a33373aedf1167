"""The training loop that every network shares: averaging, validation, checkpoints, resume."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from seaglass.core.errors import FileError, SeaglassError, UsageError
from seaglass.core.files import whole_file
from seaglass.core.progress import Progress, silent
from seaglass.networks.precision import device_named
from seaglass.training.muon import Muon

CHECKPOINT_VERSION = 1
Scores = dict[str, float]


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    learning_rate: float
    seed: int = 0
    weight_decay: float = 0.0
    anneal: bool = True  # warm up, then fall along a cosine; else hold the rate
    average_steps: int = 200  # memory of the running average of the weights; 1 for none
    clip_norm: float | None = 1.0
    muon: bool = False  # for the hidden convolutions, in place of Adam

    def __post_init__(self) -> None:
        if min(self.steps, self.batch) < 1 or not self.learning_rate > 0 or self.seed < 0:
            raise UsageError("steps, batch and learning rate must be above 0, and seed at least 0.")

    def rate_at(self, step: int) -> float:
        if not self.anneal:
            return self.learning_rate
        warm = min(1, (step + 1) / (0.05 * self.steps))
        return self.learning_rate * warm * (0.505 + 0.495 * math.cos(math.pi * step / self.steps))


@dataclass(frozen=True)
class Session:
    """Where and how a run happens. None of it changes what is learned."""

    device: str = "auto"
    resume: bool = False
    overwrite: bool = False
    checkpoint_steps: int = 250
    command: str | None = None  # for the model's card
    progress: Progress = silent
    on_scores: Callable[[int, Scores], None] = lambda step, scores: None


@dataclass(frozen=True)
class Step:
    index: int
    schedule: Schedule
    rng: np.random.Generator

    @property
    def batch(self) -> int:
        return self.schedule.batch


class Objective(Protocol):
    def loss(self, network: Any, step: Step) -> Tensor:
        """Draw one batch with `step.rng`, and return its loss."""

    def validate(self, network: Any) -> Scores:
        """Scores on held-out data; empty if there is none."""


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


def fit(
    network: nn.Module,
    objective: Objective,
    schedule: Schedule,
    session: Session,
    checkpoint: Path,
    settings: Mapping[str, object],
) -> tuple[nn.Module, Scores]:
    """Train, and return the averaged network on the CPU with its last validation scores.

    `settings` names all else that decides the result, so that no run resumes as another.
    Each step draws from its own seed, so a resumed run ends as an unbroken one does.
    """
    network = network.to(device_named(session.device)).train()
    average = copy.deepcopy(network).eval().requires_grad_(False)
    optimisers = _optimisers(network, schedule)
    parts: dict[str, Any] = {"network": network, "average": average, **optimisers}
    identity = {"version": CHECKPOINT_VERSION, **asdict(schedule), **settings}
    done = 0
    if session.resume and checkpoint.exists():
        done = _restore(checkpoint, identity, parts)
    elif checkpoint.exists() and not session.overwrite:
        raise FileError(checkpoint, "holds an unfinished run. Use --resume, or --overwrite.")

    current, averaged = list(network.parameters()), list(average.parameters())
    for step in range(done, schedule.steps):
        rng = np.random.default_rng([schedule.seed, step])
        torch.manual_seed(rng.integers(2**62))
        network.zero_grad()
        loss = objective.loss(network, Step(step, schedule, rng))
        if not loss.isfinite():
            raise SeaglassError(f"training diverged at step {step}. Lower the learning rate.")
        loss.backward()
        if schedule.clip_norm:
            nn.utils.clip_grad_norm_(current, schedule.clip_norm, foreach=True)
        for optimiser in optimisers.values():
            optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
            optimiser.step()
        with torch.no_grad():
            for mean, weight in zip(averaged, current, strict=True):
                mean.lerp_(weight, 1 / min(schedule.average_steps, 1 + step / 10))
        done = step + 1
        if done % session.checkpoint_steps == 0 and done < schedule.steps:
            state = {name: part.state_dict() for name, part in parts.items()}
            with whole_file(checkpoint, overwrite=True) as partial, partial.open("wb") as file:
                torch.save({"identity": identity, "step": done, **state}, file)
            session.on_scores(done, objective.validate(average))
        session.progress("training", done, schedule.steps)
    scores = objective.validate(average)
    session.on_scores(done, scores)
    return average.cpu(), scores


def _optimisers(network: nn.Module, schedule: Schedule) -> dict[str, torch.optim.Optimizer]:
    kernels = [p for p in network.parameters() if schedule.muon and Muon.suits(p)]
    others = [p for p in network.parameters() if not (schedule.muon and Muon.suits(p))]
    adam = torch.optim.AdamW(others, weight_decay=schedule.weight_decay, fused=True)
    return (
        {"adam": adam, "muon": Muon(kernels, schedule.weight_decay)} if kernels else {"adam": adam}
    )


def _restore(checkpoint: Path, identity: Mapping[str, object], parts: Mapping[str, Any]) -> int:
    try:
        stored = torch.load(checkpoint, map_location="cpu", weights_only=True)
        changed = [name for name in identity if stored["identity"].get(name) != identity[name]]
    except Exception as error:  # torch reports a damaged archive in many ways
        raise FileError(checkpoint, "is damaged, or is not a Seaglass checkpoint.") from error
    if changed:
        raise FileError(checkpoint, f"is from a run with other settings: {', '.join(changed)}.")
    for name, part in parts.items():
        part.load_state_dict(stored[name])
    return int(stored["step"])
