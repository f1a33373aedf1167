"""TFeat's triplet losses, with anchor swap and hard negatives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError
from seaglass.networks.precision import quick_precision
from seaglass.training.loop import Scores, Step, device_of
from seaglass.training.tfeat_triplets import Batch, Sites

_VALIDATION_SITES, _VALIDATION_PATCHES = 32, 2048


@dataclass(frozen=True)
class TripletLoss:
    """`negatives` says which of a batch's other patches each anchor learns from.

    "hard" takes all that come too near, and "random" any one, as the paper does. Taking only the
    nearest would fail: in speckle it often beats the positive, and all descriptors collapse to one.
    """

    kind: str = "margin"  # or "ratio"
    margin: float = 1.0
    anchor_swap: bool = True
    negatives: str = "hard"

    def __post_init__(self) -> None:
        if self.kind not in ("margin", "ratio"):
            raise UsageError(f"unknown loss {self.kind!r}. Choose margin or ratio.")
        if self.negatives not in ("hard", "random"):
            raise UsageError(f"unknown negatives {self.negatives!r}. Choose hard or random.")
        if not 0 < self.margin < np.inf:
            raise UsageError(f"the margin must be a positive number, not {self.margin}.")

    def of_triplets(self, positive: Tensor, negative: Tensor) -> Tensor:
        """From the anchor's distances to the positive and to the negative."""
        if self.kind == "margin":
            return (self.margin + positive - negative).relu()
        # The softmax of two distances sums to 1, so the paper's two terms are equal.
        return 2 * (positive - negative).sigmoid().square()

    def __call__(self, anchors: Tensor, positives: Tensor, distinct: Tensor) -> Tensor:
        """Descriptors, N x 128 each. Positive j is a negative for anchor i where `distinct`."""
        across = _distances(anchors, positives)
        negative = across.minimum(_distances(positives, positives)) if self.anchor_swap else across
        losses = self.of_triplets(across.diagonal()[:, None], negative) * distinct
        if self.negatives == "random":
            drawn = (torch.rand_like(losses) * distinct).argmax(dim=1, keepdim=True)
            return losses.gather(1, drawn).mean()
        # The logarithm keeps pairs that speckle has made hopeless from outweighing the rest.
        return losses.sum(dim=1).log1p().mean()


def _distances(rows: Tensor, others: Tensor) -> Tensor:
    squared = rows.square().sum(1)[:, None] + others.square().sum(1) - 2 * rows @ others.T
    return squared.clamp(min=1e-4).sqrt()


class TFeatObjective:
    def __init__(
        self, training: Sequence[Array], validation: Sequence[Array], loss: TripletLoss, seed: int
    ) -> None:
        self._loss = loss
        self._sites, self._held_out = Sites(training, [seed, 1]), Sites(validation, [0, 2])

    def loss(self, network: nn.Module, step: Step) -> Tensor:
        return self._loss(*_described(network, self._sites.batch(step.index, step.batch, step.rng)))

    @torch.no_grad()
    def validate(self, network: nn.Module) -> Scores:
        """How often a patch of an unseen site is nearer to its partner than to all the others."""
        rng = np.random.default_rng(0)
        batch = self._held_out.batch_of(np.arange(_VALIDATION_SITES), _VALIDATION_PATCHES, rng)
        anchors, positives, distinct = _described(network, batch)
        across = _distances(anchors, positives)
        beaten = ((across <= across.diagonal()[:, None]) & distinct).any(dim=1)
        return {"nearest_is_right": round(1 - beaten.float().mean().item(), 4)}


def _described(network: nn.Module, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    device = device_of(network)
    patches = torch.from_numpy(np.concatenate([batch.anchors, batch.positives])).to(device)
    with quick_precision(device):
        # In parts that stay in the processor's cache.
        rows = torch.cat([network(part) for part in patches[:, None].split(64)])
    anchors, positives = rows.float().chunk(2)
    return anchors, positives, torch.from_numpy(batch.distinct).to(device)
