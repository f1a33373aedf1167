"""Live sources and receivers on the loopback interface."""

import io
import socket
import struct
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import count
from threading import Event, Thread

import av
from support.video import panning

_SDP = "v=0\r\ns=reef\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\n"


def free_port(kind=socket.SOCK_DGRAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def udp_address():
    return f"udp://127.0.0.1:{free_port()}?localaddr=127.0.0.1"


def _play(output, stop, sound=False, codec="libx264"):
    """Send a reef at 30 frames/s until `stop` is set."""
    options = {"tune": "zerolatency", "preset": "ultrafast", "g": "10"}
    if codec == "libx265":
        options["x265-params"] = "log-level=none"
    video = output.add_stream(codec, 30, options, width=192, height=128)
    audio = sound and output.add_stream("aac", 48_000, layout="mono")
    frames, start = panning(), time.monotonic()
    for index in count():
        if stop.wait(start + index / 30 - time.monotonic()):
            return
        frame = frames[index % len(frames)]
        frame.pts, frame.time_base = index, Fraction(1, 30)
        output.mux(video.encode(frame))
        if audio:
            samples = av.AudioFrame("s16", "mono", 1600)
            samples.planes[0].update(bytes(samples.planes[0].buffer_size))
            samples.sample_rate, samples.pts = 48_000, 1600 * index
            output.mux(audio.encode(samples))


@contextmanager
def _running(work):
    stop = Event()
    thread = Thread(target=work, args=[stop], daemon=True)
    thread.start()
    try:
        yield stop
    finally:
        stop.set()
        thread.join(5)


@contextmanager
def udp_feed(address=None):
    """Gives the address to listen at, and an event that silences the feed."""
    address = address or udp_address()

    def send(stop):
        options = {"pkt_size": "1316", "flush_packets": "1"}
        with av.open(address, "w", "mpegts", container_options=options) as output:
            _play(output, stop, sound=True)

    with _running(send) as stop:
        yield address, stop


@contextmanager
def rtp_feed(codec):
    """Gives the address at which bare RTP arrives, as from a small ROV."""
    address = udp_address()

    def send(stop):
        options = {"pkt_size": "1200", "rtpflags": "skip_rtcp"}
        with av.open(address, "w", "rtp", container_options=options) as output:
            _play(output, stop, codec=codec)

    with _running(send):
        yield address


@contextmanager
def rtsp_camera():
    """Gives the address of a camera that serves one client over TCP (RFC 2326)."""

    def serve(stop):
        with suppress(OSError), listener.accept()[0] as client, client.makefile() as requests:
            method = None
            while method != "PLAY":
                lines = list(iter(lambda: requests.readline().strip(), ""))
                method = lines[0].split()[0]
                head = [line for line in lines if line.startswith(("CSeq", "Transport"))]
                body = _SDP if method == "DESCRIBE" else ""
                head = ["RTSP/1.0 200 OK", *head, "Session: 1", f"Content-Length: {len(body)}"]
                client.sendall("\r\n".join([*head, "", body]).encode())

            class Interleaved(io.RawIOBase):
                def write(self, data):
                    with suppress(OSError):
                        client.sendall(struct.pack(">cBH", b"$", 0, len(data)) + data)
                    return len(data)

                def writable(self):
                    return True

            options = {"packetsize": "1400", "rtpflags": "skip_rtcp"}
            with av.open(Interleaved(), "w", "rtp", container_options=options) as output:
                _play(output, stop)

    with socket.create_server(("127.0.0.1", 0)) as listener, _running(serve):
        yield f"rtsp://pilot:secret@127.0.0.1:{listener.getsockname()[1]}/reef"
