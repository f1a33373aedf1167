"""SCNet at run time. Whitening needs the whole picture at once, so nothing is tiled."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.limits import usable_cores
from seaglass.enhancement.restorer import PixelRestorer
from seaglass.models.runner import load_model

SIZE_STEP_PX = 8
LEAST_PX = 16


class SCNetRestorer(PixelRestorer):
    """`network` maps 1 x 3 x H x W. It works best on about `working_px` squared pixels."""

    most_pixels = 2_500_000  # about 4 GB of features

    def __init__(self, network: Callable[[Array], Array], working_px: int) -> None:
        self._network = network
        self.working_pixels = working_px**2

    @classmethod
    def load(cls, path: Path | None = None) -> "SCNetRestorer":
        model = load_model("scnet", path, threads=usable_cores())
        restorer = cls(lambda rgb: model.run(rgb=rgb)[0], model.card.training["working_px"])
        restorer.model = model.label
        return restorer

    def restore(self, rgb: Array) -> Array:
        height, width = rgb.shape[:2]
        margins = [(0, max(-side % SIZE_STEP_PX, LEAST_PX - side)) for side in (height, width)]
        padded = np.pad(rgb.transpose(2, 0, 1), [(0, 0), *margins], "symmetric")
        restored = self._network(padded[None])[0, :, :height, :width]
        return np.ascontiguousarray(restored.transpose(1, 2, 0)).clip(0, 1)
