import struct
import warnings

import numpy as np
import pytest
import pyxtf
import sllib
from support import logs
from support.logs import FORMATS, Pings, write

from seaglass.core.errors import FileError
from seaglass.sonar.log import reach_m
from seaglass.sonar.readers import find_logs, read_log
from seaglass.sonar.swath import side_scan

PINGS = Pings()


def everything(channel):
    return channel.samples(slice(None))


def assert_holds(log, pings=PINGS):
    port, starboard = log.channels
    assert (port.side, starboard.side) == ("port", "starboard")
    np.testing.assert_array_equal(everything(port), pings.port)
    np.testing.assert_array_equal(everything(starboard), pings.starboard)
    assert log.skipped.damaged_bytes == 0


@pytest.mark.parametrize("name", ["a.xtf", "a.jsf", "a.sl2", "a.sl3", "R00001.DAT"])
def test_every_format_gives_the_same_pings(tmp_path, name):
    if name in FORMATS:
        log = read_log(write(tmp_path / name.upper(), *FORMATS[name](PINGS)))
        np.testing.assert_allclose(reach_m(log.channels[0].pings), PINGS.range_m, rtol=1e-4)
    else:
        log = read_log(logs.write_humminbird(tmp_path, PINGS))
    assert_holds(log)
    for channel in log.channels:
        for field, tolerance in {"time_s": 1e-3, "x": 1e-5, "y": 1e-5, "heading_deg": 0.01}.items():
            np.testing.assert_allclose(channel.pings[field], getattr(PINGS, field), 0, tolerance)
        np.testing.assert_allclose(channel.pings["altitude_m"], PINGS.altitude_m, rtol=1e-5)
        assert channel.frequency_khz == {"a.xtf": 400, "a.jsf": 850}.get(name, 455)


@pytest.mark.parametrize("dtype", ["u1", "<u2", "<i2", "<u4", "<f4"])
def test_xtf_sample_types(tmp_path, dtype):
    assert_holds(read_log(write(tmp_path / "a.xtf", *logs.xtf(PINGS, dtype))))


def test_xtf_floats_that_the_header_does_not_declare(tmp_path):
    header, records = logs.xtf(PINGS, "<u4")[0], logs.xtf(PINGS, "<f4")[1]
    assert_holds(read_log(write(tmp_path / "a.xtf", header, records)))


def test_xtf_from_the_isis_that_pads_each_channel(tmp_path):
    pings = Pings(samples=50)
    header, records = logs.xtf(pings, "u1", (10, "<I", 512))
    padded = [own[:370] + bytes(14) + own[370:] + bytes(14) for own in records]
    path = write(tmp_path / "a.xtf", header[:10] + b"305" + header[13:], padded)
    assert_holds(read_log(path), pings)


def test_xtf_port_samples_stored_near_to_far(tmp_path):
    backwards = Pings()
    backwards.port = backwards.port[:, ::-1]
    assert_holds(read_log(write(tmp_path / "a.xtf", *logs.xtf(backwards))))


def test_xtf_with_two_frequencies_behind_other_channels(tmp_path):
    kinds = [(0, 4), (0, 12), (0, 33), (2, 900), (1, 900), (2, 400), (1, 400)]
    header = logs.xtf_header([(kind, khz, "<u2") for kind, khz in kinds])
    records = []
    for index in range(PINGS.count):
        port, starboard = PINGS.port[index, ::-1], PINGS.starboard[index]
        stored = [starboard] * 3 + [2 * starboard, 2 * port, starboard, port]
        ranges_m = [30, 30, 30, 20, 20, 30, 30]
        traces = [(k, ranges_m[k], own.astype("<u2")) for k, own in enumerate(stored)]
        records.append(logs.xtf_ping(PINGS, index, traces))
    log = read_log(write(tmp_path / "a.xtf", header, records))
    for asked, khz, gain in [(None, 400, 1), (850, 900, 2)]:
        swath = side_scan(log, asked)
        assert swath.frequency_khz == khz
        np.testing.assert_array_equal(everything(swath.beams["port"].channel), gain * PINGS.port)
    with pytest.raises(FileError, match="400 kHz and 900 kHz"):
        side_scan(log, 100)


