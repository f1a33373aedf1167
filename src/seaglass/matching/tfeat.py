"""The TFeat descriptor, through ONNX Runtime: trained for sonar, or with the published weights."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import import_extra
from seaglass.core.files import StrPath
from seaglass.core.limits import usable_cores
from seaglass.matching.keypoints import Keypoints
from seaglass.matching.patches import PATCH, cut_patches
from seaglass.matching.pose import turn
from seaglass.models.published import weights_file
from seaglass.models.runner import Model, load_model, shipped_path

PUBLISHED, _HUB_FILE = "kornia/tfeat", "tfeat-liberty.params"
_PATCH_IN_SIZES = 3  # the side of the paper's patch, over the keypoint's size
_AT_ONCE = 32  # patches, whose first layer then stays in the processor's cache


@dataclass(frozen=True)
class Descriptor:
    model: Model
    published: bool = False  # such weights learned from photos, cut as `describe_as_published` cuts

    def describe(self, image: Array, centres: Array, frames: Array, sign: int = 1) -> Array:
        """N x 128 for the patches that `cut_patches` gives, in negative if `sign` is -1."""
        frames = np.broadcast_to(frames, (len(centres), 2, 2))
        rows = np.empty((len(centres), 128), np.float32)

        def fill(start: int) -> None:
            part = slice(start, start + _AT_ONCE)
            patches = cut_patches(image, centres[part], frames[part])
            [rows[part]] = self.model.run(patches=sign * patches[:, None])

        # Whole batches to each thread: one batch is too little work to share.
        with ThreadPoolExecutor(usable_cores()) as pool:
            list(pool.map(fill, range(0, len(centres), _AT_ONCE)))
        return rows

    def describe_as_published(self, grey: Array, keypoints: Keypoints) -> tuple[Keypoints, Array]:
        """Patches of the plain image, turned to each keypoint's angle and scaled to its size."""
        centres = np.array([keypoint.pt for keypoint in keypoints])
        frames = [turn(k.angle) * k.size * _PATCH_IN_SIZES / PATCH for k in keypoints]
        # Beyond the edges a patch is 0, which should be plain seabed and not black.
        image = grey.astype(np.float32) - np.float32(cv2.mean(grey)[0])
        return keypoints, self.describe(image, centres, np.array(frames))


def load_descriptor(source: StrPath | None = None) -> Descriptor:
    """The shipped model, one from "seaglass train tfeat", or published weights by file or name."""
    if source is None or Path(source).suffix.lower() == ".onnx":
        path = None if source is None else Path(source)
        return Descriptor(load_model("tfeat", path))
    import_extra("seaglass.networks.tfeat", "train", "Reading published weights")
    path = weights_file(source, _HUB_FILE)
    return _published(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _published(path: Path, stamp: int) -> Descriptor:
    from seaglass.networks.tfeat import with_published

    content = with_published(shipped_path("tfeat"), path)
    return Descriptor(Model("tfeat", path, 1, content), published=True)
