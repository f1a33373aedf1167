"""One correction for a whole set, so that the same coral has the same colour in every frame."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError
from seaglass.core.pixels import convert_depth
from seaglass.enhancement.correction import Correction, fit_matrix
from seaglass.enhancement.restorer import ColourSpace, Restorer

FORMAT, FORMAT_VERSION = "seaglass.correction", 1
_DECIMALS = 4
_MOST_VALUE = 1000
_GLANCE_PX = 32


@dataclass(frozen=True, eq=False)
class LightCone:
    gain: Array  # rows x columns x 3: what evens out the lamp, across the frame as stored
    aspect: float  # width / height of the frames that it was measured on


def has_aspect(width: int, height: int, aspect: float) -> bool:
    return abs(np.log(width / height / aspect)) < 0.03


@dataclass(frozen=True, eq=False)
class SharedCorrection:
    """restored = matrix @ [cone * rgb, 1], on sRGB from 0 to 1."""

    matrix: Array  # 3 x 4
    colours: Array  # N x 3 uint8, typical of the set once evenly lit
    cone: LightCone | None = None
    origin: dict[str, object] = field(default_factory=dict)  # how it was made, for people

    def __repr__(self) -> str:
        return self.label

    @cached_property
    def label(self) -> str:
        digest = hashlib.sha256(json.dumps(self._numbers()).encode()).hexdigest()
        return f"correction sha256:{digest[:16]}"

    def check_shape(self, width: int, height: int) -> None:
        if self.cone and not has_aspect(width, height, self.cone.aspect):
            raise UsageError(
                f"it is {width} x {height}, but the light cone was measured on frames of another "
                "shape. Restore cropped or turned photos as a set of their own."
            )

    def scaled(self, strength: float) -> "SharedCorrection":
        matrix = np.eye(3, 4) + strength * (self.matrix - np.eye(3, 4))
        cone = self.cone and replace(self.cone, gain=self.cone.gain ** min(strength, 1))
        return replace(self, matrix=matrix, cone=cone)

    @cached_property
    def in_srgb(self) -> Correction:
        return self.with_cone(self.matrix, self.colours / 255)

    def with_cone(self, matrix: Array, colours: Array) -> Correction:
        """The cone acts before the matrix, and a correction's fields after it.

        So each cell gets the gain and offset that come closest, over the set's colours.
        """
        if self.cone is None:
            return Correction.uniform(matrix)
        mixing, mean, spread = matrix[:, :3], colours.mean(0), np.cov(colours.T) + 1e-6 * np.eye(3)
        unlit = mixing / self.cone.gain[..., None, :]
        weighted = unlit @ spread
        gain = (weighted * mixing).sum(-1) / np.maximum((weighted * unlit).sum(-1), 1e-12)
        offset = mixing @ mean + matrix[:, 3] - gain * (unlit @ mean + matrix[:, 3])
        return Correction(*(part.astype(np.float32) for part in (matrix, gain, offset)))

    def to_json(self) -> str:
        head = {"format": FORMAT, "format_version": FORMAT_VERSION, "origin": self.origin}
        lines = (f" {json.dumps(k)}: {json.dumps(v)}" for k, v in (head | self._numbers()).items())
        return "{\n" + ",\n".join(lines) + "\n}\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "SharedCorrection":
        """Raises ValueError with the cause."""
        try:
            stored = json.loads(text)
            if stored["format"] != FORMAT:
                raise KeyError("format")
            if stored["format_version"] <= FORMAT_VERSION:
                return cls._from_numbers(stored)
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
            raise ValueError("is damaged, or is not a correction saved by Seaglass.") from error
        raise ValueError("was made by a newer Seaglass. Upgrade to use it.")

    def _numbers(self) -> dict[str, object]:
        cone = self.cone and {"aspect": self.cone.aspect, "gain": _rounded(self.cone.gain)}
        return {"matrix": _rounded(self.matrix), "colours": self.colours.tolist(), "cone": cone}

    @classmethod
    def _from_numbers(cls, stored: dict) -> "SharedCorrection":
        cone = None
        if stored["cone"] is not None:
            gain = _checked(stored["cone"]["gain"], (None, None, 3), 1 / _MOST_VALUE, _MOST_VALUE)
            aspect = _checked(stored["cone"]["aspect"], (), 1 / _MOST_VALUE, _MOST_VALUE)
            cone = LightCone(gain, float(aspect))
        matrix = _checked(stored["matrix"], (3, 4), -_MOST_VALUE, _MOST_VALUE)
        colours = _checked(stored["colours"], (None, 3), 0, 255).astype(np.uint8)
        return cls(matrix, colours, cone, dict(stored["origin"]))


class SharedRestorer(Restorer):
    """Gives every picture the same correction."""

    def __init__(self, shared: SharedCorrection) -> None:
        self._shared, self.model = shared, shared.label

    def working_size(self, width: int, height: int) -> tuple[int, int]:
        self._shared.check_shape(width, height)
        return _GLANCE_PX, _GLANCE_PX

    def estimate(self, small: Array) -> Correction:
        return self._shared.in_srgb

    def estimate_in(self, space: ColourSpace, small: Array) -> Correction:
        """Fitted on the set's colours, not the picture's, or each picture would get its own."""
        colours = self._shared.colours[None]
        restored = cv2.transform(colours / 255, self._shared.matrix)
        shown = convert_depth(restored.astype(np.float32), np.uint8)
        stored = space.from_srgb(colours)[0] / 255
        wanted = space.from_srgb(shown) / 255 + (restored - shown / 255)
        return self._shared.with_cone(fit_matrix(stored, wanted), stored)


def _rounded(values: Array) -> list[object]:
    return values.astype(np.float64).round(_DECIMALS).tolist()


def _checked(values: object, shape: tuple[int | None, ...], low: float, high: float) -> Array:
    array = np.array(values, np.float64)
    sides = zip(array.shape, shape, strict=True)
    if not all(side == wanted if wanted else 2 <= side <= 4096 for side, wanted in sides):
        raise ValueError("shape")
    if not (low <= array.min() and array.max() <= high):
        raise ValueError("range")
    return array
