"""Delay of a live feed, from a camera's UDP socket to a viewer's decoded frame, on loopback.

The camera's packets are encoded beforehand, since a real one does not share this machine's cores.
"""

import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

import av
import numpy as np
from harness import SEAGLASS, print_table
from video_clips import reef_frames, write_clip

FRAMES, SETTLED = 270, 90
SIZES = {"720p": (1280, 720), "1080p": (1920, 1080)}


def address():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return f"udp://127.0.0.1:{probe.getsockname()[1]}?localaddr=127.0.0.1"


def play(clip, target, sent):
    options = {"pkt_size": "1316", "flush_packets": "1", "omit_video_pes_length": "0"}
    with av.open(clip) as source, av.open(target, "w", "mpegts", container_options=options) as feed:
        video, start = feed.add_stream_from_template(source.streams[0]), time.monotonic() + 0.5
        for index, packet in enumerate(p for p in source.demux() if p.size):
            time.sleep(max(0, start + index / 30 - time.monotonic()))
            sent.append(time.monotonic())
            packet.stream = video
            feed.mux(packet)


def watch(source):
    """{frame number from the first one seen: when it was decoded}"""
    options, seen = {"analyzeduration": "200000", "buffer_size": "4194304"}, {}
    with suppress(av.ExitError), av.open(source, container_options=options, timeout=(9, 1)) as feed:
        for frame in feed.decode(video=0):
            seen[round(frame.time * 30)] = time.monotonic()
    return {number - min(seen): moment for number, moment in seen.items()}


def measure(clip, options):
    camera, viewer, sent, relay = address(), address(), [], None
    if options is not None:
        arguments = [SEAGLASS, "enhance", camera, "-o", viewer, *options]
        relay = subprocess.Popen(arguments, stderr=subprocess.DEVNULL)
        time.sleep(2)  # it must be listening in time for the first frame
    player = Thread(target=play, args=[clip, camera if relay else viewer, sent])
    player.start()
    seen = watch(viewer)
    player.join()
    if relay:
        relay.terminate()
        relay.wait()
    counted = range(SETTLED, FRAMES - 10)
    delays = [1000 * (seen[number] - sent[number]) for number in counted if number in seen]
    quantiles = (f"{value:.0f}" for value in np.quantile(delays, [0.5, 0.95]))
    return [*quantiles, f"{1 - len(delays) / len(counted):.0%}"]


if __name__ == "__main__":
    for name in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as folder:
            frames = reef_frames(FRAMES, *SIZES[name])
            settings = {"preset": "ultrafast", "tune": "zerolatency", "g": "30", "crf": "27"}
            clip = write_clip(Path(folder, "camera.ts"), frames, *SIZES[name], **settings)
            paths = {"direct": None, "strength 0": ["--strength", "0"], "restored": []}
            rows = [[path, *measure(clip, options)] for path, options in paths.items()]
        print_table([f"{name} at 30 frames/s", "Median ms", "95th percentile", "Dropped"], rows)
