"""The four indices by which USME scores a restyled image, and its vote between styles."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.metrics.fidelity import psnr, ssim

POINTS = 10  # for the highest value of an index


@dataclass(frozen=True)
class StyleQuality:
    psnr_db: float
    ssim: float
    cosine: float
    entropy_bits: float


def style_quality(restyled: Array, original: Array) -> StyleQuality:
    """Of two uint8 pictures, H x W x C. Entropy is that of the restyled one's grey levels."""
    grey = cv2.cvtColor(restyled, cv2.COLOR_RGB2GRAY) if restyled.shape[2] == 3 else restyled
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).astype(float)
    shares = counts[counts > 0] / counts.sum()
    own, other, apart = cv2.norm(restyled), cv2.norm(original), cv2.norm(restyled, original)
    cosine = (own**2 + other**2 - apart**2) / (2 * own * other) if own * other else float(not apart)
    entropy = float(shares @ np.log2(1 / shares))
    return StyleQuality(psnr(restyled, original), ssim(restyled, original), cosine, entropy)


def mean_quality(qualities: Sequence[StyleQuality]) -> StyleQuality:
    return StyleQuality(*np.mean([astuple(each) for each in qualities], axis=0).tolist())


def vote(qualities: Sequence[StyleQuality]) -> tuple[list[int], int]:
    """Each style's points, and the winner. Equal values all score; equal totals go to PSNR."""
    table = np.array([astuple(each) for each in qualities])
    points = (POINTS * (table == table.max(axis=0)).sum(axis=1)).tolist()
    return points, max(range(len(points)), key=lambda each: (points[each], qualities[each].psnr_db))
