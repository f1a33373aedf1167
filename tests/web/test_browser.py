"""The three views, used as a person would use them."""

import io
import re
import zipfile

import numpy as np
import pytest
import rasterio
from PIL import Image
from playwright.sync_api import expect
from pyproj import Transformer
from support import logs, video
from support.page import choose, downloaded, drop, eventually
from support.photos import assert_camera_tags, camera_exif
from support.water import murky_reef

import seaglass
from seaglass.media.photo import write_picture


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def row(page, name):
    return page.get_by_role("listitem").filter(has_text=name)


def seen(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"), float)


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_photos(page, tmp_path):
    dive, markup = tmp_path / "dive", "<img src=x onerror=alert(1)>&amp;.png"
    write_picture(dive / "day 2" / "a.png", murky_reef(1))
    Image.fromarray(murky_reef()).save(dive / "a.jpg", exif=camera_exif(orientation=6))
    for name in ("broken.jpg", "._a.jpg", "notes.txt"):
        (dive / name).write_text("no picture")
    drop(page, dive)
    expect(row(page, "broken.jpg")).to_contain_text("This file is not a JPEG")
    expect(row(page, "1 other file")).to_contain_text("Skipped .txt")
    expect(row(page, "dive/a.jpg")).to_contain_text("128 × 192")  # noqa: RUF001
    content = (dive / "day 2" / "a.png").read_bytes()
    choose(page, "Add files", {"name": markup, "mimeType": "image/png", "buffer": content})
    expect(row(page, markup)).to_contain_text("kB")
    expect(page.get_by_role("listitem")).to_have_count(5)

    compare, divider = page.locator(".compare"), page.get_by_role("slider", name="Before and after")
    divider.press("End")
    before = seen(compare).mean(axis=(0, 1))
    box = compare.bounding_box()
    divider.hover(position={"x": 10, "y": 200})
    page.mouse.down()
    page.mouse.move(box["x"] - 20, 300)
    page.mouse.up()
    expect(divider).to_have_attribute("aria-valuenow", "0")
    after = seen(compare).mean(axis=(0, 1))
    assert before == pytest.approx(murky_reef().mean(axis=(0, 1)), abs=5)
    assert after == pytest.approx(seaglass.enhance(murky_reef()).mean(axis=(0, 1)), abs=6)
    for strength in (0, 0.6):
        page.get_by_label("Strength").fill(str(strength))
        page.get_by_role("img", name=f"at {strength:.0%}").wait_for(state="attached")
        wanted = before + strength * (after - before)
        assert seen(compare).mean(axis=(0, 1)) == pytest.approx(wanted, abs=1.5)

    page.get_by_role("radio", name="Fusion").check()
    page.get_by_label("Strength").fill("0.5")
    one = downloaded(page, button(page, "Download"))
    assert one.suggested_filename == "a-restored.jpg"
    assert_camera_tags(Image.open(one.path()).getexif())
    button(page, "Use these settings for all files").click()
    page.reload()
    archive = zipfile.ZipFile(downloaded(page, button(page, "Download all")).path())
    assert len(archive.namelist()) == 3
    wanted = seaglass.enhance(murky_reef(1), "fusion", 0.5)
    assert np.array_equal(Image.open(archive.open("dive/day 2/a.png")), wanted)
    assert_fits_a_phone(page)


def test_the_sample_needs_only_a_keyboard(page):
    button(page, "Try a sample").wait_for()
    for _ in range(6):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.locator(".compare").wait_for()
    reached = []
    while "Blue water" not in "".join(reached[-1:]):
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.outerHTML"))
        assert len(reached) < 20
    for control in ('role="slider"', 'type="radio"', 'id="strength"', "Download all"):
        assert control in "".join(reached)
    page.keyboard.press("ArrowDown")
    expect(page.locator(".about[aria-current]")).to_contain_text("Green water")


def test_a_video_shows_progress_and_can_be_cancelled(page, client, tmp_path):
    # A frame a second makes a slow method look at every one, so this job is long.
    frames, times = video.panning(1) * 600, range(0, 600 * 30_000, 30_000)
    long = video.write_clip(tmp_path / "long.mp4", frames, times=times)
    choose(page, "Choose files", [long, video.write_clip(tmp_path / "short.mp4", sound="aac")])
    page.get_by_role("radio", name="SCNet").check()
    button(page, "Download").click()
    expect(row(page, "long.mp4")).to_contain_text(re.compile(r"Restoring, \d+%"))
    button(page, "Cancel").click()
    expect(row(page, "long.mp4")).to_contain_text("Cancelled")
    eventually(lambda: sorted(path.name for path in client.files()) == ["long.mp4", "short.mp4"])

    row(page, "short.mp4").click()
    assert len(video.read_frames(downloaded(page, button(page, "Download")).path())) == 12
    button(page, "Play").click()
    expect(page.locator("video")).to_have_js_property("videoWidth", 192)
    page.locator("video").dispatch_event("error")
    expect(page.get_by_text("This browser cannot play")).to_be_visible()


def test_match(page, tmp_path):
    page.get_by_role("link", name="Match").click()
    button(page, "Try a sample").click()
    verdict, canvas = page.locator(".verdict:visible"), page.locator("canvas:visible")
    expect(verdict).to_contain_text(re.compile(r"Confidence(0\.[5-9]|1\.0).*turned by-17[12]"))
    eventually(lambda: (np.ptp(seen(canvas), axis=2) > 100).sum() > 1000)  # coloured points

    page.get_by_role("radio", name="Swipe").check()
    divider = page.get_by_role("slider", name="A and B")
    middle = np.s_[180:380, 330:480, 0]
    divider.press("End")
    a = seen(canvas)[middle]
    divider.press("Home")
    b = seen(canvas)[middle]
    wreck_a, wreck_b = (np.median(np.argwhere(picture > 240), axis=0) for picture in (a, b))
    assert np.abs(wreck_a - wreck_b).max() < 25 < np.abs(a - b).max()
    page.get_by_role("radio", name="Blink").check()
    for wanted in (a, b):
        eventually(lambda wanted=wanted: np.array_equal(seen(canvas)[middle], wanted))
    result = downloaded(page, page.get_by_role("link", name="JSON"))
    assert seaglass.Match.load(result.path()).found

    write_picture(tmp_path / "blank.png", np.full((200, 200), 90, np.uint8))
    drop(page, tmp_path / "blank.png")
    expect(verdict).to_contain_text(re.compile("No match.*B is blank"))
    button(page, "Swap A and B").click()
    expect(verdict).to_contain_text("A is blank")
    assert_fits_a_phone(page)


def test_mosaic(page):
    page.get_by_role("link", name="Mosaic").click()
    button(page, "Try a sample").click()
    button(page, "Cancel").click()
    button(page, "Make the mosaic").click()
    expect(page.get_by_text("4 lines, aligned")).to_be_visible()
    canvas, geotiff = page.locator("canvas:visible"), page.get_by_role("link", name="GeoTIFF")
    page.get_by_label("Tracks").uncheck()

    def grid_position(x, y):
        canvas.click(position={"x": x, "y": y})
        text = page.locator(".position:has(strong)").inner_text()
        button(page, "Close the position").click()
        latitude, longitude = map(float, re.match(r"(\S+), (\S+)", text).groups())
        return np.array(to_grid(longitude, latitude))

    with rasterio.open(downloaded(page, geotiff).path()) as raster:
        to_grid = Transformer.from_crs(4326, raster.crs, always_xy=True).transform
        canvas.press("+")
        canvas.press("ArrowRight")
        corner, far = grid_position(350, 200), grid_position(650, 500)
        window = raster.window(corner[0], far[1], far[0], corner[1])
        wanted = raster.read(1, window=window, out_shape=(300, 300)).ravel()

    def likeness():
        return np.corrcoef(seen(canvas)[200:500, 350:650, 0].ravel(), wanted)[0, 1]

    # What is on the screen between two clicks is what the GeoTIFF has between their positions.
    eventually(lambda: likeness() > 0.7, 20)
    bar = page.locator(".scale .bar")
    metres_per_px = float(bar.inner_text().split()[0]) / bar.bounding_box()["width"]
    assert metres_per_px * 300 == pytest.approx(far[0] - corner[0], rel=0.02)
    page.get_by_role("radio", name="Navigation only").check()
    eventually(lambda: 0 < abs(likeness()) < 0.5, 20)
    assert downloaded(page, geotiff).suggested_filename == "mosaic-navigation-only.tif"

    button(page, "Inspect ties, worst first").click()
    for patch in page.locator(".patches img").all():
        expect(patch).to_have_js_property("naturalWidth", 160)
    button(page, "Close the tie").click()
    canvas.click()  # the map has moved to that tie
    expect(page.locator(".patches img:visible")).to_have_count(2)
    button(page, "Reject this tie").click()
    button(page, "Solve again").click()
    expect(button(page, "Solve again")).to_be_hidden()
    listed = downloaded(page, page.get_by_role("link", name="Download the list")).path()
    report = downloaded(page, page.get_by_role("link", name="Report")).path().read_text()
    assert re.findall(r'"(t\w+)", "status": "rejected"', report) == listed.read_text().split() != []
    assert_fits_a_phone(page)


def test_logs_in_metres_ask_for_their_grid(page, tmp_path):
    pings = logs.Pings(count=200)
    pings.x, pings.y = np.full(200, 500_000.0), 6_000_000 + np.arange(200) * 0.5
    header, records = logs.xtf(pings)
    logs.write(tmp_path / "metres.xtf", header[:164] + bytes(2) + header[166:], records)
    page.get_by_role("link", name="Mosaic").click()
    drop(page, tmp_path / "metres.xtf")
    expect(row(page, "metres.xtf")).to_contain_text("Its positions are in metres")
    expect(page.get_by_label("Map grid")).to_be_focused()
    page.keyboard.type("32632\n")
    expect(page.locator(".verdict:visible")).to_contain_text("EPSG:32632")


def test_a_sonars_card_can_be_dropped_whole(page, tmp_path):
    logs.write_humminbird(tmp_path / "card" / "RECORD", logs.Pings(count=200))
    for name in ("RECORD/R00001/B002.IDX", "settings.dat"):
        (tmp_path / "card" / name).write_text("other")
    page.get_by_role("link", name="Mosaic").click()
    choose(page, "Choose a folder", tmp_path / "card")
    expect(page.get_by_text("1 line, by navigation only")).to_be_visible()
    expect(page.locator(".file .name:visible")).to_have_text(["card/RECORD/R00001.DAT"])
