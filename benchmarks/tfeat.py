"""TFeat's accuracy and speed: python benchmarks/tfeat.py [PART...]"""

import argparse
import statistics
import timeit
from functools import partial

import match_cases as cases
import numpy as np
from harness import DATA, median_seconds, print_table
from match import print_scores, scored
from match_speed import opencv_sift

import seaglass
from seaglass.matching.patches import cut_patches
from seaglass.matching.tfeat import load_descriptor
from seaglass.simulation.seabed import make_seabed
from seaglass.simulation.sidescan_pairs import simulate_pair
from seaglass.training.tfeat import HOLD_OUT_EVERY

LIBERTY = DATA / "weights" / "tfeat-liberty.safetensors"
TFEATS = "sift-tfeat", "brisk-tfeat"


def real(rng):
    print_scores("Real passes", {method: scored(cases.real_pairs(), method) for method in TFEATS})


def speed(rng):
    """Median over the real pairs, in memory."""
    times = []
    load_descriptor()
    for _, a, b, _ in cases.real_pairs():
        calls = {"OpenCV SIFT, cross-check, RANSAC": partial(opencv_sift, a, b)}
        calls |= {method: partial(seaglass.match, a, b, method) for method in TFEATS}
        times.append([timeit.timeit(call, number=1) for call in calls.values()])
    rows = [
        [name, f"{statistics.median(each):.2f} s", f"{max(each):.2f} s", sum(x < 0.5 for x in each)]
        for name, each in zip(calls, zip(*times, strict=True), strict=True)
    ]
    print_table(["Real pairs", "Median", "Slowest", "Under 0.5 s"], rows)


def wrecks(rng):
    """A wreck on faint seabed, seen from any two headings."""
    for _ in range(10):
        seed = int(rng.integers(2**30))
        seabed = make_seabed(160, 160, seed=seed, origin_m=(-80, -80), detail=0.2)
        seabed.add_wreck(0, 0, heading_deg=rng.uniform(0, 360))
        pair = simulate_pair(seed, turn_deg=rng.uniform(0, 360), seabed=seabed, size_m=(56, 56))
        yield "wreck", pair.a.image, pair.b.image, np.hstack(pair.ties())


def odd(rng):
    """Where TFeat might help dense. Of the single images, only those that training held out."""
    warps = list(cases.known_warps(rng, 0.6, 1.7, 1.2))[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY]
    for title, pairs in ("Known warps", warps), ("Simulated wrecks", list(wrecks(rng))):
        groups = {method: scored(pairs, method) for method in ("dense", "brisk-tfeat")}
        print_scores(title, groups)
        gained = [
            x.name for x, y in zip(*groups.values(), strict=True) if y.registered > x.registered
        ]
        print(f"Registered by brisk-tfeat and not by dense: {len(gained)} {gained}\n", flush=True)


def unrelated(rng):
    found = [seaglass.match(a, b, "brisk-tfeat").found for _, a, b in cases.unrelated_pairs(rng, 2)]
    print(f"brisk-tfeat matched {sum(found)} of {len(found)} unrelated pairs.\n")


def kornia(rng):
    """Our network against kornia's, with the published weights. Needs `pip install kornia`."""
    import torch
    from kornia.feature import TFeat
    from safetensors.torch import load_file

    theirs = TFeat(pretrained=False).eval().requires_grad_(False)
    theirs.load_state_dict(load_file(LIBERTY))
    image = simulate_pair().a.image
    centres = rng.uniform(0, 300, (2000, 2))
    patches = torch.from_numpy(cut_patches(image, centres, np.eye(2)))[:, None]
    ours = partial(load_descriptor(LIBERTY).describe, image, centres, np.eye(2))
    apart = np.abs(ours() - theirs(patches).numpy()).max()
    seconds = median_seconds(ours, lambda: theirs(patches), repeats=3)
    row = f"{apart:.1e}", *(f"{each * 1000:.0f} ms" for each in seconds)
    print_table(["Largest difference", "2,000 patches: ours, with cutting", "kornia's"], [row])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, speed, odd, unrelated, kornia)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    for name in parser.parse_args().parts:
        parts[name](np.random.default_rng(0))
