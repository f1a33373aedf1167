import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from support.backbones import write_backbone
from support.water import clear_reef, murky_reef, write_pairs

import seaglass
from seaglass.core.errors import FileError
from seaglass.enhancement.fast import network_inputs
from seaglass.media.photo import write_picture
from seaglass.metrics.fidelity import psnr
from seaglass.models.runner import SHIPPED, load_model, shipped_path
from seaglass.networks.backbones import load_backbone
from seaglass.networks.fast import FastNet
from seaglass.networks.scnet import SCNet
from seaglass.training import scnet
from seaglass.training.export import load_weights
from seaglass.training.fast_objective import FastObjective
from seaglass.training.loop import Schedule, Session, Step, fit
from seaglass.training.pairs import load_sets
from seaglass.training.scnet_objective import PaperObjective, paper_loss


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """References in a taste that the shipped models do not have."""

    def dim(seed):
        return (clear_reef(seed) * 0.6).astype(np.uint8)

    return write_pairs(tmp_path_factory.mktemp("pairs"), 4, dim)


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.onnx")), ids=lambda path: path.stem)
def test_each_shipped_model_is_small_and_matches_its_card(path):
    card = json.loads(path.with_suffix(".card.json").read_text())
    assert card["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    assert path.stat().st_size < 5e6
    assert card["training"]["terms"]
    assert card["training"]["command"].startswith(f"seaglass train {path.stem}")


@torch.no_grad()
def test_fast_runs_as_torch_does():
    network = FastNet().eval()
    load_weights(network, shipped_path("fast"))
    inputs = network_inputs(murky_reef())
    expected = network(**{name: torch.from_numpy(value) for name, value in inputs.items()})
    found = load_model("fast").run(**inputs)
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


@torch.no_grad()
@pytest.mark.parametrize("size", [(16, 16), (64, 104)])
def test_scnet_runs_as_torch_does(size):
    network = SCNet().eval()
    load_weights(network, shipped_path("scnet"))
    rgb = murky_reef()[: size[0], : size[1]].transpose(2, 0, 1)[None] / np.float32(255)
    (found,) = load_model("scnet").run(rgb=np.ascontiguousarray(rgb))
    np.testing.assert_allclose(found, network(torch.from_numpy(rgb)), atol=1e-3)


def test_fine_tuning_learns_the_users_taste(command, pairs, tmp_path):
    model = tmp_path / "mine.onnx"
    options = ["--steps", 40, "--batch", 4, "--validation-share", 0.25, "--learning-rate", 0.003]
    status, out, err = command(
        "train", "fast", pairs, "-o", model, "--start-from", "shipped", *options, "--json"
    )
    assert (status, "step 40: psnr_db" in err) == (0, True)
    training = json.loads(out)["training"]
    assert training["started_from"]["terms"] == load_model("fast").card.training["terms"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.card.json", "mine.onnx"]
    wanted = (clear_reef(9) * 0.6).astype(np.uint8)
    shipped, tuned = (psnr(seaglass.enhance(murky_reef(9), model=m), wanted) for m in (None, model))
    assert tuned > shipped + 3
    with pytest.raises(FileError, match="is a model for fast, not for scnet"):
        seaglass.enhance(murky_reef(), "scnet", model=model)


@pytest.mark.parametrize("muon", [False, True])
def test_a_resumed_run_ends_as_an_unbroken_one(pairs, tmp_path, muon):
    objective = FastObjective(load_sets(pairs, 0, lambda *_: None), [])
    schedule = Schedule(steps=6, batch=2, learning_rate=1e-3, muon=muon)
    session = Session("cpu", checkpoint_steps=2)

    def train(name, schedule=schedule, **changes):
        torch.manual_seed(0)
        changed = replace(session, **changes)
        return fit(FastNet(), objective, schedule, changed, tmp_path / name, {})[0].state_dict()

    def stop(stage, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("broken", progress=stop)
    with pytest.raises(FileError, match="Use --resume"):
        train("broken")
    with pytest.raises(FileError, match="other settings: steps"):
        train("broken", replace(schedule, steps=7), resume=True)
    torch.testing.assert_close(train("broken", resume=True), train("whole"), rtol=0, atol=0)


def test_a_variant_of_scnet_learns_and_is_used_by_the_library(command, pairs, tmp_path):
    model = tmp_path / "plain.onnx"
    options = ["--variant", "no-spatial", "--steps", 24, "--batch", 2, "--validation-share", 0.25]
    status, out, _ = command(
        "train", "scnet", pairs, "-o", model, *options, "--learning-rate", 0.004, "--json"
    )
    assert status == 0
    found = seaglass.evaluate_enhance(pairs, [seaglass.EnhanceOptions("scnet", model=model)])
    raw, restored = found.photos["raw/0.png"].values()
    assert restored["psnr_db"] > raw["psnr_db"] + 2
    assert json.loads(out)["training"]["validation"]["psnr_db"] == pytest.approx(
        restored["psnr_db"], abs=0.02
    )


def test_the_papers_recipe(tmp_path):
    for index in range(890):
        for folder in ("raw-890", "reference-890"):
            tiny = np.full((2, 2, 3), (index // 256, index % 256, 0), np.uint8)
            write_picture(tmp_path / folder / f"{index:03}.png", tiny)
    uieb = scnet._paper_split(tmp_path, 0.15, Session())

    def numbers(pairs):
        return [256 * int(pair[0, 0, 0, 0]) + int(pair[0, 0, 0, 1]) for pair in pairs]

    assert numbers(uieb.training) == list(range(700))
    assert numbers(uieb.validation) == list(range(700, 890))
    vgg = load_backbone(write_backbone(tmp_path / "vgg.safetensors", "vgg16"))
    objective, schedule = PaperObjective([uieb], 512, vgg), scnet.PRESETS["paper"]
    step = Step(0, schedule, np.random.default_rng(0))
    epoch = [objective._crop(shown, step) for shown in range(700, 1400)]
    assert epoch[0].shape == (2, 128, 128, 3)
    assert sorted(numbers(epoch)) == list(range(700))
    assert (schedule.steps, schedule.batch, schedule.rate_at(9999)) == (256 * 700, 1, 1e-4)
    assert objective.loss(SCNet(), step).requires_grad

    a, b = torch.rand(2, 1, 3, 32, 32)
    perceptual = (vgg.features(a) - vgg.features(b)).square().mean()
    assert paper_loss(a, b, vgg) == pytest.approx((a - b).square().mean() + 0.1 * perceptual)