def test_xtf_with_one_side_whose_range_and_length_change(tmp_path):
    lengths = [64] * 6 + [32] * 6
    records = [
        logs.xtf_ping(PINGS, i, [(0, 30 * n / 64, PINGS.port[i, :n][::-1].astype("u1"))])
        for i, n in enumerate(lengths)
    ]
    path = write(tmp_path / "a.xtf", logs.xtf_header([(1, 400, "u1")]), records)
    (port,) = read_log(path).channels
    expected = np.where(np.arange(64) < np.c_[lengths], PINGS.port, np.nan)
    np.testing.assert_array_equal(everything(port), expected)
    np.testing.assert_allclose(reach_m(port.pings), [30] * 6 + [15] * 6)


def test_xtf_positions_from_navigation_packets(tmp_path):
    header, records = logs.xtf(PINGS, "<u2", (160, "<dd", 0, 0))
    for index, record in enumerate(records):
        ticks = (21, "<Hdd", record[21] * 100, PINGS.y[index], PINGS.x[index])
        fix = logs.pack(64, (0, "<HB7xI7s", 0xFACE, 107, 64, record[14:21]), ticks)
        records[index] = fix + record
    log = read_log(write(tmp_path / "a.xtf", header, records))
    np.testing.assert_array_equal(log.channels[0].pings["y"], PINGS.y)


@pytest.mark.parametrize(
    ("fields", "layback_m"),
    [
        ([(184, "<f", 25)], 25),
        ([(184, "<f", 25), (128, "<dd", -33.4998, -70.25)], 0),  # the fish is already placed
        ([(160, "<dd", 0, 0), (128, "<dd", -33.5, -70.25), (182, "<H", 50), (192, "<f", 30)], 40),
    ],
)
def test_xtf_layback_is_applied_once(tmp_path, fields, layback_m):
    log = read_log(write(tmp_path / "a.xtf", *logs.xtf(PINGS, "<u2", *fields)))
    np.testing.assert_allclose(log.channels[0].pings["layback_m"], layback_m)


def test_jsf_analytic_samples_metres_and_offsets(tmp_path):
    analytic = Pings()
    analytic.port, analytic.starboard = (
        np.stack([3 * side, -4 * side], axis=-1) for side in (PINGS.port, PINGS.starboard)
    )
    fields = (34, "<hhh", 1, 250, -100), (80, "<iih", 4_300_005, 62_000_000, 3), (228, "<f", 12)
    log = read_log(write(tmp_path / "a.jsf", *logs.jsf(analytic, *fields)))
    np.testing.assert_allclose(everything(log.channels[0]), 5 * PINGS.port)
    first = log.channels[0].pings[["x", "y", "forward_m", "starboard_m", "layback_m"]][0]
    assert first.tolist() == pytest.approx((430_000.5, 6_200_000, -2.5, -1, 12))
    assert not log.in_degrees


@pytest.mark.parametrize(
    ("kind", "content", "is_valid"),
    [
        (2002, b"$GPGGA,221320,3330.0000,S,07015.0000,W,1,08,0.9,5.4,M,46.9,M,,*47", True),
        (2002, b"$GPGGA,221320,3330.0000,S,07015.0000,W,0,00,,,M,,M,,*47", False),
        (2002, b"$GNRMC,221320,A,3330.00,S,07015.00,W,0,84.4,141123,,*6A", True),
        (2002, b"$GNRMC,221320,V,3330.00,S,07015.00,W,0,84.4,141123,,*6A", False),
        (2002, b"$GPGLL,3330.00,S,07015.00,W*31", True),
        (2002, b"$GPGLL,3330.00,S,07015.00,W,221320,V*31", False),
        (2090, logs.pack(264, (0, "<I", 0b110), (16, "<dd", -33.5, -70.25)), True),
        (2091, logs.pack(88, (0, "<I", 0b111), (16, "<dd", -33.5, -70.25)), True),
        (2091, logs.pack(88, (0, "<I", 0b001), (16, "<dd", -33.5, -70.25)), False),
    ],
    ids=lambda value: value[:6].hex() if isinstance(value, bytes) else None,
)
def test_jsf_positions_from_other_messages(tmp_path, kind, content, is_valid):
    _, records = logs.jsf(PINGS, (30, "<H", 0b1001000))
    fix = logs.jsf_message(kind, struct.pack("<ii4x", logs.START_S, 0) + content, 100)
    last = read_log(write(tmp_path / "a.jsf", fix, records)).channels[0].pings[-1]
    np.testing.assert_equal([last["x"], last["y"]], [-70.25, -33.5] if is_valid else [np.nan] * 2)


