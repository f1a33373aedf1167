"""Accuracy and refusals of the matching methods: python benchmarks/match.py [PART...]"""

import argparse
from collections import defaultdict

import match_cases as cases
import numpy as np
from harness import print_table

import seaglass
from seaglass.jobs.evaluate_match import score_pair
from seaglass.metrics.registration import summarise


def scored(pairs, method="dense"):
    return [score_pair(*pair, method) for pair in pairs]


def print_scores(title, groups):
    header = [title, "Registered", "Within 3 px", "Wrong", "Ties within 5 px", "Inliers", "POCM"]
    rows = []
    for name, scores in groups.items():
        total = summarise(scores)
        rows.append(
            [
                name,
                f"{total['registered']} of {total['pairs']}",
                sum(np.median(score.errors_px) <= 3 for score in scores),
                total["wrong"],
                f"{total['within_5_px']:.1%}",
                f"{total['mean_inliers']:.0f}",
                f"{total['mean_pocm']:.2f}",
            ]
        )
    print_table(header, rows)


def real(rng):
    groups = {method: scored(cases.real_pairs(), method) for method in ("dense", "sift", "brisk")}
    groups["dense, B turned and scaled"] = scored(cases.turned_pairs(rng))
    print_scores("Real passes", groups)

    # How much of the error lies in the ties: shift each warp by its own ties' median residual.
    residuals = [
        ties[:, 2:] - seaglass.match(a, b).a_to_b(ties[:, :2])
        for _, a, b, ties in cases.real_pairs()
    ]
    x, y = np.median(np.vstack(residuals), axis=0)
    centred = np.vstack([each - np.median(each, axis=0) for each in residuals])
    print(f"Median residual of the ties: ({x:.1f}, {y:.1f}) px.")
    print(f"With each pair's taken out: {np.mean(np.hypot(*centred.T) <= 5):.1%} within 5 px.\n")


def warps(rng):
    usual, wide = cases.known_warps(rng), cases.known_warps(rng, 0.5, 2, stretch=1.3)
    print_scores("Known warps", {"scale 0.7 to 1.4": scored(usual), "scale 0.5 to 2": scored(wide)})


def simulated(rng):
    groups = defaultdict(list)
    for score in scored(cases.simulated_pairs(rng)):
        groups[score.name].append(score)
    print_scores("Simulated passes", groups)


def print_refusals(title, pairs):
    kinds = defaultdict(list)
    for kind, a, b in pairs:
        kinds[kind].append(seaglass.match(a, b).found)
    rows = [[kind, len(found), sum(found)] for kind, found in kinds.items()]
    print_table([title, "Pairs", "Matched"], rows)


def unrelated(rng):
    print_refusals("Unrelated", cases.unrelated_pairs(rng))


def alike(rng):
    print_refusals("Unrelated, with a shared pattern", cases.look_alike_pairs(rng))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (real, warps, simulated, unrelated, alike)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for name in args.parts:
        parts[name](np.random.default_rng(args.seed))
