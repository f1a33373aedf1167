"""Clips for the video benchmarks, and the plain transcode that they are measured against."""

from fractions import Fraction
from itertools import cycle, islice

import av
from harness import DATA

from seaglass.media.video.encoder import encoder_settings

REEF = DATA / "video" / "reef_720p.mp4"
DEEP_SEA = DATA / "video" / "deep_sea_hevc.mp4"


def reef_frames(count, width, height):
    with av.open(REEF) as source:
        for frame in islice(cycle(source.decode(video=0)), count):
            yield frame.reformat(width, height, interpolation="BICUBIC")


def write_clip(path, frames, width, height, **options):
    with av.open(path, "w") as output:
        options = {"preset": "superfast", "crf": "20"} | options
        video = output.add_stream("libx264", 30, options, width=width, height=height, colorspace=1)
        for index, frame in enumerate(frames):
            frame.pts, frame.time_base, frame.pict_type = index, Fraction(1, 30), 0
            output.mux(video.encode(frame))
        output.mux(video.encode(None))
    return path


def veryfast(crf=20):
    return {"preset": "veryfast", "crf": str(crf), "x264-params": "sliced-threads=0"}


def transcode(source, target, options=None):
    """Decode and encode, by default with Seaglass's settings, and copy the sound."""
    name, own = encoder_settings("h264", "high")
    with av.open(source) as old, av.open(target, "w") as new:
        picture = old.streams.video[0]
        picture.cctx.thread_type = "AUTO"
        size = {"width": picture.cctx.width, "height": picture.cctx.height}
        video = new.add_stream(name, picture.guessed_rate, options or own, **size)
        sound = {track.index: new.add_stream_from_template(track) for track in old.streams.audio}
        for packet in old.demux():
            if packet.stream is picture:
                for frame in packet.decode():
                    frame.pict_type = 0
                    new.mux(video.encode(frame))
            elif packet.size:
                packet.stream = sound[packet.stream_index]
                new.mux(packet)
        new.mux(video.encode(None))
