import numpy as np
import pytest
import rasterio
from pyproj import Transformer
from support import logs
from support.surveys import SMALL

import seaglass
from seaglass.jobs.demo_match import demo_passes
from seaglass.simulation.survey import simulate_survey
from seaglass.web.messages import plain


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    return simulate_survey(tmp_path_factory.mktemp("survey"), SMALL)


def mosaic(client, **settings):
    assert client.call("POST", "mosaic/start", settings).status == 204
    return client.state("mosaic")


def test_a_match_is_the_commands(client, command, tmp_path):
    a, b, result, warp = (tmp_path / name for name in ("a.png", "b.png", "m.json", "w.png"))
    demo_passes(a, b)
    client.add("match/images/a", a, "pass.png")
    client.add("match/images/b", b, "pass.png")
    client.call("POST", "match/start", {"method": "dense"})
    command("match", a, b, "-o", result, "--warp", warp)
    points = np.array(client.state("match")["result"]["points"])
    assert client.get("match/results/result").content == result.read_bytes()
    assert client.get("match/results/warp").content == warp.read_bytes()
    errors = seaglass.Match.load(result).a_to_b(points[:, :2]) - points[:, 2:]
    assert np.median(np.hypot(*errors.T)) < 2

    client.call("DELETE", "match/images/b")
    assert client.state("match")["result"] is None
    assert client.call("GET", "match/results/warp").status == 404


def test_a_mosaic_with_rejected_ties_is_the_commands(client, command, survey, tmp_path):
    for log in survey.logs:
        client.add("mosaic/logs", log, f"site/{log.name}")
    first = mosaic(client, resolution_m="0,1")["result"]["layers"]
    ties = client.get(f"mosaic/layers/{first['aligned']}/chart").json["ties"]
    for tie in ties[:30]:
        client.call("PUT", f"mosaic/rejected/{tie['id']}")
    assert client.call("PUT", "mosaic/rejected/t000000000000").status == 404
    unsolved = client.get(f"mosaic/layers/{first['aligned']}/files/mosaic").content
    client.call("POST", "mosaic/solve")
    result = client.state("mosaic")["result"]
    layer = f"mosaic/layers/{result['layers']['aligned']}"
    assert not result["ties_changed"]

    (tmp_path / "rejected-ties.txt").write_bytes(client.get("mosaic/rejected").content)
    places = {"LOGS": survey.logs[0].parent} | {
        name: tmp_path / name for name in ("mosaic.tif", "rejected-ties.txt")
    }
    assert command(*(places.get(word, word) for word in result["command"].split()[1:]))[0] == 0
    solved = client.get(f"{layer}/files/mosaic").content
    assert unsolved != solved == (tmp_path / "mosaic.tif").read_bytes()

    with rasterio.open(tmp_path / "mosaic.tif") as raster:
        grey, (east, north) = raster.read(1), raster.xy(10, 20)
        lonlat = Transformer.from_crs(raster.crs, 4326, always_xy=True).transform(east, north)
    assert np.array_equal(client.get(f"{layer}/tiles/0/1/0").pixels, grey[:512, 512:1024])
    halved = grey[:512, :512].reshape(256, 2, 256, 2).mean(axis=(1, 3))
    assert np.median(np.abs(client.get(f"{layer}/tiles/1/0/0").pixels[:256, :256] - halved)) < 4
    assert client.call("GET", f"{layer}/tiles/0/99/0").status == 404
    place = client.get("mosaic/position", east=east, north=north).json
    assert (place["longitude"], place["latitude"]) == pytest.approx(lonlat, abs=1e-9)
    assert client.call("GET", "mosaic/position", east="nan", north=0).status == 400


def test_two_logs_of_one_name_both_count_but_a_copy_does_not(client, survey):
    assert [client.add("mosaic/logs", log, "a.xtf").status for log in survey.logs[:2]] == [204] * 2
    assert client.add("mosaic/logs", survey.logs[1], "b/a.xtf").json == {
        "error": "This file is here already."
    }
    client.call("PUT", "mosaic/logs", b"not pings", name="bad.xtf")
    state = mosaic(client)
    assert {log["name"]: bool(log["error"]) for log in state["logs"]} == {
        "a.xtf": False,
        "2/a.xtf": False,
        "bad.xtf": True,
    }
    assert state["result"]["lines"] == 2
    client.call("DELETE", "mosaic/log", name="a.xtf")
    assert client.state("mosaic")["result"]["logs_changed"]


@pytest.mark.parametrize("folder", ["R00001/", ""])
def test_a_humminbird_recording_is_one_log_with_or_without_its_folder(client, tmp_path, folder):
    client.add("mosaic/logs", logs.write_humminbird(tmp_path, logs.Pings(count=200)))
    assert "Copy the folder R00001" in mosaic(client)["logs"][0]["error"]
    for beam in (tmp_path / "R00001").iterdir():
        client.add("mosaic/logs", beam, folder + beam.name)
    state = mosaic(client)
    assert [(log["name"], log["error"]) for log in state["logs"]] == [("R00001.DAT", None)]
    assert state["result"]["crs"] == "EPSG:32719"
    client.call("DELETE", "mosaic/log", name="R00001.DAT")
    assert client.state("mosaic")["logs"] == []


@pytest.mark.parametrize(
    ("typed", "cause"),
    [({"crs": "4326"}, "not a grid in metres"), ({"layback_m": "far"}, '"far" is not a number')],
)
def test_a_wrong_setting_is_refused_at_once(client, typed, cause):
    assert cause in client.call("POST", "mosaic/start", typed).json["error"]


def test_messages_name_settings_and_no_work_folder():
    assert plain("Or use --resolution 0.5.") == "Or use the setting “Pixel size” at 0.5."
    where = "/home/a b/seaglass-page-x_1/0123456789abcdef/day/a.xtf"
    assert plain(f"{where}: and/or more") == "day/a.xtf: and/or more"
