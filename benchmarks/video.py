"""Video speed and memory. Name parts to run only those: 720p 1080p 4k command alone memory."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import SEAGLASS, median_seconds, print_table, run_process
from video_clips import REEF, reef_frames, transcode, write_clip

import seaglass
from seaglass.enhancement.yuv import YuvFormat
from seaglass.media.video.frames import planes_of

REEF_FRAMES = 273
SIZES = {"720p": (REEF_FRAMES, 1280, 720), "1080p": (120, 1920, 1080), "4k": (48, 3840, 2160)}


def end_to_end(name, folder):
    count, *size = SIZES[name]
    source = REEF
    if name != "720p":
        source = write_clip(folder / "source.mp4", reef_frames(count, *size), *size)
    plain, ours = median_seconds(
        lambda: transcode(source, folder / "plain.mp4"),
        lambda: seaglass.enhance_video(source, folder / "clear.mp4", overwrite=True),
        repeats=3,
    )
    row = [name, f"{count / plain:.1f}", f"{count / ours:.1f}", f"{plain / ours:.0%}"]
    print_table(["Clip", "Plain transcode, frames/s", "Seaglass, frames/s", "Share"], [row])


def command(folder):
    rows = []
    for method in ("fast", "fusion"):
        target = folder / f"{method}.mp4"
        seconds, peak = run_process(SEAGLASS, "enhance", REEF, "-o", target, "--method", method)
        rows.append([method, f"{REEF_FRAMES / seconds:.1f}", f"{peak:.0f}"])
    print_table(["Reef clip, whole command", "Frames/s", "Peak MB"], rows)


def alone(folder):
    frames = list(reef_frames(60, 1920, 1080))
    pictures = [frame.to_ndarray(format="rgb24") for frame in frames]
    yuv = YuvFormat()

    def on_planes():
        steady = seaglass.VideoEnhancer(fps=60)
        for frame in frames:
            steady.correct(tuple(plane.copy() for plane in planes_of(frame)), yuv)

    def on_rgb():
        steady = seaglass.VideoEnhancer(fps=60)
        for picture in pictures:
            steady(picture)

    seconds = median_seconds(on_planes, on_rgb, repeats=3)
    rows = [[kind, f"{60 / s:.0f}"] for kind, s in zip(["4:2:0", "RGB"], seconds, strict=True)]
    print_table(["1080p, enhancement alone", "Frames/s"], rows)


def memory(folder):
    rows = []
    for count in (200, 2000):
        frames = reef_frames(count, 640, 360)
        source = write_clip(folder / f"{count}.mp4", frames, 640, 360, preset="ultrafast")
        _, peak = run_process(SEAGLASS, "enhance", source, "-o", folder / f"{count}-clear.mp4")
        rows.append([count, f"{peak:.0f}"])
    print_table(["Frames of 360p", "Peak MB"], rows)


PARTS = {name: partial(end_to_end, name) for name in SIZES}
PARTS |= {"command": command, "alone": alone, "memory": memory}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
