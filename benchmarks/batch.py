"""Large jobs: cores, Dask, the coordinator's memory, resuming, and one look across crops.

Name parts to run only those: `python benchmarks/batch.py cores memory look`.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import fmean, median

import cv2
import numpy as np
from harness import DATA, SEAGLASS, print_table, run_process

import seaglass
from seaglass.media.pairs import find_pairs, read_rgb8
from seaglass.media.photo import write_picture
from seaglass.metrics.fidelity import psnr

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.cluster import dask_cluster

PHOTO = DATA / "photos" / "camera" / "reef_6mp.jpg"


def copies(photo, folder, count):
    for index in range(count):
        (place := folder / f"{index // 5000}").mkdir(parents=True, exist_ok=True)
        os.link(photo, place / f"{index}.jpg")
    return folder


def enhance(dive, *options, fresh=True):
    out = dive.with_name("out")
    if fresh:
        shutil.rmtree(out, ignore_errors=True)
    return run_process(SEAGLASS, "enhance", dive, "-o", out, *options)


def cores(folder, count=300):
    dive = copies(shutil.copy(PHOTO, folder), folder / "6mp", count)
    with dask_cluster(folder) as cluster:
        ways = {
            "--jobs 1": ["--jobs", 1],
            "--jobs 2": ["--jobs", 2],
            "Dask, two workers": ["--scheduler", cluster.address],
            "--jobs 2 --consistent": ["--jobs", 2, "--consistent"],
        }
        enhance(copies(folder / PHOTO.name, folder / "warm", 8), *ways["Dask, two workers"])
        runs = [[enhance(dive, *way)[0] for way in ways.values()] for _ in range(2)]
    times = dict(zip(ways, map(min, zip(*runs, strict=True)), strict=True))
    enhance(dive)
    times["Again, with all done"] = enhance(dive, fresh=False)[0]
    rows = [
        [name, f"{s:.1f}", f"{count / s:.1f}", f"{times['--jobs 1'] / s:.2f}"]
        for name, s in times.items()
    ]
    print_table([f"{count} photos of 6 MP", "s", "Photos/s", "Times one core"], rows)


def memory(folder):
    cv2.imwrite(str(small := folder / "small.jpg"), cv2.resize(cv2.imread(str(PHOTO)), (320, 240)))
    rows = []
    for count in (2000, 20_000):
        dive = copies(small, folder / f"{count}", count)
        seconds, megabytes = enhance(dive, "--report", folder / "report.csv")
        with dask_cluster(Path(tempfile.mkdtemp(dir=folder))) as cluster:
            remote = enhance(dive, "--scheduler", cluster.address)
        rows.append([f"{count:,}", *(f"{v:.0f}" for v in (seconds, megabytes, *remote))])
    print_table(["Photos of 320 x 240", "Local, s", "Peak MB", "Dask, s", "Coordinator's MB"], rows)


def look(folder):
    """Nine overlapping crops of each UIEB test photo, as a set."""
    raws, references = find_pairs(DATA / "photos" / "uieb-test")
    gaps, scores = {"Each crop alone": [], "--consistent": []}, []
    for name, path in raws.items():
        rgb, reference = read_rgb8(path), read_rgb8(references[name])
        down, across = rgb.shape[0] // 4, rgb.shape[1] // 4
        rgb, reference = (each[: 4 * down, : 4 * across] for each in (rgb, reference))
        crops = [
            np.s_[y * down : (y + 2) * down, x * across : (x + 2) * across]
            for y, x in np.ndindex(3, 3)
        ]
        for index, crop in enumerate(crops):
            write_picture(folder / "crops" / f"{index}.png", rgb[crop], overwrite=True)
        whole = seaglass.enhance(rgb)
        scores.append([fmean(psnr(whole[crop], reference[crop]) for crop in crops)])
        for kind, found in zip(gaps, (None, seaglass.fit_set(folder / "crops")), strict=True):
            layers = np.full((len(crops), *rgb.shape), np.nan, np.float32)
            for layer, crop in zip(layers, crops, strict=True):
                layer[crop] = seaglass.enhance(rgb[crop], correction=found)
            gaps[kind].append((np.nanmax(layers, 0) - np.nanmin(layers, 0)).max())
            scores[-1].append(
                fmean(
                    psnr(x[c].astype(np.uint8), reference[c])
                    for x, c in zip(layers, crops, strict=True)
                )
            )
    gaps = {"Cut from the restored whole": [0], **gaps}
    rows = [
        [kind, f"{median(own):.0f}", f"{max(own):.0f}", f"{score:.2f}"]
        for (kind, own), score in zip(gaps.items(), np.mean(scores, 0), strict=True)
    ]
    print_table(["Crops", "Largest gap in levels: median", "Worst", "PSNR to the reference"], rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["cores", "memory", "look"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"cores": cores, "memory": memory, "look": look}[part](Path(scratch))
