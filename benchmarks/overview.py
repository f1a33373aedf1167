"""Every feature through the library, the command and the page, on a usual and a tenfold input.

Name features to run only those: `python benchmarks/overview.py photo match`.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pyxtf
from harness import DATA, SEAGLASS, print_table, run_process
from match_speed import opencv_sift
from video_clips import reef_frames, transcode, write_clip

import seaglass
from seaglass.media.photo import write_picture
from seaglass.simulation.seabed import make_seabed
from seaglass.simulation.sidescan_pairs import simulate_pair
from seaglass.simulation.survey import Plan, simulate_survey
from seaglass.web.server import open_page

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.page import Client

SEED = 4242  # used nowhere else
Call = Callable[[], object]


@dataclass
class Case:
    name: str
    library: Call
    command: list[object]
    page: Callable[[Client], object] | None = None
    baseline: tuple[str, Call] | None = None


def through_photo_view(source, method, client):
    key = client.add("photos/files", source).json["id"]
    client.call("POST", "photos/restore", {key: {"method": method, "strength": 1}})
    client.state("photos")
    client.get(f"photos/files/{key}/result")
    client.call("DELETE", "photos/files")


def restoring(name, source, target, method, baseline):
    return Case(
        name,
        partial(seaglass.enhance_files, source, target, seaglass.EnhanceOptions(method)),
        ["enhance", source, "-o", target, "--method", method],
        partial(through_photo_view, source, method),
        baseline,
    )


def photo(folder, out, scale):
    source, target = folder / "photo.jpg", out / "photo.jpg"
    reef = cv2.imread(str(DATA / "photos" / "camera" / "reef_6mp.jpg"))[:, ::-1]
    size = [round(side * scale**0.5) for side in (3000, 2000)]
    cv2.imwrite(str(source), cv2.resize(reef, size))
    copy = "OpenCV copy", lambda: cv2.imwrite(str(target), cv2.imread(str(source)))
    for method in ("fast", "scnet", "fusion"):
        yield restoring(f"`{method}`, {6 * scale} MP", source, target, method, copy)


def video(folder, out, scale):
    source = write_clip(folder / "dive.mp4", reef_frames(60 * scale, 1280, 720), 1280, 720)
    plain = "transcode", partial(transcode, source, out / "dive.mp4")
    yield restoring(f"Video, {2 * scale} s of 720p", source, out / "dive.mp4", "fast", plain)


def passes(folder, scale):
    length_m = 88 * scale
    seabed = make_seabed(120, length_m + 60, seed=SEED, origin_m=(-60, -length_m / 2 - 30))
    pair = simulate_pair(SEED, size_m=(76, length_m), seabed=seabed)
    greys = [np.clip(view.image * 120, 1, 255).astype(np.uint8) for view in (pair.a, pair.b)]
    for name, grey in zip("ab", greys, strict=True):
        write_picture(folder / f"{name}.png", grey, overwrite=True)
    return folder / "a.png", folder / "b.png", greys, "{1} x {0:,}".format(*greys[0].shape)


def match(folder, out, scale):
    a, b, greys, size = passes(folder, scale)

    def page(method, client):
        client.add("match/images/a", a)
        client.add("match/images/b", b)
        client.call("POST", "match/start", {"method": method})
        assert client.state("match")["result"]
        client.call("DELETE", "match/images")

    for method in ("dense", "sift-tfeat"):
        yield Case(
            f"`{method}`, {size}",
            partial(seaglass.match, a, b, method),
            ["match", a, b, "-o", out / "match.json", "--method", method],
            partial(page, method),
            ("OpenCV SIFT", partial(opencv_sift, *greys)),
        )


def stylize(folder, out, scale):
    a, _, _, size = passes(folder, scale)
    line = ["stylize", a, "-o", out / "styled.png"]
    yield Case(f"Restyle, {size}", partial(seaglass.stylize_file, a, out / "styled.png"), line)


def logs(folder, out, scale):
    plan = Plan(lines=1, crossing_lines=0, length_m=400 * scale, targets=0, seed=SEED)
    (log,) = simulate_survey(folder / "log", plan).logs
    size = f"{log.stat().st_size / 1e6:.0f} MB"
    read = "pyxtf", partial(pyxtf.xtf_read, str(log))
    yield Case(f"Info, {size}", partial(seaglass.info, log), ["info", log], None, read)
    draw = partial(seaglass.waterfall, log, out / "line.png")
    yield Case(f"Waterfall, {size}", draw, ["waterfall", log, "-o", out / "line.png"], None, read)


def mosaic(folder, out, scale):
    plan = Plan(lines=2, crossing_lines=0, seed=SEED)
    plan = plan if scale == 1 else replace(plan, lines=5, length_m=4 * plan.length_m)
    survey = simulate_survey(folder / "survey", plan).logs

    def page(client):
        for log in survey:
            client.add("mosaic/logs", log)
        client.call("POST", "mosaic/start", {})
        assert client.state("mosaic")["result"]
        client.call("DELETE", "mosaic/logs")

    run = partial(seaglass.mosaic, survey, out / "site.tif")
    yield Case(
        f"Mosaic, {plan.lines} lines of {plan.length_m:.0f} m",
        run,
        ["mosaic", *survey, "-o", out / "site.tif"],
        page,
        ("`--no-align`", partial(run, align=False)),
    )


def measured(case, out, client, warm_up):
    """The library and the page are timed once loaded; the command includes its start."""

    def clear():
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()

    def timed(call):
        for _ in range(1 + warm_up):
            clear()
            start = time.perf_counter()
            call()
        return f"{time.perf_counter() - start:.2f}"

    baseline = f"{timed(case.baseline[1])}, {case.baseline[0]}" if case.baseline else ""
    library, page = timed(case.library), timed(partial(case.page, client)) if case.page else ""
    clear()
    seconds, megabytes = run_process(SEAGLASS, *case.command)
    return [case.name, baseline, library, f"{seconds:.2f}", page, f"{megabytes:.0f}"]


if __name__ == "__main__":
    features = {each.__name__: each for each in (photo, video, match, stylize, logs, mosaic)}
    rows = []
    with open_page(0) as address:
        for name in sys.argv[1:] or features:
            for scale in (1, 10):
                with tempfile.TemporaryDirectory() as scratch:
                    out, client = Path(scratch, "out"), Client(address, Path(scratch))
                    cases = features[name](Path(scratch), out, scale)
                    rows += [measured(case, out, client, scale == 1) for case in cases]
    print_table(["Seconds", "Baseline", "Library", "Command", "Page", "Command's peak MB"], rows)
