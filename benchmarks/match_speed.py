"""Time and memory of matching: python benchmarks/match_speed.py [PART...]"""

import argparse
import statistics
import tempfile
from functools import partial
from pathlib import Path

import cv2
import match_cases as cases
import numpy as np
from harness import SEAGLASS, median_seconds, print_table, run_process

import seaglass
from seaglass.matching.pose import Prior
from seaglass.media.photo import write_picture
from seaglass.simulation.seabed import make_seabed
from seaglass.simulation.sidescan_pairs import simulate_pair


def opencv_sift(a, b):
    sift = cv2.SIFT.create()
    (keys_a, rows_a), (keys_b, rows_b) = (sift.detectAndCompute(image, None) for image in (a, b))
    mutual = cv2.BFMatcher(cv2.NORM_L2, crossCheck=True).match(rows_a, rows_b)
    points = np.float32([(keys_a[m.queryIdx].pt, keys_b[m.trainIdx].pt) for m in mutual])
    return cv2.estimateAffine2D(points[:, 0].copy(), points[:, 1].copy(), ransacReprojThreshold=5)


def pairs():
    """Median over the real pairs. The unrelated B is the mirror image of other ground."""
    real, times = list(cases.real_pairs()), []
    for index, (_, a, b, _) in enumerate(real):
        prior = Prior(seaglass.match(a, b).affine + np.array([0, 0, 15]), 40, 5)
        other = real[index - 2][2][::-1]
        calls = {
            "OpenCV SIFT, cross-check, RANSAC": partial(opencv_sift, a, b),
            "dense": partial(seaglass.match, a, b),
            "dense, with a prior": partial(seaglass.match, a, b, prior=prior),
            "dense, with a prior, no match": partial(seaglass.match, a, other, prior=prior),
            "sift": partial(seaglass.match, a, b, "sift"),
        }
        times.append(median_seconds(*calls.values(), repeats=1))
    medians = [f"{1000 * statistics.median(column):.0f} ms" for column in zip(*times, strict=True)]
    print_table(["Real pairs", "Median"], zip(calls, medians, strict=True))


def refusals():
    unrelated = cases.unrelated_pairs(np.random.default_rng(0), 1)
    times = [median_seconds(partial(seaglass.match, a, b), repeats=1)[0] for _, a, b in unrelated]
    row = len(times), f"{statistics.median(times):.2f} s", f"{max(times):.2f} s"
    print_table(["Failed searches", "Median", "Slowest"], [row])


def write_strips(folder, length):
    """Two simulated passes of 2,000 x `length` px on opposite headings. Returns their ties."""
    size_m = 400, length * 0.2
    origin_m = -230, -size_m[1] / 2 - 20
    seabed = make_seabed(460, size_m[1] + 40, origin_m=origin_m, cell_m=0.3, hills_m=0.02)
    pair = simulate_pair(size_m=size_m, seabed=seabed, altitude_m=60, wander=0.3)
    for name, simulated in ("a", pair.a), ("b", pair.b):
        grey = np.clip(simulated.image * 120, 1, 255).astype(np.uint8)
        write_picture(folder / f"{name}.png", grey, overwrite=True)
    return pair.ties(100)


def strips():
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        a, b, result = (Path(scratch) / name for name in ("a.png", "b.png", "result.json"))
        for length in 5_000, 20_000:
            in_a, in_b = write_strips(Path(scratch), length)
            seconds, megabytes = run_process(SEAGLASS, "match", a, b, "-o", result, "--overwrite")
            errors = np.linalg.norm(seaglass.Match.load(result).a_to_b(in_a) - in_b, axis=1)
            close = f"{np.mean(errors <= 5):.1%}"
            rows.append([f"2,000 x {length:,}", f"{seconds:.1f} s", f"{megabytes:.0f} MB", close])
    print_table(["Two strips, by command", "Time", "Memory", "Ties within 5 px"], rows)


def command():
    pair = [cases.SONAR / "pairs" / f"172_171_p1_{name}.png" for name in "ab"]
    seconds, megabytes = min(run_process(SEAGLASS, "match", *pair) for _ in range(3))
    print_table(
        ["One real pair, by command", "Memory"], [[f"{seconds:.2f} s", f"{megabytes:.0f} MB"]]
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pairs, refusals, command, strips)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    for name in parser.parse_args().parts:
        parts[name]()
