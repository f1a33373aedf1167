"""Speed and memory of restoring photos, beside decoding them and a plain OpenCV read and write."""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import cv2
from harness import DATA, SEAGLASS, median_seconds, print_table, run_process

import seaglass
from seaglass.enhancement.methods import METHODS

PHOTO = DATA / "photos" / "camera" / "reef_6mp.jpg"
PLAIN_COPY = """
import os, sys, cv2
from concurrent.futures import ThreadPoolExecutor
source, target = sys.argv[1:]
def copy(a, b): cv2.imwrite(b, cv2.imread(a))
if os.path.isfile(source):
    copy(source, target)
else:
    os.makedirs(target, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda n: copy(f"{source}/{n}", f"{target}/{n}"), os.listdir(source)))
"""


def in_memory(bgr):
    rows = []
    for size in [(640, 480), (1920, 1080), (6000, 4000)]:
        frame = cv2.resize(bgr, size, interpolation=cv2.INTER_AREA)
        jpeg = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 90])[1]
        rgb = frame[..., ::-1].copy()
        decode = partial(cv2.imdecode, jpeg, cv2.IMREAD_COLOR)
        calls = [partial(seaglass.enhance, rgb, method) for method in METHODS]
        times = median_seconds(decode, calls[0], repeats=15) + median_seconds(*calls[1:], repeats=3)
        rows.append(["{} x {}".format(*size), *(f"{1000 * seconds:.1f}" for seconds in times)])
    print_table(["ms, in memory", "One JPEG decode", *METHODS], rows)


def whole_command(bgr, folder):
    (folder / "50").mkdir()
    for index in range(50):
        shutil.copy(PHOTO, folder / "50" / f"{index}.jpg")
    for name, size in [("2", (1920, 1080)), ("24", (6000, 4000)), ("100", (12250, 8166))]:
        cv2.imwrite(str(folder / f"{name}.jpg"), cv2.resize(bgr, size))
    cases = [
        ("6 MP", PHOTO, "fast", 7),
        ("50 of 6 MP", folder / "50", "fast", 3),
        ("24 MP", folder / "24.jpg", "fast", 3),
        ("100 MP", folder / "100.jpg", "fast", 1),
        *(("1080p", folder / "2.jpg", method, 3) for method in list(METHODS)[1:]),
        *(("24 MP", folder / "24.jpg", method, 1) for method in list(METHODS)[1:]),
    ]
    rows = []
    for name, source, method, repeats in cases:
        target = folder / f"out{source.suffix}"
        # The plain copy comes first and replaces our output, so no run finds its work done.
        ours = [SEAGLASS, "enhance", source, "-o", target, "--method", method, "--overwrite"]
        plain = [sys.executable, "-c", PLAIN_COPY, source, target]
        runs = [(*run_process(*plain), *run_process(*ours)) for _ in range(repeats)]
        floor, _, seconds, megabytes = map(median, zip(*runs, strict=True))
        figures = f"{floor:.2f}", f"{seconds:.2f}", f"{seconds / floor:.2f}", f"{megabytes:.0f}"
        rows.append([f"{name}, {method}", *figures])
    print_table(["Whole command", "Plain copy, s", "Seaglass, s", "Ratio", "Peak MB"], rows)
    print(f"--help: {median(run_process(SEAGLASS, '--help')[0] for _ in range(7)):.3f} s")


if __name__ == "__main__":
    photo = cv2.imread(str(PHOTO))
    in_memory(photo)
    with tempfile.TemporaryDirectory() as scratch:
        whole_command(photo, Path(scratch))
