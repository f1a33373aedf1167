"""SCNet's four variants at one budget, what their features tell of the water, and 8-bit weights.

`python benchmarks/scnet.py FOLDER` trains into FOLDER whatever is not there yet.
"""

import logging
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from harness import DATA, median_seconds, print_table
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

import seaglass
from seaglass.media.pairs import bicubic, read_rgb8
from seaglass.models.runner import shipped_path
from seaglass.networks.scnet import VARIANTS, SCNet
from seaglass.simulation.water import Water, submerge
from seaglass.training.export import load_weights
from seaglass.training.loop import Session
from seaglass.training.scnet import PRESETS

PHOTOS = DATA / "photos"
STEPS = 1200


def small_photos(paths):
    return [bicubic(read_rgb8(path), 128, 128) for path in sorted(paths)]


def as_batch(rgb):
    return rgb.transpose(2, 0, 1)[None] / np.float32(255)


def trained(folder):
    models = {variant: folder / f"{variant}.onnx" for variant in reversed(VARIANTS)}
    for variant, path in models.items():
        if not path.exists():
            seaglass.train_scnet(
                PHOTOS / "uieb-train",
                path,
                variant=variant,
                distil=[PHOTOS / "lsui-train" / "raw"],
                schedule=replace(PRESETS["cpu"], steps=STEPS),
                validation_share=0.1,
                session=Session(resume=True, checkpoint_steps=600),
            )
    return models


def ablation(models):
    options = [seaglass.EnhanceOptions("scnet", model=path) for path in models.values()]
    run = seaglass.evaluate_enhance(PHOTOS / "uieb-test", options, lpips="--lpips" in sys.argv)
    rows = []
    for variant, chosen in zip(models, options, strict=True):
        behind = [
            photo[chosen.label]["psnr_db"] - photo[options[-1].label]["psnr_db"]
            for photo in run.photos.values()
        ]
        error = f"{np.mean(behind):+.2f} +- {np.std(behind) / len(behind) ** 0.5:.2f}"
        rows.append([variant, *(f"{v:.4f}" for v in run.overall[chosen.label].values()), error])
    print_table([f"{STEPS} steps", *run.overall["raw"], "dB from full"], rows)


def waters():
    """By source: blue photos, and as many green. Modelled ones show the same scenes."""
    rng = np.random.default_rng(0)
    scenes = small_photos((PHOTOS / "uieb-test" / "reference").iterdir())

    def under(kinds):
        return [
            submerge(s, rng.uniform(1, 4, (2, 2)), Water(rng.choice(kinds), rng.uniform(2, 6)))
            for s in scenes
        ]

    real = [small_photos((PHOTOS / "ruie").glob(f"{name}_*")) for name in ("blue", "green")]
    return {"modelled": [under(["I", "IB", "II"]), under(["3C", "5C", "7C"])], "RUIE": real}


def probe_accuracy(features):
    """Ridge regression on 2 x N x C, with one blue and one green photo left out in turn."""
    right = []
    for held in range(features.shape[1]):
        known = np.delete(features, held, 1).reshape(-1, features.shape[2])
        mean, spread = known.mean(0), known.std(0) + 1e-3
        design, labels = (known - mean) / spread, np.repeat([-1, 1], len(known) // 2)
        weights = np.linalg.solve(design.T @ design + 10 * np.eye(len(mean)), design.T @ labels)
        right += list(np.sign((features[:, held] - mean) / spread @ weights) == [-1, 1])
    return fmean(right)


@torch.no_grad()
def probe(models):
    rows, sets = [], waters()
    for name, path in [*models.items(), ("shipped", shipped_path("scnet"))]:
        network = SCNet(*VARIANTS.get(name, VARIANTS["full"]))
        load_weights(network, path)

        def summary(rgb, network=network):
            skips = [skip[0].flatten(1) for skip, _ in network.encode(torch.tensor(as_batch(rgb)))]
            return [torch.cat([f(skip, 1) for skip in skips]) for f in (torch.mean, torch.std)]

        rows.append([name])
        for photos in sets.values():
            found = np.array([[np.stack(summary(rgb)) for rgb in kind] for kind in photos])
            rows[-1] += [f"{probe_accuracy(found[:, :, moment]):.0%}" for moment in (0, 1)]
    print_table(["Probe", *(f"{s}, {m}" for s in sets for m in ("means", "deviations"))], rows)


def eight_bits(folder):
    class Photos(CalibrationDataReader):
        batches = map(as_batch, small_photos((PHOTOS / "uieb-train" / "raw").iterdir())[::8])

        def get_next(self):
            return None if (batch := next(self.batches, None)) is None else {"rgb": batch}

    logging.disable(logging.WARNING)
    quantised, unsigned = folder / "int8.onnx", QuantType.QUInt8
    quantize_static(
        shipped_path("scnet"),
        quantised,
        Photos(),
        op_types_to_quantize=["Conv"],
        per_channel=True,
        activation_type=unsigned,
    )
    rgb = read_rgb8(next((PHOTOS / "ruie").iterdir()))
    models = {"float32": None, "int8": quantised}
    times = median_seconds(
        *(partial(seaglass.enhance, rgb, "scnet", 1, m) for m in models.values())
    )
    rows = []
    for (name, model), seconds in zip(models.items(), times, strict=True):
        options = seaglass.EnhanceOptions("scnet", model=model)
        scores = seaglass.evaluate_enhance(PHOTOS / "uieb-test", [options]).overall[options.label]
        rows.append([name, f"{scores['psnr_db']:.2f}", f"{1000 * seconds:.0f}"])
    print_table(["Shipped model", "PSNR", "ms"], rows)


if __name__ == "__main__":
    variants = trained(Path(sys.argv[1]))
    ablation(variants)
    probe(variants)
    eight_bits(Path(sys.argv[1]))
