from functools import cache

import cv2
import numpy as np
import pytest
from support.passes import grey, inlier_errors, passes, tie_errors

from seaglass.core.errors import UsageError
from seaglass.matching.decks import decks_differ
from seaglass.matching.hulls import lone_hulls
from seaglass.matching.methods import METHODS, register
from seaglass.matching.pose import Prior, fit_affine, pixel_grid, through, turn
from seaglass.matching.scene import Scene
from seaglass.simulation.seabed import make_seabed
from seaglass.simulation.sidescan_pairs import simulate_pair


def same_heading():
    return passes(1, turn_deg=4, looks=16)


def true_affine(pair):
    in_a, in_b = pair.ties()
    return fit_affine(in_a, in_b, np.ones(len(in_a)), np.eye(2, 3))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_registers_a_clear_pair_and_repeats_itself(method):
    pair = passes(1, turn_deg=4, looks=100)
    found, again = (register(pair.a.image, pair.b.image, method) for _ in range(2))
    assert np.median(tie_errors(found, *pair.ties())) < 2
    assert np.median(inlier_errors(found, pair)) < 1.5
    assert 0.5 <= found.confidence < 1
    assert found.candidates >= len(found.points_a)
    assert np.array_equal(found.points_b, again.points_b)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_refuses_other_ground(method):
    found = register(same_heading().a.image, passes(2).b.image, method)
    assert not found
    assert found.reason
    assert (found.confidence, found.affine, len(found.points_a)) == (0, None, 0)


@pytest.mark.parametrize(
    "options",
    [
        {"turn_deg": 180},
        {"turn_deg": 90},
        {"turn_deg": 305},
        {"turn_deg": 20, "pixel_b_m": (0.4, 0.4)},
        {"turn_deg": 340, "pixel_b_m": (0.1, 0.1)},
        {"turn_deg": 0, "pixel_b_m": (0.2, 0.35)},
        {"turn_deg": 0, "offset_m": (32, 44)},
    ],
    ids=str,
)
def test_dense_needs_no_hint(options):
    pair = passes(2, **options)
    found = register(pair.a.image, pair.b.image)
    assert np.median(tie_errors(found, *pair.ties())) < 2
    assert np.percentile(inlier_errors(found, pair), 90) < 4


def test_a_wreck_on_blank_seabed_matches_on_the_wreck_alone():
    seabed = make_seabed(160, 160, origin_m=(-80, -80), detail=0, hills_m=0)
    seabed.add_wreck(0, 0)
    pair = simulate_pair(turn_deg=10, seabed=seabed)
    found = register(pair.a.image, pair.b.image)
    middle = np.zeros((1, 2))
    assert tie_errors(found, pair.a.to_pixels(middle), pair.b.to_pixels(middle)) < 3
    assert np.linalg.norm(pair.a.to_map(found.points_a), axis=1).max() < 25


@cache
def lone_wreck(design):
    seabed = make_seabed(90, 90, seed=design, origin_m=(-45, -45), detail=0)
    seabed.add_wreck(0, 0, heading_deg=80, design=design)
    return simulate_pair(design, seabed=seabed, size_m=(44, 36), offset_m=(2, 3))


OPPOSITE = through(turn(180), np.array([110, 90]), np.array([110, 90]))


@pytest.mark.parametrize("max_shift_px", [None, 50])
def test_a_lone_wreck_matches_from_opposite_sides_given_a_rough_pose(max_shift_px):
    pair, prior = lone_wreck(1), Prior(OPPOSITE, max_shift_px)
    found = register(pair.a.image, pair.b.image, prior=prior)
    assert found, found.reason
    assert np.median(inlier_errors(found, pair)) < 4
    assert not register(pair.a.image, lone_wreck(2).b.image, prior=prior)


def test_a_lone_wreck_is_refused_far_from_the_given_place():
    pair = lone_wreck(1)
    prior = Prior(OPPOSITE + np.array([0, 0, 60]), 20)
    assert not register(pair.a.image, pair.b.image, prior=prior)


def test_a_wreck_of_like_outline_is_told_by_its_deck():
    a, b = (Scene(lone_wreck(design).a.image) for design in (1, 2))
    assert decks_differ(*lone_hulls(a, b), np.eye(2, 3), 20)
    assert not decks_differ(*lone_hulls(a, a), np.eye(2, 3), 7)


