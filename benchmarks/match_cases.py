"""Pairs for the matching benchmarks. Each case is (name, a, b, ties), with ties N x 4."""

import cv2
import numpy as np
from harness import DATA

from seaglass.jobs.evaluate_match import find_pairs, read_ties
from seaglass.jobs.match import load_strength
from seaglass.matching.pose import inside, invert, pixel_grid, through, transform, turn
from seaglass.simulation.seabed import make_seabed
from seaglass.simulation.sidescan import straight_track
from seaglass.simulation.sidescan_pairs import ground_pass, simulate_pair

SONAR = DATA / "sonar"


def real_pairs():
    for pair in find_pairs(SONAR / "pairs"):
        yield pair.name, load_strength(pair.a), load_strength(pair.b), read_ties(pair.ties)


def single_images():
    return [(path.stem, load_strength(path)) for path in sorted((SONAR / "images").iterdir())]


def reshaped(image, linear):
    """The whole image under a 2 x 2 map, padded with black, and the 2 x 3 map to it."""
    corners = pixel_grid([0, image.shape[1] - 1], [0, len(image) - 1]).reshape(-1, 2) @ linear.T
    affine = np.column_stack([linear, -corners.min(axis=0)])
    size = np.ceil(np.ptp(corners, axis=0)).astype(int) + 1
    return cv2.warpAffine(image, affine, size.tolist()), affine


def any_pose(rng, least=0.7, most=1.4):
    return turn(rng.uniform(0, 360)) * np.exp(rng.uniform(np.log(least), np.log(most)))


def resonified(image, rng, looks=8):
    """Fresh speckle (a gamma factor on intensity), and another gain, gain slope and gamma."""
    slope = np.exp(rng.uniform(-0.5, 0.5) * np.linspace(-1, 1, image.shape[1]))
    speckle = np.sqrt(rng.gamma(looks, 1 / looks, image.shape))
    values = (image / 255) ** rng.uniform(0.8, 1.25) * rng.uniform(0.6, 1.1) * slope * speckle
    return np.clip(255 * values, 0, 255).round().astype(np.uint8)


def turned_pairs(rng):
    for name, a, b, ties in real_pairs():
        turned, affine = reshaped(b, any_pose(rng))
        yield name, a, turned, np.hstack([ties[:, :2], transform(affine, ties[:, 2:])])


def known_warps(rng, least=0.7, most=1.4, stretch=1.1):
    """Each image against itself: any turn, a scale, a stretch, a shift and a 2 px sway."""
    for name, image in single_images():
        size = np.array(image.shape[::-1])
        linear = any_pose(rng, least, most)
        size_b = np.rint(size * np.sqrt(np.linalg.det(linear))).astype(int)
        linear = linear * stretch ** (rng.uniform(-0.5, 0.5) * np.array([1, -1]))
        back = invert(through(linear, size * rng.uniform(0.4, 0.6, 2), size_b / 2))
        in_b = pixel_grid(*map(np.arange, size_b))
        in_a = transform(back, in_b)
        in_a += 2 * np.sin(in_a[..., 1:] / rng.uniform(40, 80, 2) + rng.uniform(0, 7, 2))
        b = cv2.remap(image, in_a.astype(np.float32), None, cv2.INTER_LINEAR)
        ties = np.dstack([in_a, in_b])[::12, ::12].reshape(-1, 4)
        ties = ties[inside(ties[:, :2], image.shape)]
        yield name, resonified(image, rng), resonified(b, rng), ties


def _simulated(name, rng, **options):
    pair = simulate_pair(int(rng.integers(2**30)), **options)
    return name, pair.a.image, pair.b.image, np.hstack(pair.ties())


