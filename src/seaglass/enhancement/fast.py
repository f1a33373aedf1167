"""The default method: a small network looks at a thumbnail and predicts the correction."""

from pathlib import Path

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.pixels import convert_depth
from seaglass.enhancement.correction import Correction, fit_matrix
from seaglass.enhancement.fusion import white_balance
from seaglass.enhancement.restorer import Restorer
from seaglass.enhancement.thumbnail import channel_quantiles, shrink
from seaglass.models.runner import load_model

WORKING_PX, VIEW_PX, SAMPLE_PX = 256, 128, 64
QUANTILES = (0.002, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 0.998)


class Fast(Restorer):
    def __init__(self, model: Path | None = None) -> None:
        self._network = load_model("fast", model)
        self.model = self._network.label

    def working_size(self, width: int, height: int) -> tuple[int, int]:
        return WORKING_PX, WORKING_PX

    def estimate(self, small: Array) -> Correction:
        parts = self._network.run(**network_inputs(small))
        return Correction.from_planes(*(part[0] for part in parts))


def network_inputs(rgb: Array) -> dict[str, Array]:
    """A batch of one: a 3 x 128 x 128 view, 3 x 9 quantiles, and a 3 x 4 white balance.

    The network learns only what the classical balance lacks, for which few pairs are enough.
    """
    view = np.stack(cv2.split(shrink(rgb, VIEW_PX, VIEW_PX)))
    # Single pixels, not means, keep the picture's true range.
    sample = cv2.resize(rgb, (SAMPLE_PX, SAMPLE_PX), interpolation=cv2.INTER_NEAREST_EXACT)
    sample = convert_depth(sample, np.float32)
    return {
        "view": convert_depth(view, np.float32)[None],
        "quantiles": channel_quantiles(sample, QUANTILES)[None],
        "balance": fit_matrix(sample, white_balance(sample))[None],
    }
