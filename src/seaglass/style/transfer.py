"""Style transfer (Gatys et al., 2016) with colour, spatial and scale control (2017), in tiles."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product

import numpy as np
import torch
from torch import Tensor

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, SeaglassError
from seaglass.networks.backbones import DEFAULT_VGG, Backbone, load_backbone
from seaglass.networks.precision import device_named
from seaglass.style.canvas import Region
from seaglass.style.colour import luminance, spread_of, with_moments
from seaglass.style.descent import Descent, descend
from seaglass.style.losses import (
    CONTENT_LAYER,
    FINE_LAYERS,
    STYLE_LAYERS,
    features,
    gram,
    relative_error,
    style_loss,
)
from seaglass.style.options import StyleOptions
from seaglass.style.textures import at_scale

TILE_PX, _OVERLAP_PX = 512, 48
_FINE_STRENGTH = 0.9
_MOST_SAMPLED = 1_000_000  # pixels, for the moments of a region


@dataclass(frozen=True, eq=False)
class Transferred:
    change: Array  # to add to the image: H x W x 1, or x 3 if colours change
    loss_before: float  # the style loss, as a mean over the tiles
    loss_after: float


class Stylist:
    """A backbone on its device. Images are float32, H x W x 1 or 3, from 0 to 1."""

    def __init__(self, options: StyleOptions) -> None:
        self.options, self.device = options, device_named(options.device)
        self.backbone = _vgg(os.fspath(options.backbone or DEFAULT_VGG), self.device)

    def mixed(self, coarse: Array, fine: Array) -> Array:
        """Scale control: a style with the shapes of one and the grain of another."""
        coarse = at_scale(coarse, 1)
        fine = with_moments(at_scale(fine, 1), coarse.reshape(-1, 3))
        targets = self._grams(fine, FINE_LAYERS)

        def losses(image: Tensor) -> tuple[Tensor, Tensor]:
            grams = [
                gram(layer) for layer in features(self.backbone, image.to(self.device), FINE_LAYERS)
            ]
            return style_loss(grams, targets), torch.zeros(())

        free = np.ones(coarse.shape[:2], bool)
        return descend(
            coarse, free, spread_of(coarse), losses, _FINE_STRENGTH, self.options.most_steps
        ).image

    def transfer(
        self, image: Array, regions: Sequence[Region], on_share: Callable[[float], None]
    ) -> Transferred:
        """Give each region its style. They do not overlap, and what none covers is left alone."""
        if self.options.colour == "luminance":
            image = luminance(image)
        elif self.options.colour == "style":
            image = np.broadcast_to(image, (*image.shape[:2], 3))
        regions = [self._toned(region, image) for region in regions if region.mask.any()]
        styled = [(region.mask, self._grams(region.style, STYLE_LAYERS)) for region in regions]
        spread = spread_of(image, *(region.style for region in regions))
        change, losses, areas = np.zeros(image.shape, np.float32), [], []
        tiles = list(product(*map(_spans, image.shape[:2])))

        def report(done: int, share: float) -> None:
            on_share((done + share) / len(tiles))

        for done, ((rows, down), (columns, across)) in enumerate(tiles):
            tile = image[rows, columns]
            here = [(m[rows, columns], grams) for m, grams in styled if m[rows, columns].any()]
            if here:
                end = self._tile(tile, here, spread, partial(report, done))
                fade = np.outer(down, across)[..., None]
                change[rows, columns] += fade * (end.image - tile)
                losses.append((end.loss_before, end.loss_after))
                areas.append(sum(np.count_nonzero(mask) for mask, _ in here))
        on_share(1)
        before, after = np.array(areas) @ np.array(losses) / sum(areas) if areas else (0, 0)
        if not np.isfinite(before + after):
            raise SeaglassError(
                "the backbone gives values that are not numbers. Check its weights."
            )
        return Transferred(change, float(before), float(after))

    def _toned(self, region: Region, image: Array) -> Region:
        """A style takes the tones of its own region, so that shadows stay dark."""
        style = at_scale(region.style, self.options.scale)
        if self.options.colour != "style":
            every = np.count_nonzero(region.mask) // _MOST_SAMPLED + 1
            colours = image[region.mask][::every]
            style = with_moments(luminance(style) if image.shape[2] == 1 else style, colours)
        return Region(region.mask, style)

    def _grams(self, style: Array, layers: Sequence[str]) -> list[Tensor]:
        return [gram(layer) for layer in features(self.backbone, self._tensor(style), layers)]

    def _tile(
        self,
        tile: Array,
        regions: Sequence[tuple[Array, list[Tensor]]],
        spread: Array,
        on_share: Callable[[float], None],
    ) -> Descent:
        guides = [self._tensor(mask) for mask, _ in regions]
        free = np.any([mask for mask, _ in regions], axis=0)
        content: list[Tensor] = []

        def losses(image: Tensor) -> tuple[Tensor, Tensor]:
            *layers, deep = features(
                self.backbone, image.to(self.device), [*STYLE_LAYERS, CONTENT_LAYER]
            )
            if not content:  # the first image is the tile itself
                content.append(deep.detach())
            style = torch.zeros(())
            for guide, (mask, targets) in zip(guides, regions, strict=True):
                grams = [gram(layer, None if mask.all() else guide) for layer in layers]
                style = style + float(mask.sum() / free.sum()) * style_loss(grams, targets)
            return style, relative_error(deep, content[0])

        strength, steps = self.options.strength, self.options.most_steps
        return descend(tile, free, spread, losses, strength, steps, on_share)

    def _tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(np.array(values, np.float32, order="C")).to(self.device)


@lru_cache(maxsize=1)
def _vgg(source: str, device: torch.device) -> Backbone:
    backbone = load_backbone(source)
    if not backbone.name.startswith("vgg"):
        raise FileError(source, "holds AlexNet. Style transfer needs VGG16 or VGG19.")
    return backbone.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def _spans(length: int) -> list[tuple[slice, Array]]:
    """Overlapping stretches of like size, each with weights that fade into its neighbours'."""
    count = max(-(-(length - _OVERLAP_PX) // (TILE_PX - _OVERLAP_PX)), 1)
    starts = np.linspace(0, length - _OVERLAP_PX, count + 1).round().astype(int).tolist()
    ramp = (np.arange(_OVERLAP_PX, dtype=np.float32) + 0.5) / _OVERLAP_PX
    spans = []
    for index in range(count):
        start, stop = starts[index], starts[index + 1] + _OVERLAP_PX
        weights = np.ones(stop - start, np.float32)
        if index:
            weights[:_OVERLAP_PX] = ramp
        if index < count - 1:
            weights[-_OVERLAP_PX:] = ramp[::-1]
        spans.append((slice(start, stop), weights))
    return spans
