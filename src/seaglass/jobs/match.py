"""Match two side-scan images, given as arrays, pictures or logs."""

import os
from collections.abc import Callable
from pathlib import Path

from seaglass.core.errors import UsageError
from seaglass.core.files import StrPath, check_output
from seaglass.core.progress import Progress, silent
from seaglass.jobs.match_pictures import draw_matches, write_warped
from seaglass.jobs.sonar_inputs import Image, load_mask, load_strength, paths_among, read_sonar
from seaglass.jobs.stylize import Styles, listed, stylize_pair
from seaglass.matching.methods import SMALLEST_PX, method_named, register
from seaglass.matching.pose import Prior
from seaglass.matching.result import Match
from seaglass.media.photo import writable_format, write_picture
from seaglass.media.sonar_image import photo_strength
from seaglass.style.options import StyleOptions
from seaglass.style.result import Restyled


def match(
    a: Image,
    b: Image,
    method: str = "dense",
    *,
    mask_a: Image | None = None,
    mask_b: Image | None = None,
    prior: Prior | None = None,
    model: StrPath | None = None,
    style: Styles | None = None,
    style_options: StyleOptions | None = None,
    on_vote: Callable[[Restyled], None] = lambda restyled: None,
    progress: Progress = silent,
) -> Match:
    """Find how B lies on A. Images that do not overlap give a result with a reason, not an error.

    An array is H x W, or H x W x 1 to 4 (grey or RGB, then alpha), of any number type, with NaN
    as missing. Only the pixels where a mask is true, or bright, are used.

    `model` replaces the shipped TFeat. With a `style`, both images are restyled before the search;
    `on_vote` hears which of several styles won.
    """
    method_named(method, model)
    strength_a, strength_b = load_strength(a), load_strength(b)
    mask_a, mask_b = load_mask(mask_a, strength_a), load_mask(mask_b, strength_b)
    restyled = None
    if style is not None and min(*strength_a.shape, *strength_b.shape) >= SMALLEST_PX:
        styled_a, styled_b = stylize_pair(strength_a, strength_b, style, style_options, progress)
        on_vote(styled_a)
        restyled = styled_a.image, styled_b.image
    return register(
        strength_a,
        strength_b,
        method,
        mask_a=mask_a,
        mask_b=mask_b,
        prior=prior,
        model=model,
        restyled=restyled,
        progress=progress,
    )


def match_files(
    a: StrPath,
    b: StrPath,
    output: StrPath | None = None,
    *,
    method: str = "dense",
    mask_a: Image | None = None,
    mask_b: Image | None = None,
    prior: Prior | None = None,
    model: StrPath | None = None,
    style: Styles | None = None,
    style_options: StyleOptions | None = None,
    on_vote: Callable[[Restyled], None] = lambda restyled: None,
    plot: StrPath | None = None,
    warp: StrPath | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Match:
    """Match, then write the result as JSON, a `plot` of it and, if found, B on A's grid."""
    method_named(method, model)
    inputs = paths_among([a, b, mask_a, mask_b, model, *listed(style)])
    _check_outputs(output, [path for path in (plot, warp) if path is not None], inputs, overwrite)
    photo_a, photo_b = read_sonar(a), read_sonar(b)
    strengths = photo_strength(photo_a), photo_strength(photo_b)
    found = match(
        *strengths,
        method,
        mask_a=mask_a,
        mask_b=mask_b,
        prior=prior,
        model=model,
        style=style,
        style_options=style_options,
        on_vote=on_vote,
        progress=progress,
    )
    if output is not None:
        found.save(output, overwrite=overwrite)
    if plot is not None:
        write_picture(plot, draw_matches(*strengths, found), overwrite=overwrite)
    if warp is not None and found:
        write_warped(Path(warp), photo_a, photo_b, found, overwrite=overwrite)
    return found


def _check_outputs(
    output: StrPath | None, pictures: list[StrPath], inputs: list[Path], overwrite: bool
) -> None:
    for picture in pictures:
        writable_format(Path(picture))
    targets = [Path(path) for path in (output, *pictures) if path is not None]
    if len({os.path.realpath(target) for target in targets}) < len(targets):
        raise UsageError("the result, the plot and the warped image need different names.")
    for target in targets:
        check_output(target, overwrite=overwrite, inputs=inputs)
