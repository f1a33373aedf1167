import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from support.passes import passes, tie_errors
from support.tfeat import write_tfeat
from torch.nn import functional

from seaglass.core.errors import FileError, UsageError
from seaglass.matching.methods import register
from seaglass.matching.patches import cut_patches
from seaglass.matching.pose import Prior, turn
from seaglass.matching.tfeat import load_descriptor
from seaglass.models.runner import shipped_path
from seaglass.networks.backbones import read_weights

TFEATS = "sift-tfeat", "brisk-tfeat"


def as_the_paper_has_it(weights, patches):
    def layer(name):
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    x = functional.conv2d(functional.instance_norm(patches[:, None]), *layer("features.1")).tanh()
    x = functional.conv2d(functional.max_pool2d(x, 2), *layer("features.4")).tanh()
    return functional.linear(x.flatten(1), *layer("descr.0")).tanh().numpy()


def check_against_the_paper(path):
    image = passes(1).a.image
    centres = np.random.default_rng(0).uniform(0, 300, (70, 2))
    patches = torch.from_numpy(cut_patches(image, centres, turn(30)))
    ours = load_descriptor(path).describe(image, centres, turn(30))
    assert np.allclose(ours, as_the_paper_has_it(read_weights(path), patches), atol=1e-4)


@pytest.mark.parametrize("name", ["tfeat.params", "tfeat.safetensors"])
def test_weights_in_the_published_layout_give_the_papers_network(tmp_path, name):
    check_against_the_paper(write_tfeat(tmp_path / name))


def test_the_published_weights_do_too(real_data):
    check_against_the_paper(real_data / "weights" / "tfeat-liberty.safetensors")


def test_patches_follow_their_frames():
    y, x = np.indices((200, 200), np.float32)
    centres, frame = np.tile([100.0, 80.0], (1100, 1)), 2 * turn(90)
    ticks = np.arange(32) - 15.5
    assert np.allclose(cut_patches(x, centres, frame)[-1], 100 - 2 * ticks[:, None], atol=0.02)
    assert np.allclose(cut_patches(y, centres, frame)[-1], 80 + 2 * ticks, atol=0.02)


@pytest.mark.parametrize("method", TFEATS)
def test_the_papers_patches_turn_with_their_keypoints(method, tmp_path):
    a = cv2.GaussianBlur(passes(1, looks=100).a.image[:200, :200], (0, 0), 1)
    found = register(a, np.rot90(a), method, model=write_tfeat(tmp_path / "tfeat.params"))
    assert tie_errors(found, np.array([[50, 80]]), np.array([[80, 149]])) < 1.5


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("sift-tfeat", {"turn_deg": 180}),
        ("brisk-tfeat", {"turn_deg": 180}),
        ("brisk-tfeat", {"turn_deg": 50}),
        ("brisk-tfeat", {"turn_deg": 340, "pixel_b_m": (0.26, 0.26)}),
    ],
    ids=str,
)
def test_sonar_weights_need_no_hint(method, options):
    pair = passes(2, **options)
    assert np.median(tie_errors(register(pair.a.image, pair.b.image, method), *pair.ties())) < 5


def test_a_prior_may_mirror_and_stretch():
    pair = passes(2, turn_deg=0, pixel_b_m=(0.2, 0.35))
    prior = Prior(np.diag([1, -0.57]) @ np.eye(2, 3))
    in_a, in_b = pair.ties()
    in_b[:, 1] = len(pair.b.image) - 1 - in_b[:, 1]
    found = register(pair.a.image, pair.b.image[::-1], "brisk-tfeat", prior=prior)
    assert np.median(tie_errors(found, in_a, in_b)) < 2


def test_matching_imports_no_torch():
    script = (
        "import sys, numpy, seaglass; a = numpy.random.default_rng(0).random((90, 90));"
        "assert seaglass.match(a, a[::-1, ::-1], 'brisk-tfeat') and 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_wrong_model_is_named(tmp_path):
    torch.save({"weight": torch.zeros(3)}, tmp_path / "other.pth")
    for path, cause in [
        (tmp_path / "other.pth", "does not hold the weights of TFeat"),
        (tmp_path / "absent.params", "is neither a file"),
        (shipped_path("fast"), "is a model for fast"),
    ]:
        with pytest.raises(FileError, match=cause):
            load_descriptor(path)
    with pytest.raises(UsageError, match="sift takes no model"):
        register(np.eye(60), np.eye(60), "sift", model=shipped_path("tfeat"))
