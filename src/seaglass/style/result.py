"""What style transfer returns."""

from dataclasses import asdict, dataclass, field
from typing import Any

from seaglass.core.arrays import Array
from seaglass.metrics.style_quality import StyleQuality


@dataclass(frozen=True)
class StyleScore:
    style: str
    quality: StyleQuality
    loss_before: float  # the style loss
    loss_after: float
    points: int  # in the vote

    @property
    def loss_removed(self) -> float:
        return 1 - self.loss_after / self.loss_before if self.loss_before else 0.0

    def summary(self) -> dict[str, Any]:
        scores = {**asdict(self.quality), "loss_removed": self.loss_removed, "points": self.points}
        return {"style": self.style, **scores}


@dataclass(frozen=True, eq=False)
class Restyled:
    image: Array = field(repr=False)
    winner: StyleScore
    scores: list[StyleScore]  # of every style that was tried

    def summary(self) -> dict[str, Any]:
        each = [score.summary() for score in self.scores]
        return {"version": 1, "style": self.winner.style, "styles": each}
