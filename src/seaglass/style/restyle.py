"""Tries every style on some images, and keeps the one that wins the vote."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.progress import Progress
from seaglass.metrics.style_quality import mean_quality, vote
from seaglass.style.canvas import Area, Canvas
from seaglass.style.options import StyleOptions
from seaglass.style.result import Restyled, StyleScore
from seaglass.style.transfer import Stylist


def restyle(
    canvases: Sequence[Canvas],
    styles: Mapping[str, Array],
    areas: Sequence[Area],
    fine: Array | None,
    options: StyleOptions,
    progress: Progress,
) -> list[Restyled]:
    """All images get the same style, so it is their mean scores that vote."""

    def report(earlier: int, share: float) -> None:
        progress("restyling", int(100 * (earlier + share) / (len(styles) * len(canvases))), 100)

    stylist = Stylist(options)
    images, qualities, losses = [], [], []
    for order, style in enumerate(styles.values()):
        style = style if fine is None else stylist.mixed(style, fine)
        done = {
            canvas: stylist.transfer(
                canvas.unit, canvas.regions(areas, style), partial(report, job)
            )
            for job, canvas in enumerate(canvases, order * len(canvases))
        }
        images.append([canvas.changed(each.change) for canvas, each in done.items()])
        qualities.append(mean_quality([canvas.quality(x.change) for canvas, x in done.items()]))
        losses.append(np.mean([(x.loss_before, x.loss_after) for x in done.values()], 0).tolist())
    points, winner = vote(qualities)
    scores = [
        StyleScore(name, quality, before, after, earned)
        for name, quality, (before, after), earned in zip(
            styles, qualities, losses, points, strict=True
        )
    ]
    return [Restyled(image, scores[winner], scores) for image in images[winner]]
