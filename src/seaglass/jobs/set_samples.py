"""Small sRGB copies of an even sample of a set's photos and frames."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.core.pixels import convert_depth
from seaglass.core.progress import Progress
from seaglass.enhancement.shared_fit import SAMPLE_PX
from seaglass.enhancement.thumbnail import fill_hidden, shrink
from seaglass.jobs.enhance_photo import space_of
from seaglass.jobs.enhance_plan import Plan
from seaglass.jobs.workers import local_workers
from seaglass.media.photo import read_photo
from seaglass.media.stills.model import as_rgb
from seaglass.media.video.formats import is_video

SAMPLES = 96


@dataclass(frozen=True)
class Sample:
    rgb: Array  # 256 x 256 x 3 uint8
    width: int  # of the original
    height: int


def sample_set(plan: Plan, jobs: int | None, progress: Progress) -> list[Sample]:
    """Spread over the files in name order. In a small set, a video gives several frames."""
    total = sum(len(folder.names) for folder in plan.folders)
    shares = Counter((2 * index + 1) * total // (2 * SAMPLES) for index in range(SAMPLES))
    chosen = [(task.source, shares[i]) for i, task in enumerate(plan.tasks()) if i in shares]
    samples = []
    with local_workers(jobs, len(chosen)) as workers:
        for done, found in enumerate(workers.map(lambda job: _samples(*job), chosen), 1):
            samples += found
            progress("sampling", done, len(chosen))
    return samples


def _samples(path: Path, most: int) -> list[Sample]:
    try:
        return _frames(path, most) if is_video(path) else [_photo(path)]
    except FileError:
        return []  # it is reported when its turn comes


def _photo(path: Path) -> Sample:
    photo = read_photo(path, raw_alike=True)
    small = as_rgb(np.atleast_3d(shrink(photo.pixels, SAMPLE_PX, SAMPLE_PX)))
    if photo.alpha is not None:
        small = fill_hidden(small, photo.alpha)
    small = convert_depth(small, np.uint8)
    space = space_of(photo)
    height, width = photo.pixels.shape[:2]
    return Sample(space.to_srgb(small) if space else small, width, height)


def _frames(path: Path, most: int) -> list[Sample]:
    from seaglass.enhancement.video_hdr import VideoSpace, is_like_srgb
    from seaglass.jobs.enhance_video import yuv_format  # PyAV is slow to load
    from seaglass.media.video.frames import Layout, planes_of
    from seaglass.media.video.reader import VideoReader

    samples = []
    with VideoReader(path) as reader:
        stride = max(1, (reader.expected_frames or 30 * most) // most)
        for frame in islice(reader.frames(), stride // 2, most * stride, stride):
            layout = Layout(frame)
            yuv, planes = yuv_format(layout), planes_of(layout.conform(frame))
            small = yuv.rgb([shrink(plane, SAMPLE_PX, SAMPLE_PX) for plane in planes])
            rgb = convert_depth(small, np.uint8)
            rgb = rgb if is_like_srgb(yuv) else VideoSpace(yuv, small).to_srgb(rgb)
            samples.append(Sample(rgb, frame.width, frame.height))
    return samples
