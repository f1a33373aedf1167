import json

import cv2
import numpy as np
import pytest
from support.backbones import write_backbone
from support.passes import grey, passes, tie_errors
from support.tfeat import write_tfeat

import seaglass
from seaglass.core.errors import UsageError
from seaglass.media.photo import read_photo, write_picture
from seaglass.style import transfer
from seaglass.style.options import StyleOptions

STRIPES = np.tile(np.uint8([60, 60, 200, 200]), (48, 12))
FULL = {"strength": 1, "most_steps": 12}
BARS = np.ascontiguousarray(STRIPES.T)


@pytest.fixture
def sonar():
    """Smooth, so that the style's own grain has to be added, and not just speckle removed."""
    smooth = cv2.GaussianBlur(passes(1).a.image[:48, :64], (0, 0), 2)
    return cv2.normalize(smooth, None, 70, 190, cv2.NORM_MINMAX, cv2.CV_8U)


@pytest.fixture
def restyle(vgg16):
    def run(image, style=STRIPES, *, regions=(), fine_style=None, **options):
        options = StyleOptions(**{"backbone": vgg16, "strength": 0.5, **options})
        return seaglass.stylize(
            image, style, regions=regions, fine_style=fine_style, options=options
        )

    return run


def stripiness(image):
    """Above 1 where brightness changes more across than down."""
    return np.diff(image.astype(float), axis=1).var() / np.diff(image.astype(float), axis=0).var()


def test_strength_is_the_share_of_the_style_loss_removed(sonar, restyle):
    given = sonar.copy()
    none, gentle, firm = (restyle(sonar, strength=x) for x in (0, 0.1, 0.45))
    assert np.array_equal(none.image, given) and np.array_equal(sonar, given)
    assert gentle.winner.loss_removed == pytest.approx(0.1, abs=0.04)
    assert firm.winner.loss_removed == pytest.approx(0.45, abs=0.04)
    assert gentle.winner.quality.psnr_db > firm.winner.quality.psnr_db + 6


def test_luminance_transfer_keeps_i_and_q(sonar, restyle):
    copper = np.float32(sonar[..., None] / 255 * (0.9, 0.6, 0.3))
    change = restyle(copper).image - copper
    assert (
        np.abs(change @ np.array([[0.596, -0.274, -0.322], [0.211, -0.523, 0.312]]).T).max() < 1e-5
    )
    assert change.std() > 0.005


def test_histogram_matching_keeps_the_colours_that_plain_transfer_replaces(sonar, restyle):
    copper = np.uint8(sonar[..., None] * (0.9, 0.6, 0.3))
    blue = np.uint8(STRIPES[..., None] * (0.1, 0.3, 1))
    kept, taken = (restyle(copper, blue, colour=x).image for x in ("histogram", "style"))
    drift_kept, drift_taken = ((x - copper.astype(float)).mean(axis=(0, 1)) for x in (kept, taken))
    assert np.abs(drift_kept).max() < 0.5 * np.abs(drift_taken).max()
    assert drift_taken[2] > drift_taken[0]
    assert restyle(sonar, blue, colour="style").image.shape == (48, 64, 3)


def test_each_region_gets_its_own_style(sonar, restyle):
    left = np.broadcast_to(np.arange(64) < 32, sonar.shape)
    one, other = (
        restyle(sonar, regions=[(left, own), (~left, "none")]).image for own in (STRIPES, BARS)
    )
    assert np.array_equal(one[:, 32:], sonar[:, 32:])
    assert (one[:, :32] != other[:, :32]).mean() > 0.2
    everywhere = [(np.ones_like(left), BARS)]
    assert np.array_equal(restyle(sonar, regions=everywhere).image, restyle(sonar, BARS).image)


def test_shadows_can_be_left_alone(sonar, restyle):
    sonar[14:34, 20:44] //= 10
    image = restyle(sonar, regions=[("shadow", "none")]).image
    assert np.array_equal(image[17:31, 23:41], sonar[17:31, 23:41])
    assert (image[:10] != sonar[:10]).mean() > 0.5


