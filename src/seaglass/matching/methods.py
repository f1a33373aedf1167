"""The table of matching methods, and the call that runs one on two arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError
from seaglass.core.files import StrPath
from seaglass.core.progress import Progress, silent
from seaglass.matching.dense import match_dense
from seaglass.matching.keypoints import BRISK, SIFT, Pairer, pairer_of
from seaglass.matching.overlays import rigid_shift, shared_overlay
from seaglass.matching.patches import sonar_brisk, sonar_sift
from seaglass.matching.pose import Prior
from seaglass.matching.result import Finding, Match
from seaglass.matching.scene import Scene
from seaglass.matching.sparse import match_keypoints
from seaglass.matching.tfeat import load_descriptor
from seaglass.matching.tfeat_search import TFeatPairer

SMALLEST_PX = 48
MOST_PIXELS = 250_000_000
_MOST_OVERLAYS = 3  # masked out one after another

Images = tuple[Array, Array]
Scenes = tuple[Scene, Scene]
Masks = tuple[Array | None, Array | None]


@dataclass(frozen=True)
class Method:
    summary: str
    pairer: Pairer | None = None  # of its keypoints, if it has any

    def run(
        self, scenes: Scenes, searched: Scenes, prior: Prior | None, progress: Progress
    ) -> Finding | str:
        """The match, or why none was found. `searched` is `scenes`, or those restyled."""
        if self.pairer is None:
            return match_dense(*searched, prior, progress)
        return match_keypoints(self.pairer(*searched, prior), *scenes, prior, progress)


METHODS = {
    "dense": Method("correlates areas of seabed; works from either side"),
    "sift": Method("SIFT keypoints", pairer_of(SIFT)),
    "brisk": Method("BRISK keypoints", pairer_of(BRISK)),
    "sift-tfeat": Method("SIFT keypoints, learned descriptor", TFeatPairer(SIFT, sonar_sift)),
    "brisk-tfeat": Method("BRISK keypoints, learned descriptor", TFeatPairer(BRISK, sonar_brisk)),
}


def method_named(name: str, model: StrPath | None = None) -> Method:
    """`model` replaces the shipped TFeat: an ONNX file, published weights, or their hub name."""
    if name not in METHODS:
        raise UsageError(f"unknown method {name!r}. Choose from {', '.join(METHODS)}.")
    method = METHODS[name]
    if model is None:
        return method
    if not isinstance(method.pairer, TFeatPairer):
        raise UsageError(f"{name} takes no model. Use sift-tfeat or brisk-tfeat.")
    return replace(method, pairer=replace(method.pairer, descriptor=load_descriptor(model)))


def register(
    a: Array,
    b: Array,
    method: str = "dense",
    *,
    mask_a: Array | None = None,
    mask_b: Array | None = None,
    prior: Prior | None = None,
    model: StrPath | None = None,
    restyled: Images | None = None,
    progress: Progress = silent,
) -> Match:
    """Match two 2-D images of echo strength. NaN, and zero in a mask, mark what to ignore.

    `restyled` is the same two in another style, to be searched in their place.
    """
    chosen = method_named(method, model)
    _check("A", a, mask_a)
    _check("B", b, mask_b)
    run = partial(_run, chosen, (a, b), restyled, prior, progress)
    outcome = _run_without_overlays(run, (a, b), (mask_a, mask_b))
    if isinstance(outcome, str):
        return Match(method, a.shape, b.shape, outcome)
    return Match(method, a.shape, b.shape, **vars(outcome))


def _check(name: str, image: Array, mask: Array | None) -> None:
    if image.ndim != 2 or image.dtype.kind not in "buif":
        raise UsageError(f"{name} must be a 2-D array of numbers, not {image.dtype} {image.shape}.")
    if image.size > MOST_PIXELS:
        raise UsageError(f"{name} has over {MOST_PIXELS:,} pixels. Match it in parts.")
    if mask is not None and mask.shape != image.shape:
        raise UsageError(
            f"the mask of {name} has shape {mask.shape}, but {name} has {image.shape}."
        )


def _run_without_overlays(
    run: Callable[[Masks], Finding | str], images: Images, masks: Masks
) -> Finding | str:
    """Screenshots have labels in one place. Any that moved show up as a match, and go in turn."""
    shift_px, overlaid = np.zeros(2, int), []
    drawn = shared_overlay(*images, shift_px)
    for _ in range(_MOST_OVERLAYS):
        if drawn:
            masks = _without(masks[0], drawn[0]), _without(masks[1], drawn[1])
            overlaid.append(shift_px.tolist())
        outcome = run(masks)
        if isinstance(outcome, str):
            return outcome
        rigid = rigid_shift(outcome.points_a, outcome.points_b)
        if rigid is None:
            return outcome
        if rigid.tolist() in overlaid:
            # A small patch that moved just as a label did is a fainter part of that label.
            if len(outcome.points_a) < 0.3 * outcome.candidates:
                break
            return outcome
        shift_px, drawn = rigid, shared_overlay(*images, rigid)
        if not drawn:
            return outcome
    return "what the images share is identical to the pixel, like labels drawn on both."


def _without(mask: Array | None, drawn: Array) -> Array:
    return ~drawn if mask is None else ~drawn & (mask != 0)


def _run(
    method: Method,
    images: Images,
    restyled: Images | None,
    prior: Prior | None,
    progress: Progress,
    masks: Masks,
) -> Finding | str:
    scenes = []
    for name, image, mask in zip("AB", images, masks, strict=True):
        if min(image.shape) < SMALLEST_PX:
            height, width = image.shape
            return f"{name} is too small: {width} x {height} px, with a side under {SMALLEST_PX}."
        scenes.append(Scene(image, mask))
        if scenes[-1].area < SMALLEST_PX**2:
            return f"{name} is blank: nearly all of it is uniform, masked or missing."
    a, b = scenes
    searched = (Scene(restyled[0], a.usable), Scene(restyled[1], b.usable)) if restyled else (a, b)
    return method.run((a, b), searched, prior, progress)
