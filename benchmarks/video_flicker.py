"""Flicker and cuts, in levels of 255, on real frames held still under sensor noise."""

import sys
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
from harness import DATA, print_table
from video_clips import DEEP_SEA, REEF, write_clip

import seaglass

SIZE = (640, 360)
SCENES = {
    "reef": REEF,
    "deep sea": DEEP_SEA,
    "wide reef": DATA / "photos" / "camera" / "reef_6mp.jpg",
}
_NOISE = np.random.default_rng(0).standard_normal((SIZE[1] + 200, SIZE[0], 3), np.float32) * 3


def still(path):
    with av.open(path) as source:
        rgb = next(source.decode(video=0)).to_ndarray(format="rgb24")
    return cv2.resize(rgb, SIZE, interpolation=cv2.INTER_AREA)


def filmed(scene, count, passing=False):
    """With `passing`, a white disc of 1% of the picture crosses its upper part in 2 s."""
    for index in range(count):
        frame = cv2.add(scene, _NOISE[index * 37 % 200 :][: SIZE[1]], dtype=cv2.CV_8U)
        if passing:
            cv2.circle(frame, (11 * (index - 18), 70), 27, (255, 255, 255), -1)
        yield frame


def flicker(frames):
    means = [cv2.mean(frame[130:])[:3] for frame in frames]
    return f"{np.abs(np.diff(means, axis=0)).max():.2f}"


def through_files(frames, options):
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "a.mp4"), Path(folder, "b.mp4")
        stored = (
            av.VideoFrame.from_ndarray(rgb).reformat(format="yuv420p", dst_colorspace="ITU709")
            for rgb in frames
        )
        write_clip(source, stored, *SIZE, preset="ultrafast", crf="0")
        seaglass.enhance_video(source, target, options)
        with av.open(target) as result:
            for frame in result.decode(video=0):
                yield 255 * frame.to_ndarray(format="gbrpf32le", channel_last=True)


def after_cut(before, scene, options):
    """How far the first frame after a cut is from where a video of that scene alone settles."""
    cut, alone = seaglass.VideoEnhancer(options), seaglass.VideoEnhancer(options)
    for old, new in zip(filmed(before, 60), filmed(scene, 60), strict=True):
        cut(old), alone(new)
    return f"{cv2.absdiff(cut(new), alone(new)).mean():.2f}"


def main(method="fast"):
    options, rows = seaglass.EnhanceOptions(method), []
    scenes = [still(path) for path in SCENES.values()]
    for index, (name, scene) in enumerate(zip(SCENES, scenes, strict=True)):
        passing = list(filmed(scene, 100, passing=True))
        rows.append(
            [
                name,
                flicker(seaglass.enhance(frame, method) for frame in passing[10:30]),
                flicker(map(seaglass.VideoEnhancer(options), filmed(scene, 60))),
                flicker(map(seaglass.VideoEnhancer(options), passing)),
                flicker(through_files(passing, options)),
                after_cut(scenes[index - 1], scene, options),
            ]
        )
    header = ["Scene", "Object, frames as photos", "Noise", "Object", "Object, encoded"]
    print_table([*header, "First frame after a cut"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
