"""What SCNet is asked to do: the paper's recipe, and one for a few hours on a CPU."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from seaglass.core.arrays import Array
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.enhancement.scnet import SCNetRestorer
from seaglass.networks.backbones import Backbone
from seaglass.networks.scnet import SCNet
from seaglass.training import augment
from seaglass.training.loop import Scores, Step, device_of
from seaglass.training.pairs import PairSet, pick, validation_scores

PAPER_CROP_PX = 128
PERCEPTUAL_WEIGHT = 0.1
# (share of the run, side in pixels, share of the batch): colour is learned early and cheaply
# on tiny pictures, and detail last.
_STAGES = ((0.68, 32, 1.0), (0.9, 64, 0.5), (1.0, 128, 0.25))
_DISTILLED_SHARE = 0.6


class _Objective:
    def __init__(self, sets: Sequence[PairSet], working_px: int) -> None:
        self.sets, self.working_px = sets, working_px

    @torch.no_grad()
    def validate(self, network: SCNet) -> Scores:
        def run(rgb: Array) -> Array:
            return network(torch.from_numpy(rgb).to(device_of(network))).cpu().numpy()

        enhancer = Enhancer(EnhanceOptions(), SCNetRestorer(run, self.working_px))
        return validation_scores(enhancer, self.sets)


class PaperObjective(_Objective):
    """Flipped crops of the stored photos, each once an epoch; pixel and VGG squared errors."""

    def __init__(self, sets: Sequence[PairSet], working_px: int, vgg: Backbone) -> None:
        super().__init__(sets, working_px)
        self.vgg = vgg
        self.pairs = [pair for pairs in sets for pair in pairs.training]

    def loss(self, network: SCNet, step: Step) -> Tensor:
        first = step.index * step.batch
        crops = [self._crop(shown, step) for shown in range(first, first + step.batch)]
        raw, reference = _as_batch(crops, network)
        return paper_loss(network(raw), reference, self.vgg.to(raw.device))

    def _crop(self, shown: int, step: Step) -> Array:
        epoch, place = divmod(shown, len(self.pairs))
        order = np.random.default_rng([step.schedule.seed, epoch, 1]).permutation(len(self.pairs))
        pair = self.pairs[order[place]]
        top, left = step.rng.integers(np.subtract(pair.shape[1:3], PAPER_CROP_PX - 1))
        crop = pair[:, top : top + PAPER_CROP_PX, left : left + PAPER_CROP_PX]
        return np.flip(crop, tuple(axis for axis in (1, 2) if step.rng.random() < 0.5))


def paper_loss(restored: Tensor, reference: Tensor, vgg: Backbone) -> Tensor:
    """As in the authors' code, VGG's input is not normalised and its last pooling is compared."""
    (seen,), (wanted,) = vgg(restored, ["pool5"]), vgg(reference, ["pool5"])
    return F.mse_loss(restored, reference) + PERCEPTUAL_WEIGHT * F.mse_loss(seen, wanted)


class ShortObjective(_Objective):
    """Whole photos made small, since a crop does not show the water's colour.

    `teacher` restores the `unlabelled` photos, which gives more references.
    """

    def __init__(
        self,
        sets: Sequence[PairSet],
        working_px: int,
        teacher: Enhancer,
        unlabelled: Sequence[Array],
    ) -> None:
        super().__init__(sets, working_px)
        self.teacher, self.unlabelled = teacher, unlabelled

    def loss(self, network: SCNet, step: Step) -> Tensor:
        done = step.index / step.schedule.steps
        side, share = next((side, share) for until, side, share in _STAGES if done < until)
        pairs = [
            [
                cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA)
                for rgb in self._pair(step)
            ]
            for _ in range(max(1, round(share * step.batch)))
        ]
        raw, reference = _as_batch(pairs, network)
        error = (network(raw) - reference).square().mean((1, 2, 3))
        return (error + 1e-3).log().mean()

    def _pair(self, step: Step) -> augment.Pair:
        rng = step.rng
        if not self.unlabelled or rng.random() > _DISTILLED_SHARE:
            return augment.vary(pick(self.sets, rng), rng)
        photo = self.unlabelled[int(rng.integers(len(self.unlabelled)))]
        raw = augment.vary(np.stack([photo, photo]), rng)[0]
        return raw, self.teacher(raw, threads=1)


def _as_batch(pairs: Sequence[Array | Sequence[Array]], network: SCNet) -> tuple[Tensor, Tensor]:
    """Raw photos and references, B x 3 x H x W with the channel last in memory."""
    both = torch.from_numpy(np.stack(pairs, 1)).to(device_of(network)) / 255
    return both[0].permute(0, 3, 1, 2), both[1].permute(0, 3, 1, 2)
