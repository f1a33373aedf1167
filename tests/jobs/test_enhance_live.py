import json
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import dropwhile, islice
from threading import Thread

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.feeds import free_port, rtp_feed, rtsp_camera, udp_address, udp_feed
from support.video import frame_times, panning, read_frames, read_packets, write_clip
from support.water import murky_reef

import seaglass
from seaglass.media.video import opening, rtp

pytestmark = pytest.mark.filterwarnings("error:.*did not use these options")


def is_restored(frame):
    found = frame.to_ndarray(format="rgb24").mean((0, 1))
    near, far = (
        np.abs(found - rgb.mean((0, 1))).max()
        for rgb in (seaglass.enhance(murky_reef()), murky_reef())
    )
    return near < far / 2


@pytest.mark.parametrize("name", ["dive.mp4", "dive.mkv"])
def test_a_udp_stream_is_recorded_with_its_sound(command, tmp_path, name):
    with udp_feed() as (address, _):
        status, out, _ = command(
            "enhance", address, "-o", tmp_path / name, "--duration", 1.5, "--json"
        )
    frames = read_frames(tmp_path / name)
    assert (status, len(frames)) == (0, json.loads(out)["frames"])
    assert frames[0].time < 0.2 and 1.2 < frames[-1].time < 1.7
    assert is_restored(frames[-1])
    assert read_packets(tmp_path / name, "audio")[-1][0] > 0.8


def test_an_rtsp_camera_is_recorded(command, tmp_path):
    with rtsp_camera() as address:
        status, _, err = command("enhance", address, "-o", tmp_path / "a.mp4", "--duration", 1.5)
    assert status == 0, err
    assert is_restored(read_frames(tmp_path / "a.mp4")[-1])
    assert b"secret" not in err.encode() + (tmp_path / "a.mp4").read_bytes()


@pytest.mark.parametrize("scheme", ["udp", "rtp", "rtsp"])
def test_a_stream_is_sent_on(tmp_path, scheme):
    source = write_clip(tmp_path / "a.mp4", panning(60), sound="aac")
    address, options = udp_address().replace("udp", scheme), {"analyzeduration": "300000"}
    if scheme == "rtp":
        options |= {"localaddr": "127.0.0.1"}
    if scheme == "rtsp":
        address = f"rtsp://127.0.0.1:{free_port(socket.SOCK_STREAM)}/clear"
        options |= {"rtsp_flags": "listen", "listen_timeout": "10"}

    arguments = [sys.executable, "-m", "seaglass", "enhance", source, "-o", address, "--json"]
    with (
        subprocess.Popen(arguments, stdout=subprocess.PIPE) as sender,
        av.open(address, container_options=options, timeout=20) as stream,
    ):
        # FFmpeg spends the first datagram of RTP on learning its kind.
        packets = dropwhile(lambda packet: not packet.is_keyframe, stream.demux(video=0))
        frames = list(islice((frame for packet in packets for frame in packet.decode()), 15))
        report = json.load(sender.stdout)
    assert report["frames"] + report["dropped"] == 60
    assert is_restored(frames[-1])


def test_an_address_of_a_finished_video_is_played_once(tmp_path):
    write_clip(tmp_path / "a.mp4", panning(30), container_options={"movflags": "faststart"})
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.handle_request).start()
        address = f"http://127.0.0.1:{server.server_port}/a.mp4"
        report = seaglass.enhance_live(address, tmp_path / "b.mp4")
    assert (report.frames + report.dropped, report.notes) == (30, ())


def test_a_slow_machine_drops_frames_and_stays_current(tmp_path):
    delays = []

    def dawdle(frame):
        delays.append(time.monotonic() - frame.time)
        time.sleep(0.1)

    with udp_feed() as (address, _):
        report = seaglass.enhance_live(address, tmp_path / "a.mp4", duration_s=4, on_frame=dawdle)
    assert report.dropped > report.frames
    # With no frame dropped, the last would be 8 s later than the first.
    assert delays[-1] - min(delays) < 1.5
    assert frame_times(tmp_path / "a.mp4")[-1] > 3