def test_scale_sets_the_size_of_the_grain(sonar, restyle):
    enlarged = cv2.resize(
        np.dstack([STRIPES] * 3) * np.float32(1 / 255),
        None,
        fx=2,
        fy=2,
        interpolation=cv2.INTER_CUBIC,
    )
    scaled = restyle(sonar, scale=2).image
    assert (
        cv2.PSNR(scaled, restyle(sonar, enlarged).image)
        > 55
        > cv2.PSNR(scaled, restyle(sonar).image)
    )


def test_a_fine_style_replaces_the_grain(sonar, restyle):
    noise = np.random.default_rng(0).integers(60, 200, (32, 32), np.uint8)
    barred, striped = (restyle(sonar, noise, fine_style=x, **FULL).image for x in (BARS, STRIPES))
    assert stripiness(striped) > 1.1 * stripiness(barred)


@pytest.mark.parametrize(
    ("dtype", "gain", "offset"), [("u2", 8, 0), ("f8", 0.2, -70), ("i4", 99, 0)]
)
def test_type_and_unit_are_kept(sonar, restyle, dtype, gain, offset):
    image = (sonar.astype(float) * gain + offset).astype(dtype)
    result = restyle(image).image
    assert (result.shape, result.dtype) == (image.shape, image.dtype)
    assert 0.02 < np.std(result - image.astype(float)) / image.std() < 0.7


def test_missing_data_and_padding_stay_as_they_are(sonar, restyle):
    image = sonar.astype(np.float32)
    image[:8], image[30:34, 30:34] = 0, np.nan
    result = restyle(image).image
    assert np.array_equal(np.isnan(result), np.isnan(image)) and not result[:8].any()
    for blank in np.full((40, 40), np.nan), np.zeros((40, 40), np.uint8):
        assert np.array_equal(restyle(blank).image, blank, equal_nan=True)


def test_a_strip_is_restyled_all_along_in_tiles(restyle, monkeypatch):
    monkeypatch.setattr(transfer, "TILE_PX", 160)
    strip = grey(passes(1).a.image[:360, :32])
    change = np.square(restyle(strip).image - strip.astype(float)).reshape(15, -1).mean(axis=1)
    assert change.min() > 0.1 * change.max()


def test_vgg19_is_used_and_alexnet_refused(sonar, restyle, tmp_path):
    vgg19 = write_backbone(tmp_path / "vgg19.pth", "vgg19")
    assert restyle(sonar, backbone=vgg19).winner.loss_removed > 0.25
    with pytest.raises(seaglass.SeaglassError, match="needs VGG16 or VGG19"):
        restyle(sonar, backbone=write_backbone(tmp_path / "alex.pth", "alexnet"))


@pytest.mark.parametrize(
    "options",
    [{"strength": 2}, {"strength": np.nan}, {"colour": "red"}, {"scale": 0}, {"most_steps": 0}],
)
def test_impossible_options_are_refused(options):
    with pytest.raises(UsageError):
        StyleOptions(**options)


