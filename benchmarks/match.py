"""Accuracy and refusals of the matching methods: python benchmarks/match.py [PART...]"""

import argparse
from collections import Counter, defaultdict

import match_cases as cases
import numpy as np
from harness import print_table

import seaglass
from seaglass.jobs.evaluate_match import score_pair
from seaglass.matching.pose import Prior, fit_affine, through, transform, turn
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


def ties(_):
    """How much of the error lies in the real ties: each is predicted from the others."""
    misses = defaultdict(list)
    for _, a, b, known in cases.real_pairs():
        found, in_a, in_b = seaglass.match(a, b), known[:, :2], known[:, 2:]
        residual = in_b - found.a_to_b(in_a)
        misses["dense"] += list(residual)
        misses["dense, half a pixel added to the ties"] += list(
            in_b + 0.5 - found.a_to_b(in_a + 0.5)
        )
        for tie, others in enumerate(~np.eye(len(known), dtype=bool)):
            shift = np.median(residual[others], axis=0)
            misses["dense, shifted onto the other ties"].append(residual[tie] - shift)
            weights = others.astype(float)
            for _ in range(5):
                apart = in_b - transform(fit_affine(in_a, in_b, weights, found.affine), in_a)
                weights = others / (1 + (apart**2).sum(axis=1) / 16)
            misses["affine map through the other ties"].append(apart[tie])
    rows = [
        [name, f"{np.mean(np.hypot(*np.transpose(miss)) <= 5):.1%}", np.median(miss, 0).round(1)]
        for name, miss in misses.items()
    ]
    print_table(["Prediction", "Ties within 5 px", "Median residual"], rows)


def warps(rng):
    usual, wide = cases.known_warps(rng), cases.known_warps(rng, 0.5, 2, stretch=1.3)
    print_scores("Known warps", {"scale 0.7 to 1.4": scored(usual), "scale 0.5 to 2": scored(wide)})


def simulated(rng):
    groups = defaultdict(list)
    for score in scored(cases.simulated_pairs(rng)):
        groups[score.name].append(score)
    print_scores("Simulated passes", groups)


def wrecks(rng):
    """`--near` is off by 20 px each way. The error is taken within 12 m of the wreck's middle."""
    errors, false = defaultdict(list), Counter()
    for pair, other in cases.lone_wrecks(rng):
        in_a, in_b = pair.ties(8)
        close = np.hypot(*pair.a.to_map(in_a).T) < 12
        rough = through(turn(180), in_a[close].mean(axis=0), in_b[close].mean(axis=0) + 20)
        for name, prior in ("--turn", Prior(rough)), ("--turn --near", Prior(rough, 50)):
            if found := seaglass.match(pair.a.image, pair.b.image, prior=prior):
                errors[name].append(np.median(np.hypot(*(found.a_to_b(in_a) - in_b)[close].T)))
            false[name] += seaglass.match(pair.a.image, other.b.image, prior=prior).found
        false["same side"] += seaglass.match(pair.a.image, other.a.image, prior=Prior()).found
    rows = [
        [name, len(errors[name]), np.sort(errors[name]).round(1), false[name]] for name in false
    ]
    print_table(["12 lone wrecks", "Matched", "Errors, px", "Matched to another"], rows)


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
    parts = {
        part.__name__: part for part in (real, ties, warps, simulated, wrecks, unrelated, alike)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for name in args.parts:
        parts[name](np.random.default_rng(args.seed))