@pytest.mark.parametrize(("scheme", "codec"), [("udp", "libx264"), ("rtp", "libx265")])
def test_bare_rtp_needs_no_description(tmp_path, scheme, codec):
    with rtp_feed(codec) as address:
        seaglass.enhance_live(address.replace("udp", scheme), tmp_path / "a.mp4", duration_s=0.5)
    assert is_restored(read_frames(tmp_path / "a.mp4")[-1])


@given(st.lists(st.binary(max_size=40).map(lambda rest: b"\x91\x60" + rest) | st.binary()))
def test_any_datagrams_can_be_examined(datagrams):
    found = rtp.identify(datagrams)
    assert found is None or all(datagram[1] & 127 == found[0] for datagram in datagrams)


def test_a_feed_that_breaks_off_goes_on_in_a_new_file(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "FEED_TIMEOUT_S", 1.5)
    (tmp_path / "a-2.mp4").write_text("taken")
    with ExitStack() as feeds:
        address, silence = feeds.enter_context(udp_feed())

        def on_note(note):
            nonlocal silence
            if "Waiting" in note and not (tmp_path / "a-3.mp4").exists():
                _, silence = feeds.enter_context(udp_feed(address))

        report = seaglass.enhance_live(
            address,
            tmp_path / "a.mp4",
            reconnect_s=1,
            on_frame=lambda _: silence.set(),
            on_note=on_note,
        )
    assert report.outputs == (str(tmp_path / "a.mp4"), str(tmp_path / "a-3.mp4"))
    assert sum(len(read_frames(path)) for path in report.outputs) == report.frames
    assert "sent nothing for 1.5 seconds" in report.notes[-1]
    assert (tmp_path / "a-2.mp4").read_text() == "taken"


@pytest.mark.parametrize(
    ("name", "ending"),
    [("a.mp4", signal.SIGINT), ("a.mp4", signal.SIGKILL), ("a.mkv", signal.SIGKILL)],
)
def test_an_interrupted_recording_plays(tmp_path, name, ending):
    target = tmp_path / name
    with udp_feed() as (address, _):
        process = subprocess.Popen(
            [
                sys.executable,
                "-m",
                "seaglass",
                "enhance",
                address,
                "-o",
                target,
                "--duration",
                "30",
            ],
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while process.poll() is None and not (target.exists() and target.stat().st_size > 40_000):
            time.sleep(0.05)
        process.send_signal(ending)
        assert process.wait() == (0 if ending == signal.SIGINT else -ending)
    frames = read_frames(target)
    assert len(frames) >= 5
    assert is_restored(frames[-1])


def test_failures_give_one_line_with_no_password(command, tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "FEED_TIMEOUT_S", 0.3)
    clip, new = write_clip(tmp_path / "a.mp4"), tmp_path / "b.mp4"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        refusing = f"rtsp://pilot:secret@127.0.0.1:{closed.getsockname()[1]}/reef"
        for arguments, status, words in [
            ([refusing, "-o", new], 1, "/reef: cannot be read: Connection refused"),
            ([clip, "-o", refusing], 1, "/reef: cannot be written: Connection refused"),
            ([udp_address(), "-o", new], 1, "sent nothing"),
            ([f"camera:{tmp_path}/none", "-o", new], 1, "cannot be read"),
            ([refusing, "-o", clip], 1, "already exists"),
            ([refusing, "-o", tmp_path / "b.jpg"], 2, "must end in"),
            ([clip, "-o", "nowhere://reef"], 2, "can be sent to udp://"),
            ([refusing, clip, "-o", new], 2, "one input"),
            ([refusing, "-o", new, "--duration", 0], 2, "above 0"),
        ]:
            found, _, err = command("enhance", *arguments)
            assert (found, err.count("\n"), "secret" in err) == (status, 1, False), err
            assert words in err
    assert list(tmp_path.iterdir()) == [clip]