@pytest.fixture
def files(tmp_path, sonar, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, image in {"in": sonar, "stripes": STRIPES, "bars": BARS, "dot": BARS[:9]}.items():
        write_picture(f"{name}.png", image)


def test_the_command_votes_and_writes_what_the_library_gives(command, files, vgg16, restyle):
    styles = ["stripes.png", "bars.png"]
    arguments = "in.png", "-o", "out.png", "--backbone", vgg16, "--strength", 0.5
    status, out, err = command("stylize", *arguments, "--style", *styles)
    expected = restyle("in.png", styles)
    assert status == 0 and expected.winner.style in err
    assert [line.split()[0] for line in out.splitlines()] == ["Style", *styles]
    assert np.array_equal(read_photo("out.png").pixels[..., 0], expected.image)
    assert np.array_equal(expected.image, restyle("in.png", expected.winner.style).image)


def test_the_command_needs_no_style_and_keeps_transparency(command, files, sonar, vgg16):
    alpha = np.full_like(sonar, 255)
    alpha[:, :10] = 0
    write_picture("clear.png", np.dstack([sonar, alpha]))
    options = "--backbone", vgg16, "--style-scale", 0.25, "--json"
    assert (
        json.loads(command("stylize", "clear.png", "-o", "o.png", *options)[1])["style"] == "glass"
    )
    written = read_photo("o.png")
    assert np.array_equal(written.alpha, alpha)
    assert np.array_equal(written.pixels[:, :10, 0], sonar[:, :10])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.png -o out.png --style wood", "wood: is neither a file nor a built-in"),
        ("in.png -o out.png --style dot.png", "dot.png: is too small"),
        ("dot.png -o out.png", "dot.png: is 48 x 9 px"),
        ("in.png -o out.png --region bars.png glass", "bars.png: is 48 x 48 px, but"),
        ("in.png -o bars.png --style bars.png --overwrite", "bars.png: is an input"),
        ("in.png -o out.png --backbone in.png", "in.png: is not a file of plain weights"),
    ],
)
def test_bad_input_gets_one_line(command, files, arguments, message):
    status, _, err = command("stylize", *arguments.split())
    assert status == 1 and message in err and err.count("\n") == 1


@pytest.fixture
def pair(files):
    pair = passes(1, size_m=(24, 24), offset_m=(2, 2), turn_deg=3, looks=100)
    write_picture("one_a.png", grey(pair.a.image))
    write_picture("one_b.png", grey(pair.b.image))
    np.savetxt(
        "one_ties.csv", np.hstack(pair.ties()), delimiter=",", header="x_a,y_a,x_b,y_b", comments=""
    )
    return pair


def test_the_whole_algorithm_reports_matches_on_the_originals(command, pair, vgg16):
    arguments = "one_a.png", "one_b.png", "--method", "brisk-tfeat", "-o", "match.json"
    options = "--style", "glass", "--style-scale", 0.25, "--backbone", vgg16, "--strength", 0.2
    status, out, _ = command("match", *arguments, *options, "--json")
    found = seaglass.Match.load("match.json")
    assert (status, json.loads(out)["style"]) == (0, "glass")
    assert np.median(tie_errors(found, *pair.ties())) < 2
    raw = seaglass.match("one_a.png", "one_b.png", "brisk-tfeat")
    assert not np.array_equal(raw.points_a.round(3), found.points_a)


def test_the_paper_tables_have_every_row(command, pair, vgg16, tmp_path):
    published = write_tfeat(tmp_path / "tfeat.params")
    options = "--published", published, "--backbone", vgg16, "--strength", 0.05, "--runs", 1
    styles = "--style", "stripes.png", "bars.png"
    status, out, _ = command("evaluate", "match", ".", "--paper", *options, *styles, "-o", "t.csv")
    rows = {
        line.split(",")[0]: line.split(",")
        for line in (tmp_path / "t.csv").read_text().splitlines()
    }
    assert status == 0 and "Entropy" in out and all(label in out for label in [*rows][1:])
    assert [*rows][1:7] == [
        "Raw + SIFT",
        "Raw + BRISK",
        "Restyled + SIFT",
        "Restyled + BRISK",
        "Restyled + SIFT + TFeat",
        "Restyled + BRISK + TFeat",
    ]
    sonar = dict(zip(rows["row"], rows["Raw + SIFT + sonar TFeat"], strict=True))
    found = seaglass.match("one_a.png", "one_b.png", "sift-tfeat")
    assert float(sonar["inliers"]) == len(found.points_a)
    assert float(sonar["pocm"]) == pytest.approx(len(found.points_a) / found.candidates)
    assert sonar["registered"] == "1" and float(sonar["tie_error_px"]) < 2