def simulated_pairs(rng, count=4):
    """Passes with their own look directions, shadows and speckle, at the edges of the range."""

    def pixel_m(least, most):
        return 0.2 / np.exp(rng.uniform(np.log(least), np.log(most)))

    for index in range(count):
        heading, line = rng.uniform(0, 360), 180 * (index % 2) + rng.uniform(-3, 3)
        yield _simulated("any heading", rng, turn_deg=heading)
        pixel = pixel_m(*[(0.5, 0.7), (1.4, 2)][index % 2])
        yield _simulated("scale 0.5 to 2", rng, turn_deg=heading, pixel_b_m=(pixel, pixel))
        pixels = pixel_m(0.8, 1.25), pixel_m(*[(0.5, 0.7), (1.4, 2)][index // 2 % 2])
        yield _simulated("unequal scales", rng, turn_deg=line, pixel_b_m=pixels)
        yield _simulated("quarter overlap", rng, turn_deg=line, offset_m=(32, 44))
        yield _simulated("quarter overlap, any heading", rng, turn_deg=heading, offset_m=(32, 40))
        blank = _wreck_site(rng, detail=0)
        yield _simulated("wreck on blank seabed", rng, turn_deg=line, seabed=blank)
        steep = make_seabed(160, 160, seed=index, origin_m=(-80, -80), hills_m=1.0)
        yield _simulated("steep ground", rng, turn_deg=line, seabed=steep)


def _wreck_site(rng, detail):
    seed = int(rng.integers(2**30))
    seabed = make_seabed(160, 160, seed=seed, origin_m=(-80, -80), detail=detail)
    seabed.add_wreck(0, 0, heading_deg=rng.uniform(0, 360))
    return seabed


def lone_wrecks(rng, count=12):
    """Opposite passes over a wreck on blank seabed, and over another that differs in its deck."""
    for _ in range(count):
        hull = {"length_m": rng.uniform(18, 32), "heading_deg": rng.uniform(0, 360)}
        line = {"turn_deg": rng.uniform(175, 185), "altitude_m": rng.uniform(6, 16)}
        pairs = []
        for seed in rng.integers(1, 2**30, 2).tolist():
            seabed = make_seabed(90, 90, seed=seed, origin_m=(-45, -45), detail=0)
            seabed.add_wreck(0, 0, design=seed, **hull)
            pairs.append(simulate_pair(seed, seabed=seabed, size_m=(56, 56), **line))
        yield pairs


def _full_swath(rng):
    """Both sides of a simulated line, with nadir, a surface return and dropped pings."""
    seed = int(rng.integers(2**30))
    track = straight_track((50, 5), 0, 400, wander=1, seed=seed)
    image = ground_pass(make_seabed(100, 90, seed=seed), track, np.arange(-40, 40, 0.2), seed=seed)
    image.image[:, 170:230] *= 0.05
    sway = np.rint(6 * np.sin(np.arange(400) / 50)).astype(int)
    image.image[np.arange(400)[:, None], sway[:, None] + [90, 91, 308, 309]] *= 4
    image.image[[60, 61, 200, 310]] = 0
    return image.image


def labelled(image):
    """As a screenshot, with a caption and a scale bar."""
    image = np.ascontiguousarray(image).astype(np.uint8)
    cv2.putText(image, "455 kHz  Range 50 m", (8, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 255, 2)
    cv2.rectangle(image, (10, 150), (130, 200), 0, -1)
    cv2.putText(image, "|-10 m-|", (14, 185), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 90])[1], 0)


def unrelated_pairs(rng, count=25):
    """`count` of each kind, as (kind, a, b)."""
    images, pairs = single_images(), list(real_pairs())
    wrecks = [image for name, image in images if name.startswith("klsg")]
    lines = [load_strength(path) for path in sorted((SONAR / "survey").glob("*.xtf"))]

    def pick(items, number=1):
        return [items[index] for index in rng.choice(len(items), number, replace=False)]

    for _ in range(count):
        yield "different wrecks", *pick(wrecks, 2)
        yield "different wrecks, same labels", *map(labelled, pick(wrecks, 2))
        [(_, image)] = pick(images)
        mirrored = np.flip(image, rng.integers(2))
        yield "an image and its mirror image", image, mirrored
        turned = reshaped(mirrored, any_pose(rng))[0]
        yield "the same, turned and speckled", resonified(image, rng), resonified(turned, rng)
        [(_, a, b, _)] = pick(pairs)
        yield "real passes, one mirrored", a, np.flip(b, rng.integers(2))
        [(_, image)] = pick(images)
        yield "two halves of one image", *np.array_split(image, 2)
        [line] = pick(lines)
        top, left = rng.integers(len(line) - 900), rng.integers(line.shape[1] - 400)
        strip = line[top:, left : left + 400]
        yield "other ground of the same survey line", strip[:400], strip[500:900]
        yield "other ground, same nadir and surface return", _full_swath(rng), _full_swath(rng)


def _gridded(image):
    """With range lines, ping marks and a frame, as viewers draw them."""
    image = np.clip(image, 0, 255).astype(np.uint8)
    image[:, 10::47], image[20::61] = 230, 230
    cv2.rectangle(image, (0, 0), np.subtract(image.shape[::-1], 1).tolist(), 255, 3)
    return image


def _blocky(image):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 12])[1], 0)


