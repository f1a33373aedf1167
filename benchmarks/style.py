"""What restyling costs, and what it does to an image: python benchmarks/style.py [PART...]"""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np
from harness import DATA, SEAGLASS, median_seconds, print_table, run_process
from match_cases import real_pairs

import seaglass
from seaglass.core.progress import silent
from seaglass.jobs.stylize import stylize_pair
from seaglass.style.options import GENTLE, StyleOptions

WINDOW_PX, REACH_PX = 21, 3


def sample(name):
    """440 x 380 px at most, from the middle."""
    image = cv2.imread(str(DATA / "sonar" / "images" / name), cv2.IMREAD_GRAYSCALE)
    top, left = np.maximum(np.subtract(image.shape, (380, 440)), 0) // 2
    return np.ascontiguousarray(image[top : top + 380, left : left + 440])


def feature_shifts(original, restyled):
    """How far each of the 200 strongest corners has moved: the peak of a local correlation."""
    original, restyled = (cv2.GaussianBlur(np.float32(x), (0, 0), 1) for x in (original, restyled))
    half, margin = WINDOW_PX // 2, WINDOW_PX // 2 + REACH_PX
    corners = cv2.goodFeaturesToTrack(original[margin:-margin, margin:-margin], 200, 0.01, 8)

    def shift(x, y):
        patch = original[y - half : y + half + 1, x - half : x + half + 1]
        around = restyled[y - margin : y + margin + 1, x - margin : x + margin + 1]
        unmoved = np.float32([[1, 0, REACH_PX], [0, 1, REACH_PX]])
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6
        _, moved = cv2.findTransformECC(
            patch, around, unmoved, cv2.MOTION_TRANSLATION, stop, None, 1
        )
        return np.hypot(*(moved[:, 2] - REACH_PX))

    return np.array([shift(*xy) for xy in corners.reshape(-1, 2).astype(int) + margin])


def quality():
    """Glass, on both images of every real pair."""
    rows = []
    for strength in StyleOptions.strength, GENTLE:
        scores, shifts = [], []
        for _, a, b, _ in real_pairs():
            results = stylize_pair(a, b, "glass", StyleOptions(strength), silent)
            shifts.extend(
                np.concatenate([*map(feature_shifts, (a, b), (x.image for x in results))])
            )
            scores.append(results[0].winner)
        removed, psnr = [x.loss_removed for x in scores], [x.quality.psnr_db for x in scores]
        rows.append(
            [
                strength,
                f"{min(removed):.0%} to {max(removed):.0%}",
                f"{min(psnr):.1f} to {max(psnr):.1f}",
                f"{np.median(shifts):.2f}",
                f"{max(shifts):.2f}",
                f"{sum(shift > 0.5 for shift in shifts)} of {len(shifts):,}",
            ]
        )
    header = ["Strength", "Style loss removed", "PSNR (dB)", "Median shift (px)", "Largest"]
    print_table([*header, "Over 0.5 px"], rows)


def speed():
    image = sample("ydy_16.jpg")
    [seconds] = median_seconds(lambda: seaglass.stylize(image), repeats=1)
    rows = [["440 x 380, in Python", f"{seconds:.1f}", ""]]
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.png"), Path(folder, "out.png")
        for copies in 1, 4:
            cv2.imwrite(str(source), np.tile(image, (copies, 1)))
            seconds, memory = run_process(SEAGLASS, "stylize", source, "-o", output, "--overwrite")
            rows.append([f"440 x {380 * copies:,}, command", f"{seconds:.1f}", f"{memory:.0f}"])
    print_table(["Image", "Seconds", "Peak memory (MB)"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    for name in parser.parse_args().parts:
        parts[name]()
