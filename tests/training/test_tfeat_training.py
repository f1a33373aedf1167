import json

import numpy as np
import pytest
import torch
from support.passes import grey, passes

from seaglass.core.errors import UsageError
from seaglass.matching.tfeat import load_descriptor
from seaglass.media.photo import write_picture
from seaglass.training import tfeat_objective
from seaglass.training.tfeat_objective import TripletLoss
from seaglass.training.tfeat_triplets import Sites


def test_the_losses_are_the_papers():
    positive, negative = torch.tensor([1.0, 1.0]), torch.tensor([1.5, 3.0])
    assert TripletLoss().of_triplets(positive, negative).tolist() == [0.5, 0]
    near, far = torch.stack([positive, negative]).softmax(dim=0)
    assert torch.allclose(
        TripletLoss("ratio").of_triplets(positive, negative), near**2 + (1 - far) ** 2
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"negatives": "random", "anchor_swap": False}, 0.5),
        ({"negatives": "random"}, 1.5),
        ({}, np.log1p(1.5)),
    ],
)
def test_anchor_swap_takes_the_nearer_of_the_two(options, expected):
    # On a line: the anchor at 0, its positive at 1, and the negative at 1.5.
    anchors, positives = torch.tensor([[0.0], [9.0]]), torch.tensor([[1.0], [1.5]])
    distinct = torch.tensor([[False, True], [False, False]])
    assert 2 * TripletLoss(**options)(anchors, positives, distinct) == pytest.approx(expected)


@pytest.mark.parametrize("options", [{"kind": "hinge"}, {"margin": 0}, {"negatives": "easy"}])
def test_an_impossible_loss_is_refused(options):
    with pytest.raises(UsageError):
        TripletLoss(**options)


def test_positives_show_their_anchors_ground_and_batches_repeat():
    images = [passes(1).a.image, np.zeros((64, 64), np.float16)]
    first, again = (
        Sites(images, [3]).batch_of(np.arange(4), 64, np.random.default_rng(0)) for _ in "12"
    )
    assert np.array_equal(first.positives, again.positives)
    likeness = np.corrcoef(first.anchors.reshape(64, -1), first.positives.reshape(64, -1))[:64, 64:]
    assert likeness.diagonal().mean() > 0.05 + likeness[first.distinct].mean()
    assert not first.distinct.diagonal().any()


def test_the_command_fine_tunes_the_shipped_model(command, tmp_path, monkeypatch):
    monkeypatch.setattr(tfeat_objective, "_VALIDATION_SITES", 3)
    monkeypatch.setattr(tfeat_objective, "_VALIDATION_PATCHES", 192)
    write_picture(tmp_path / "images" / "one.png", grey(passes(1).a.image))
    output = tmp_path / "mine.onnx"
    options = "--start-from", "shipped", "--steps", 2, "--batch", 32, "--loss", "ratio", "--json"
    status, out, _ = command("train", "tfeat", tmp_path / "images", "-o", output, *options)
    training = json.loads(out)["training"]
    assert (status, training["loss"]["kind"], training["data"]["training_images"]) == (
        0,
        "ratio",
        1,
    )
    assert training["validation"]["nearest_is_right"] > 0.3
    patch = passes(1).a.image, np.array([[99.0, 99.0]]), np.eye(2)
    mine, shipped = (load_descriptor(path).describe(*patch) for path in (output, None))
    assert 0 < np.linalg.norm(mine - shipped) < 0.3 * np.linalg.norm(shipped)


def test_an_image_too_small_to_learn_from_is_named(command, tmp_path):
    write_picture(tmp_path / "icon.png", np.zeros((16, 16), np.uint8))
    assert (
        "icon.png: has a side under"
        in command("train", "tfeat", tmp_path, "-o", tmp_path / "m.onnx")[2]
    )