def _interfered(image, rng):
    """With the pings of another sounder: short bright dashes, on a slanting lattice."""
    clock = np.arange(image.size).reshape(image.shape) + rng.integers(10_000)
    return np.where(clock % (2 * image.shape[1] + 37) < 8, 255, image)


def _rippled(rng):
    """Sand ripples of one wavelength and direction, and nothing else."""
    seabed = make_seabed(160, 160, seed=int(rng.integers(2**30)), origin_m=(-80, -80), detail=0)
    north, east = np.indices(seabed.relief_m.shape) * seabed.cell_m
    bends = cv2.resize(rng.normal(0, 1, (16, 16)), east.shape, interpolation=cv2.INTER_CUBIC)
    seabed.relief_m[:] += 0.05 * np.sin(3 * east + north + bends)
    return simulate_pair(int(rng.integers(2**30)), seabed=seabed).a.image


def _shared_bottom_line(rng, depth_px):
    """In slant range, with a bright first return over a noisy water column."""
    image = 110 * simulate_pair(int(rng.integers(2**30))).a.image
    below = np.arange(image.shape[1]) - depth_px[:, None]
    water = rng.rayleigh(35, image.shape)
    return np.where(below < 0, water, image * (1 + 1.5 * np.exp(-np.abs(below) / 6)))


def look_alike_pairs(rng, count=5):
    """Other ground that shares a pattern of the sonar, the file or the sea, as (kind, a, b)."""
    images = [image for name, image in single_images() if name.startswith(("klsg", "sdvd"))]
    images = [image[:256, :256] for image in images if min(image.shape) >= 256]
    passes = list(real_pairs())
    for _ in range(count):
        two = [images[index] for index in rng.choice(len(images), 2, replace=False)]
        yield "same grid lines", *map(_gridded, two)
        yield "same coarse JPEG", *(_blocky(image.astype(np.uint8)) for image in two)
        yield "same interference", *(_interfered(image, rng) for image in two)
        zoom, how = rng.choice([2, 2.5, 3, 4, 5, 8]), rng.choice(3)  # nearest, linear, cubic
        enlarged = (cv2.resize(image, None, None, zoom, zoom, how)[:400, :400] for image in two)
        yield "same enlargement", *enlarged
        yield "same ripples", _rippled(rng), _rippled(rng)
        depth_px = 60 + np.cumsum(rng.normal(0, 0.7, 440))
        yield "same bottom line", *(_shared_bottom_line(rng, depth_px) for _ in "ab")
        _, a, _, _ = passes[rng.integers(len(passes))]
        yield "neighbouring ground of a real pass", *np.array_split(a, 2)
