"""What every method returns, and its stored form."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, SeaglassError, UsageError
from seaglass.core.files import StrPath, write_whole
from seaglass.matching.pose import scale_of, turn_of
from seaglass.matching.warp import Warp

FORMAT, VERSION = "seaglass-match", 1
_MOST_BYTES = 200e6


@dataclass(frozen=True, eq=False)
class Match:
    """How image B lies on image A, or the reason why that could not be found.

    Points are (x, y) in the original images, with pixel centres on integers.
    """

    method: str
    shape_a: tuple[int, int]  # height, width
    shape_b: tuple[int, int]
    reason: str = ""  # empty if found
    confidence: float = 0.0  # 0 if not found, else from 0.5 to 1; a score, not a probability
    points_a: Array = field(default_factory=lambda: np.empty((0, 2)), repr=False)  # inliers, N x 2
    points_b: Array = field(default_factory=lambda: np.empty((0, 2)), repr=False)
    candidates: int = 0  # pairs of points that were tried, inliers included
    warp: Warp | None = field(default=None, repr=False)

    @property
    def found(self) -> bool:
        return self.warp is not None

    def __bool__(self) -> bool:
        return self.found

    @property
    def affine(self) -> Array | None:
        """The 2 x 3 map from A to B that fits the inliers best."""
        return self.warp.affine if self.warp else None

    def a_to_b(self, xy: Any) -> Array:
        """Points of A, shape (..., 2), in B. Far from the inliers this is an extrapolation."""
        if self.warp is None:
            raise SeaglassError(f"there is no map from A to B: {self.reason}")
        points = np.asarray(xy, float)
        if points.shape[-1:] != (2,):
            raise UsageError(f"points must have shape (N, 2), not {points.shape}.")
        return self.warp(points)

    def describe(self) -> str:
        """The result as one sentence."""
        if self.affine is None:
            return f"no match: {self.reason}"
        return (
            f"{len(self.points_a):,} inliers of {self.candidates:,}; B is turned by "
            f"{turn_of(self.affine):z.1f} degrees at scale {scale_of(self.affine):.2f}; "
            f"confidence {self.confidence:.2f}."
        )

    def summary(self) -> dict[str, Any]:
        """Everything but the points and the offsets, as plain JSON values."""
        pose = self.warp and {
            "affine": self.warp.affine.tolist(),
            "turn_deg": turn_of(self.warp.affine),
            "scale": scale_of(self.warp.affine),
        }
        return {
            "format": FORMAT,
            "version": VERSION,
            "method": self.method,
            "found": self.found,
            "reason": self.reason,
            "confidence": self.confidence,
            "inliers": len(self.points_a),
            "candidates": self.candidates,
            "shape_a": list(self.shape_a),
            "shape_b": list(self.shape_b),
            **(pose or dict.fromkeys(["affine", "turn_deg", "scale"])),
        }

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        stored = self.summary() | {
            "points_a": self.points_a.round(3).tolist(),
            "points_b": self.points_b.round(3).tolist(),
            "warp": self.warp
            and {
                "origin_px": self.warp.origin_px.tolist(),
                "spacing_px": self.warp.spacing_px,
                "offsets": self.warp.offsets.round(3).tolist(),
            },
        }
        lines = (f" {json.dumps(key)}: {json.dumps(value)}" for key, value in stored.items())
        write_whole(Path(path), ("{\n" + ",\n".join(lines) + "\n}\n").encode(), overwrite=overwrite)

    @classmethod
    def load(cls, path: StrPath) -> "Match":
        try:
            if Path(path).stat().st_size > _MOST_BYTES:
                raise FileError(path, "is over 200 MB, too large for a match result.")
            stored = json.loads(Path(path).read_bytes())
            if stored["format"] != FORMAT:
                raise ValueError
            if stored["version"] != VERSION:
                cause = f"has version {stored['version']!r}; this Seaglass reads version {VERSION}."
                raise FileError(path, cause)
            return cls._from_stored(stored)
        except OSError as error:
            raise FileError(path, f"cannot be read: {error.strerror}.") from error
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise FileError(path, "is not a result of seaglass match, or is damaged.") from error

    @classmethod
    def _from_stored(cls, stored: dict[str, Any]) -> "Match":
        warp = None
        if stored["found"]:
            grid = stored["warp"]
            offsets = _numbers(grid["offsets"], len(grid["offsets"]), -1, 2)
            spacing_px = _numbers(grid["spacing_px"]).item()
            if spacing_px <= 0 or not offsets.size:
                raise ValueError
            affine, origin_px = _numbers(stored["affine"], 2, 3), _numbers(grid["origin_px"], 2)
            warp = Warp(affine, offsets, origin_px, spacing_px)
        shape_a, shape_b = (tuple(map(int, _numbers(stored[f"shape_{x}"], 2))) for x in "ab")
        points_a = _numbers(stored["points_a"], -1, 2)
        return cls(
            str(stored["method"]),
            (shape_a[0], shape_a[1]),
            (shape_b[0], shape_b[1]),
            str(stored["reason"]),
            _numbers(stored["confidence"]).item(),
            points_a,
            _numbers(stored["points_b"], *points_a.shape),
            int(stored["candidates"]),
            warp,
        )


def _numbers(values: Any, *shape: int) -> Array:
    return np.asarray_chkfinite(values, float).reshape(shape)


@dataclass(frozen=True, eq=False)
class Finding:
    """A method's part of a found match."""

    points_a: Array
    points_b: Array
    warp: Warp
    candidates: int
    confidence: float