def test_unknown_packets_are_counted(tmp_path):
    strangers = {
        "a.xtf": logs.pack(320, (0, "<HB7xI", 0xFACE, 199, 320)),
        "a.jsf": logs.jsf_message(199, bytes(30)),
    }
    for name, stranger in strangers.items():
        header, records = FORMATS[name](PINGS)
        log = read_log(write(tmp_path / name, header, [own + stranger for own in records]))
        assert_holds(log)
        assert log.skipped.packets == {"type 199": PINGS.count}


def test_folders_give_each_recording_once(tmp_path):
    recording = logs.write_humminbird(tmp_path / "day 1", PINGS)
    line = write(tmp_path / "day 2" / "A.XTF", *logs.xtf(PINGS))
    for stray in ("notes.dat", "._A.XTF", "$RECYCLE.BIN/old.xtf"):
        write(tmp_path / stray, b"x", [])
    assert find_logs([tmp_path, line]) == [recording, line]


def assert_agrees_with_pyxtf(path):
    with warnings.catch_warnings(action="ignore"):
        packets = pyxtf.xtf_read(str(path))[1][pyxtf.XTFHeaderType.sonar]
    port, starboard = read_log(path).channels
    np.testing.assert_array_equal(everything(port), [own.data[0][::-1] for own in packets])
    np.testing.assert_array_equal(everything(starboard), [own.data[1] for own in packets])
    theirs = [(p.SensorXcoordinate, p.SensorYcoordinate, p.SensorHeading) for p in packets]
    assert port.pings[["x", "y", "heading_deg"]][1:].tolist() == theirs[1:]


def test_xtf_agrees_with_pyxtf(tmp_path):
    assert_agrees_with_pyxtf(write(tmp_path / "a.xtf", *logs.xtf(PINGS)))


@pytest.mark.parametrize("name", ["logs/wreck.xtf", "survey/line170.xtf"])
def test_real_xtf_agrees_with_pyxtf(real_data, name):
    assert_agrees_with_pyxtf(real_data / "sonar" / name)


def assert_agrees_with_sllib(path, channel, beam, half=slice(None)):
    with path.open("rb") as file:
        frames = [frame for frame in sllib.Reader(file) if frame.channel == beam]
    frames = [frame for frame in frames if len(frame.packet) == frame.packetsize]
    np.testing.assert_array_equal(everything(channel), [list(own.packet)[half] for own in frames])
    theirs = [(own.longitude, own.latitude, own.water_depth_m) for own in frames]
    np.testing.assert_allclose(channel.pings[["x", "y", "altitude_m"]].tolist(), theirs, 0, 1e-6)


@pytest.mark.parametrize("name", ["a.sl2", "a.sl3"])
def test_lowrance_agrees_with_sllib(tmp_path, name):
    path = write(tmp_path / name, *FORMATS[name](PINGS))
    assert_agrees_with_sllib(path, read_log(path).channels[1], 5, slice(PINGS.samples, None))


def test_real_lowrance_agrees_with_sllib(real_data):
    path = real_data / "sonar/logs/lowrance.sl2"
    for channel, beam in zip(read_log(path).channels, (0, 2), strict=True):
        assert_agrees_with_sllib(path, channel, beam)


@pytest.mark.parametrize(
    ("name", "pings", "place"),
    [("humminbird/R00001.DAT", 300, (-111.514, 36.879)), ("lowrance.sl2", 111, (32.319, 60.149))],
)
def test_real_fishfinder_logs(real_data, name, pings, place):
    channels = read_log(real_data / "sonar/logs" / name).channels
    assert [(channel.side, len(channel.pings)) for channel in channels] == [("down", pings)] * 2
    assert channels[0].pings[["x", "y"]][5].tolist() == pytest.approx(place, abs=1e-3)