def test_decks_that_partly_agree_do_not_lift_a_fit_of_outlines():
    images = []
    for seed in (301736172, 750021538):
        seabed = make_seabed(90, 90, seed=seed, origin_m=(-45, -45), detail=0)
        seabed.add_wreck(0, 0, design=seed, length_m=22.549, heading_deg=290.238)
        images.append(simulate_pair(seed, seabed=seabed, size_m=(56, 56), altitude_m=7.490).a.image)
    assert "their decks differ" in register(*images, prior=Prior()).reason


def test_the_warp_follows_a_swerve_beyond_a_shadow():
    pair = passes(3, turn_deg=0, offset_m=(0, 0), size_m=(80, 110), wander=0)
    a = pair.a.image.copy()
    a[220:300] *= 0.02
    in_b = pixel_grid(np.arange(400), np.arange(550)).astype(np.float32)
    in_a = in_b.copy()
    in_a[..., 0] += np.interp(in_b[..., 1], [220, 300], [0, 40])
    found = register(a, cv2.remap(pair.b.image, in_a, None, cv2.INTER_LINEAR))
    lit = np.r_[20:200:20, 330:540:20]
    errors = np.linalg.norm(found.a_to_b(in_a) - in_b, axis=2)[lit, 20:340]
    assert np.percentile(errors, 95) < 2


def test_a_long_strip_is_followed_from_end_to_end():
    seabed = make_seabed(70, 640, seed=4, origin_m=(-35, -320))
    pair = simulate_pair(turn_deg=0, size_m=(50, 600), seabed=seabed)
    found = register(pair.a.image, pair.b.image)
    assert np.percentile(tie_errors(found, *pair.ties()), 95) < 2


@pytest.mark.parametrize("axis", [0, 1])
def test_a_mirror_image_is_refused_and_named(axis):
    pair = same_heading()
    assert "mirror" in register(pair.a.image, np.flip(pair.b.image, axis)).reason


def test_a_patch_that_appears_twice_is_not_placed():
    pair = same_heading()
    patch = pair.b.image[150:260, 100:210]
    rng = np.random.default_rng(0)
    twice = rng.permutation(pair.b.image.ravel()).reshape(pair.b.image.shape)
    twice[20:130, 20:130] = patch
    twice[300:410, 190:300] = patch[::-1, ::-1]
    found = register(pair.a.image, twice)
    assert "two different poses" in found.reason


@pytest.mark.parametrize(
    ("image", "word"),
    [
        (np.zeros((300, 300), np.uint8), "blank"),
        (np.full((300, 300), 7.5), "blank"),
        (np.full((300, 300), np.nan), "blank"),
        (np.ones((20, 900)), "small"),
        (np.ones((0, 0)), "small"),
    ],
)
def test_blank_and_tiny_images_give_a_reason(image, word):
    assert word in register(same_heading().a.image, image).reason


@pytest.mark.parametrize(
    "unit",
    [
        grey,
        lambda x: (x * 9000).astype(np.uint16),
        lambda x: x.astype(float) * 1e-12,
        lambda x: x * 1e20,
        lambda x: 20 * np.log10(x) - 40,
        lambda x: 255 - grey(x),
        lambda x: np.where(np.indices(x.shape).sum(axis=0) % 97 < 3, -9999, x),
        lambda x: np.where(np.indices(x.shape)[0] % 50 < 2, np.nan, x),
    ],
    ids=["8-bit", "16-bit", "tiny", "huge", "decibels", "inverted", "-9999", "NaN"],
)
def test_the_unit_of_echo_strength_does_not_matter(unit):
    pair = same_heading()
    b = unit(pair.b.image)
    before = b.copy()
    assert np.median(tie_errors(register(pair.a.image, b), *pair.ties())) < 1
    assert np.array_equal(b, before, equal_nan=True)


def test_masked_ground_gives_no_inliers():
    pair = same_heading()
    mask_a, mask_b = np.ones(pair.a.image.shape, bool), np.ones(pair.b.image.shape, bool)
    mask_a[:200], mask_b[:, :100] = False, False
    found = register(pair.a.image, pair.b.image, mask_a=mask_a, mask_b=mask_b)
    assert found.points_a[:, 1].min() >= 200
    assert found.points_b[:, 0].min() >= 96
    with pytest.raises(UsageError, match="mask of A"):
        register(pair.a.image, pair.b.image, mask_a=mask_a[1:])


