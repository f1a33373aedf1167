"""The default method: a small network looks at a thumbnail and predicts the correction."""

from pathlib import Path

from seaglass.core.arrays import Array
from seaglass.enhancement.correction import Correction
from seaglass.enhancement.restorer import Restorer
from seaglass.enhancement.thumbnail import VIEW_PX, network_inputs
from seaglass.models.runner import load_model


class Fast(Restorer):
    def __init__(self, model: Path | None = None) -> None:
        self._network = load_model("fast", model)
        self.model = self._network.label

    def working_size(self, width: int, height: int) -> tuple[int, int]:
        return VIEW_PX, VIEW_PX

    def estimate(self, small: Array) -> Correction:
        view, quantiles = network_inputs(small)
        parts = self._network.run(view=view[None], quantiles=quantiles[None])
        return Correction.from_planes(*(part[0] for part in parts))
