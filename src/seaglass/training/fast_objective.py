"""What the `fast` network is asked to do."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from seaglass.core.arrays import Array
from seaglass.enhancement.correction import Correction
from seaglass.enhancement.fast import network_inputs
from seaglass.enhancement.fusion import false_red
from seaglass.enhancement.kernel import apply_correction
from seaglass.networks.fast import FastNet, apply_matrix
from seaglass.training import augment
from seaglass.training.loop import Scores, Step, device_of
from seaglass.training.pairs import PairSet, pick, validation_scores

# The loss looks at 16 x 16 windows of 3 x 3 pixels, each as wide as SSIM's 7 x 7.
_WINDOWS, _TAPS = 16, np.array([0, 3, 6])
_STRUCTURE_WEIGHT = 4.0
_BURN_WEIGHT = 20.0
_RED_WEIGHT = 800.0
_OTHER_STYLE_SHARE = 0.25
# Some pairs of the other style go unmarked, which makes the result suit more kinds of water.
_UNMARKED_SHARE = 0.4
_IN_AIR_SHARE = 0.4


class FastObjective:
    """Restore raw photos to their references; recognise references and land photos as clear."""

    def __init__(self, sets: Sequence[PairSet], other_style: Sequence[PairSet]) -> None:
        self.sets, self.other_style = sets, other_style

    def loss(self, network: FastNet, step: Step) -> Tensor:
        device, rng, batch = device_of(network), step.rng, step.batch

        def stack(arrays: Sequence[Array]) -> Tensor:
            return torch.from_numpy(np.stack(arrays)).to(device)

        def draw() -> tuple[Array, bool]:
            other = bool(self.other_style) and rng.random() < _OTHER_STYLE_SHARE
            return pick(self.other_style if other else self.sets, rng), other

        def clear_picture() -> Array:
            reference = augment.reframe(draw()[0], rng)[1]
            return augment.as_in_air(reference, rng) if rng.random() < _IN_AIR_SHARE else reference

        drawn = [draw() for _ in range(batch)]
        pairs = [augment.vary(pair, rng) for pair, _ in drawn]
        marked = [other and rng.random() > _UNMARKED_SHARE for _, other in drawn]
        inputs = batched_inputs([raw for raw, _ in pairs], device)
        raw, reference, places = map(stack, zip(*(_sample(*p, rng) for p in pairs), strict=True))
        matrix, *fields = network.estimate(**inputs, other_style=raw.new_tensor(marked))
        gain, offset = F.grid_sample(
            torch.cat(fields, 1), places, padding_mode="border", align_corners=False
        ).chunk(2, 1)
        restored = gain * apply_matrix(matrix, raw) + offset
        # Some references have red rocks. Squaring each picture's total spares a small red animal.
        redness = false_red(raw.movedim(1, 3), restored.movedim(1, 3)).mean((1, 2)).square().mean()
        restoring = restoration_loss(restored, reference) + _RED_WEIGHT * redness

        # The judge sees raw photos unblended, since one half-way to its reference is neither.
        count = max(1, batch // 2)
        murky = [augment.reframe(draw()[0], rng)[0] for _ in range(count)]
        murky[::2] = [augment.regrade(raw, rng) for raw in murky[::2]]
        shown = [*murky, *(clear_picture() for _ in range(count))]
        clear = network.judge(**batched_inputs(shown, device))
        truth = (torch.arange(2 * count, device=device) >= count).float()
        return restoring + F.binary_cross_entropy_with_logits(clear, truth)

    @torch.no_grad()
    def validate(self, network: FastNet) -> Scores:
        def restore(rgb: Array) -> Array:
            inputs = batched_inputs([rgb], device_of(network))
            parts = (part[0].cpu().numpy() for part in network(**inputs))
            return apply_correction(rgb, Correction.from_planes(*parts))

        return validation_scores(restore, self.sets)


def batched_inputs(photos: Sequence[Array], device: torch.device) -> dict[str, Tensor]:
    each = [network_inputs(rgb) for rgb in photos]
    return {
        key: torch.from_numpy(np.concatenate([x[key] for x in each])).to(device) for key in each[0]
    }


def restoration_loss(restored: Tensor, reference: Tensor) -> Tensor:
    """The log of each picture's squared error, as in PSNR, plus SSIM and burnt highlights."""
    clipped = restored.clamp(0, 1)
    burnt = ((restored - 1).relu() * (0.97 - reference > 0)).square().mean()
    # A little slope beyond black and white keeps clipped pixels learning.
    result = clipped + 0.1 * (restored - clipped)
    error = (result - reference).square().mean((1, 2, 3))

    moments = torch.cat([result, reference, result**2 + reference**2, result * reference], 1)
    mean_a, mean_b, squares, product = F.avg_pool2d(moments, len(_TAPS)).chunk(4, 1)
    mean_squares, mean_product = mean_a**2 + mean_b**2, mean_a * mean_b
    light = (2 * mean_product + 0.01**2) / (mean_squares + 0.01**2)
    structure = (2 * (product - mean_product) + 0.03**2) / (squares - mean_squares + 0.03**2)
    similarity = (light * structure).mean()
    return (error + 2e-4).log().mean() - _STRUCTURE_WEIGHT * similarity + _BURN_WEIGHT * burnt


def _sample(raw: Array, reference: Array, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Windows spread over the picture: 3 x 48 x 48 of each, and their (x, y) from -1 to 1."""

    def spread(side: int) -> Array:
        starts = (np.arange(_WINDOWS) + rng.random(_WINDOWS)) * (side - _TAPS[-1]) / _WINDOWS
        return (starts.astype(int)[:, None] + _TAPS).ravel()

    height, width = raw.shape[:2]
    rows, columns = spread(height), spread(width)
    raw, reference = (
        photo[rows][:, columns].transpose(2, 0, 1) / np.float32(255) for photo in (raw, reference)
    )
    places = np.dstack(np.meshgrid((2 * columns + 1) / width, (2 * rows + 1) / height)) - 1
    return raw, reference, places.astype(np.float32)