def with_artefacts(image):
    """The same water column, surface return, padding and dropped pings, whatever the ground."""
    image = grey(image)
    water = np.random.default_rng(0).integers(1, 14, (len(image), 50))
    image[:, :50] = water
    rows = np.arange(len(image))[:, None]
    image[rows, np.rint(200 + 6 * np.sin(rows / 50)).astype(int) + np.arange(2)] = 255
    image[:40, 250:], image[[100, 101, 320]] = 0, 0
    return image


def labelled(image):
    image = grey(image)
    for row in 40, 90:
        cv2.putText(image, "455 kHz, 50 m", (20, row), cv2.FONT_HERSHEY_SIMPLEX, 1, 255, 2)
    return image


def with_grid(image):
    image = grey(image)
    image[:, 10::47], image[20::61] = 250, 250
    return image


def with_interference(image):
    clock = np.arange(image.size).reshape(image.shape) + int(image.sum())
    return np.where(clock % 677 < 8, 255, grey(image))


def with_noisy_water(image):
    depth = 60 + np.cumsum(np.random.default_rng(0).normal(0, 0.7, (len(image), 1)), axis=0)
    below = np.arange(image.shape[1]) - depth
    water = np.random.default_rng(int(image.sum())).rayleigh(0.4 * np.median(image), image.shape)
    return np.where(below < 0, water, image * (1 + 1.5 * np.exp(-np.abs(below) / 6)))


@pytest.mark.parametrize(
    "spoil", [with_artefacts, labelled, with_grid, with_interference, with_noisy_water]
)
def test_shared_artefacts_neither_make_a_match_nor_hide_one(spoil):
    pair = same_heading()
    a = spoil(pair.a.image)
    assert not register(a, spoil(passes(2).b.image))
    found = register(a, spoil(pair.b.image))
    assert np.percentile(inlier_errors(found, pair), 98) < 3


def test_a_repeating_pattern_makes_no_match():
    stamp = np.random.default_rng(0).uniform(0.3, 3, (23, 29))
    pattern = np.tile(stamp, (10, 8))[:200, :200]
    a, b = (pair.a.image[:200, :200] * pattern for pair in (same_heading(), passes(2)))
    assert not register(a[7:, 5:], b)


def test_enlarged_images_match_only_on_the_same_ground():
    def enlarged(image):
        return grey(image)[100:200, 100:200].repeat(4, axis=0).repeat(4, axis=1)

    pair = passes(1, turn_deg=0, offset_m=(0, 0), wander=0)
    a = enlarged(pair.a.image)
    assert not register(a, enlarged(passes(2).b.image))
    assert register(a, enlarged(pair.b.image)).a_to_b([200, 200]) == pytest.approx(
        [200, 200], abs=4
    )


def test_a_label_that_moved_makes_no_match():
    a, b = labelled(same_heading().a.image), labelled(passes(2).b.image)
    assert not register(a, np.roll(b, (120, 17), (0, 1)))


def test_a_crop_of_an_image_is_no_label():
    a = grey(same_heading().a.image)
    assert register(a, a[31:, 12:]).a_to_b([100, 100]) == pytest.approx([88, 69], abs=0.3)


@pytest.mark.parametrize("max_shift_px", [None, 30])
def test_a_prior_gives_sub_pixel_inliers(max_shift_px):
    pair = same_heading()
    prior = Prior(true_affine(pair) + np.array([0, 0, 12]), max_shift_px, 5)
    found = register(pair.a.image, pair.b.image, prior=prior)
    assert np.median(inlier_errors(found, pair)) < 0.6


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "prior",
    [Prior(through(np.eye(2), np.zeros(2), np.array([90, 0])), 20), Prior(turn(90) @ np.eye(2, 3))],
)
def test_a_match_far_from_the_prior_is_refused(prior, method):
    pair = same_heading()
    assert not register(pair.a.image, pair.b.image, method, prior=prior)


def test_a_prior_may_mirror():
    pair = same_heading()
    found = register(pair.a.image, pair.b.image[::-1], prior=Prior(np.diag([1, -1]) @ np.eye(2, 3)))
    in_a, in_b = pair.ties()
    in_b[:, 1] = len(pair.b.image) - 1 - in_b[:, 1]
    assert np.median(tie_errors(found, in_a, in_b)) < 1


@pytest.mark.parametrize(
    "options",
    [
        {"affine": np.eye(3)},
        {"affine": np.zeros((2, 3))},
        {"max_shift_px": 0},
        {"max_turn_deg": -1},
    ],
)
def test_an_impossible_prior_is_a_usage_error(options):
    with pytest.raises(UsageError, match="prior"):
        Prior(**options)
