"""Video speed, compression and memory. Name some of PARTS to run only those."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np
from harness import SEAGLASS, median_seconds, print_table, run_process
from video_clips import DEEP_SEA, REEF, reef_frames, transcode, veryfast, write_clip

import seaglass
from seaglass.enhancement.methods import METHODS
from seaglass.enhancement.yuv import YuvFormat
from seaglass.media.video.frames import planes_of

REEF_FRAMES = 273
SIZES = {"720p": (REEF_FRAMES, 1280, 720), "1080p": (120, 1920, 1080), "4k": (48, 3840, 2160)}


def end_to_end(name, folder):
    count, *size = SIZES[name]
    source = REEF
    if name != "720p":
        source = write_clip(folder / "source.mp4", reef_frames(count, *size), *size)
    seconds = _, plain, ours = median_seconds(
        lambda: transcode(source, folder / "plain.mp4", veryfast()),
        lambda: transcode(source, folder / "plain.mp4"),
        lambda: seaglass.enhance_video(source, folder / "clear.mp4", overwrite=True),
        repeats=5 if name == "720p" else 3,
    )
    row = [name, *(f"{count / taken:.1f}" for taken in seconds), f"{plain / ours:.0%}"]
    print_table(["Frames/s", "Plain, veryfast", "Plain, same settings", "Seaglass", "Share"], [row])


def compression(folder):
    def measure(source, options):
        """(PSNR of luma, log of the bytes of the pictures)"""
        transcode(source, folder / "a.mp4", options)
        with av.open(source) as old, av.open(folder / "a.mp4") as new:
            pairs = zip(old.decode(video=0), new.decode(video=0), strict=True)
            scores = [cv2.PSNR(planes_of(a)[0], planes_of(b)[0]) for a, b in pairs]
            return np.mean(scores), np.log(new.streams.video[0].cctx.bit_rate)

    rows = []
    for source in (REEF, DEEP_SEA):
        score, size = measure(source, None)
        scores, sizes = zip(*(measure(source, veryfast(crf)) for crf in (20, 17)), strict=True)
        share = np.exp(size - np.interp(score, scores, sizes))
        rows.append([source.name, f"{scores[0]:.2f}", f"{score:.2f}", f"{share:.0%}"])
    print_table(["Clip", "veryfast CRF 20, dB", "Default, dB", "Bytes at equal dB"], rows)


def command(folder):
    rows = []
    for method in METHODS:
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
PARTS |= {"command": command, "compression": compression, "alone": alone, "memory": memory}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))
