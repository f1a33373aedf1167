"""How quickly the page answers, timed inside headless Chromium on the same cores as the server."""

import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import psutil
from harness import DATA, SEAGLASS, print_table, run_process
from playwright.sync_api import sync_playwright
from video_clips import reef_frames, write_clip

SURVEY = DATA / "sonar" / "survey"
# Each clock stops once the frame that holds the new picture has been drawn.
CLOCKS = """
window.newPicture = () => new Promise((resolve) => {
  const after = document.querySelector(".after");
  const old = after.ariaLabel; // it names the strength on show
  const watcher = new MutationObserver(() => {
    if (after.ariaLabel === old) return;
    watcher.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
  });
  watcher.observe(after, { attributes: true });
});
window.timed = async (control, change) => {
  const [start, shown] = [performance.now(), newPicture()];
  change(document.querySelector(control));
  return (await shown) - start;
};
addEventListener("drop", () => {
  const start = performance.now();
  window.firstPreview = newPicture().then((end) => end - start);
}, true);
"""
MOVE_STRENGTH = """() => timed("#strength", (slider) => {
  slider.value = (slider.valueAsNumber + 0.35) % 1.5;
  slider.dispatchEvent(new Event("input"));
})"""


@contextmanager
def fresh_page(browser):
    """A server that has just started, and so has nothing loaded."""
    line = [SEAGLASS, "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        try:
            with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
                context.add_init_script(CLOCKS)
                context.set_default_timeout(300_000)
                page = context.new_page()
                page.goto(server.stderr.readline().split()[-1])
                page.get_by_text("Bring the colour back").wait_for()
                yield page, psutil.Process(server.pid)
        finally:
            server.terminate()


def drop(page, path):
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 150, "y": 300, "data": data})


def first_preview_ms(page, photo):
    drop(page, photo)
    return page.evaluate("firstPreview")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def show(page, view):
    page.get_by_role("link", name=view).click()


def first_previews(browser, photos, scratch):
    rows = []
    for name, photo in photos.items():
        times = []
        for _ in range(3):
            with fresh_page(browser) as (page, server):
                times.append(first_preview_ms(page, photo))
                megabytes = server.memory_info().rss / 2**20
        seconds = run_process(SEAGLASS, "enhance", photo, "-o", scratch / "out", "--overwrite")[0]
        size = f"{name}, {photo.stat().st_size / 1e6:.0f} MB"
        rows.append([size, f"{median(times) / 1000:.2f} s", f"{seconds:.2f} s", f"{megabytes:.0f}"])
    print_table(["Photo", "Drop to first preview", "`seaglass enhance`", "Server, MB"], rows)


def strength_row(page, name, is_busy=lambda: True):
    """Only the changes that ended while the job still ran. The first may wait for the server."""
    times = []
    while len(times) < 60:
        taken = page.evaluate(MOVE_STRENGTH)
        if not is_busy():
            break
        times.append(taken)
        time.sleep(0.05)
    return [name, len(times), *(f"{ms:.0f} ms" for ms in np.percentile(times, [50, 95, 100]))]


def cancel_ms(page, server):
    """From the click until the process that ran the job has ended."""
    worker = max(server.children(), key=lambda child: child.create_time())
    start = time.perf_counter()
    button(page, "Cancel").dispatch_event("click")
    while worker.is_running():
        time.sleep(0.002)
    return f"{1000 * (time.perf_counter() - start):.0f} ms"


def responsiveness(browser, photo, clip):
    with fresh_page(browser) as (page, server):

        def is_busy(view):
            return lambda: page.locator(f'nav a.working[href="#{view}"]').count() > 0

        first_preview_ms(page, photo)
        rows = [[*strength_row(page, "No job"), ""]]

        drop(page, clip)
        page.get_by_role("button", name=f"{clip.name} 0:").click()
        button(page, "Download").click()
        page.get_by_text("Restoring, ").wait_for()
        page.get_by_role("button", name=f"{photo.name} 6000").click()
        row = strength_row(page, "1080p video", is_busy("photos"))
        rows.append([*row, cancel_ms(page, server)])

        show(page, "Mosaic")
        drop(page, SURVEY)
        button(page, "Cancel").wait_for()
        show(page, "Photos")
        page.get_by_role("button", name=f"{clip.name} 0:").click()
        page.get_by_role("button", name=f"{photo.name} 6000").click()
        row = strength_row(page, "Mosaic", is_busy("mosaic"))
        show(page, "Mosaic")
        page.get_by_text("Settings", exact=True).click()
        page.get_by_text("lines, aligned").wait_for()
        button(page, "Apply and make the mosaic").click()
        page.get_by_text("Matching, ").wait_for()
        rows.append([*row, cancel_ms(page, server)])
    header = ["Meanwhile", "Strength changes", "Median", "95th percentile", "Worst", "Cancel"]
    print_table(header, rows)


def whole_jobs(browser, clip, scratch):
    with fresh_page(browser) as (page, _):
        start = time.perf_counter()
        drop(page, clip)
        with page.expect_download():
            button(page, "Download").click()
        video_s = time.perf_counter() - start
        show(page, "Mosaic")
        start = time.perf_counter()
        drop(page, SURVEY)
        page.get_by_label("The mosaic").wait_for()
        mosaic_s = time.perf_counter() - start
    commands = [
        ("15 s of 1080p", video_s, ["enhance", clip, "-o", scratch / "out.mp4"]),
        ("Mosaic of four lines", mosaic_s, ["mosaic", SURVEY, "-o", scratch / "site.tif"]),
    ]
    rows = [
        [name, f"{seconds:.1f} s", f"{run_process(SEAGLASS, *line)[0]:.1f} s"]
        for name, seconds, line in commands
    ]
    print_table(["From drop to result", "Page", "Command"], rows)


def write_photos(scratch):
    """Grain gives an enlarged photo the file size of a camera's own."""
    small = DATA / "photos" / "camera" / "reef_6mp.jpg"
    large = cv2.resize(cv2.imread(str(small)), (6000, 4000))
    large = cv2.add(large, np.random.default_rng(0).integers(0, 14, large.shape, np.uint8))
    cv2.imwrite(str(scratch / "24.jpg"), large, [cv2.IMWRITE_JPEG_QUALITY, 97])
    cv2.imwrite(str(scratch / "24.tif"), large * np.uint16(257), [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    return {
        "6 MP JPEG": small,
        "24 MP JPEG": scratch / "24.jpg",
        "24 MP 16-bit TIFF": scratch / "24.tif",
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, sync_playwright() as driver:
        folder = Path(name)
        photos = write_photos(folder)
        video = write_clip(folder / "dive.mp4", reef_frames(450, 1920, 1080), 1920, 1080)
        flags = ["--disable-gpu", "--disable-background-networking"]
        chromium = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        first_previews(chromium, photos, folder)
        responsiveness(chromium, photos["24 MP JPEG"], video)
        whole_jobs(chromium, video, folder)
