"""How well a registration agrees with known tie points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seaglass.core.arrays import Array

REGISTERED_PX = 10.0  # the largest median tie error of a registered pair
CLOSE_PX = 5.0


@dataclass(frozen=True, eq=False)
class PairScore:
    name: str
    errors_px: Array  # of each tie, in pixels of B; infinite where no match was reported
    inliers: int
    candidates: int
    seconds: float
    reason: str = ""  # why no match was reported

    @property
    def registered(self) -> bool:
        return bool(np.median(self.errors_px) <= REGISTERED_PX)

    @property
    def wrong(self) -> bool:
        """Reported as a match, but not registered."""
        return not self.reason and not self.registered

    @property
    def pocm(self) -> float:
        """The proportion of correct matches: inliers over all pairs of points tried."""
        return self.inliers / max(self.candidates, 1)

    def summary(self) -> dict[str, Any]:
        return {
            "pair": self.name,
            "registered": self.registered,
            "wrong": self.wrong,
            **_ties(self.errors_px),
            "inliers": self.inliers,
            "pocm": self.pocm,
            "seconds": self.seconds,
            "reason": self.reason,
        }


def summarise(scores: Sequence[PairScore]) -> dict[str, Any]:
    """Ties are pooled. A refused pair counts with no inliers, and all its ties as missed."""
    return {
        "pairs": len(scores),
        "registered": sum(score.registered for score in scores),
        "wrong": sum(score.wrong for score in scores),
        **_ties(np.concatenate([score.errors_px for score in scores])),
        "mean_inliers": float(np.mean([score.inliers for score in scores])),
        "mean_pocm": float(np.mean([score.pocm for score in scores])),
        "median_seconds": float(np.median([score.seconds for score in scores])),
    }


def _ties(errors_px: Array) -> dict[str, Any]:
    median = float(np.median(errors_px))
    return {
        "ties": len(errors_px),
        "median_error_px": median if np.isfinite(median) else None,
        "within_5_px": float(np.mean(errors_px <= CLOSE_PX)),
    }
