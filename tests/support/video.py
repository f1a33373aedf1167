"""Small clips with known content, and what they hold when read back."""

from fractions import Fraction

import av
import cv2
import numpy as np
from support.water import murky_reef

# From [r, g, b] to Y, Cb and Cr, as printed in ITU-R BT.601, BT.709 and BT.2020.
LUMA = {6: (0.299, 0.587, 0.114), 1: (0.2126, 0.7152, 0.0722), 9: (0.2627, 0.678, 0.0593)}
CB_SPAN, CR_SPAN = {6: 1.772, 1: 1.8556, 9: 1.8814}, {6: 1.402, 1: 1.5748, 9: 1.4746}
TAGS = ("colorspace", "color_range", "color_trc", "color_primaries")


def _ranges(bits, full):
    step = 2 ** (bits - 8)
    if full:
        return np.array([2**bits - 1] * 3), np.array([0, 128, 128]) * step
    return np.array([219, 224, 224]) * step, np.array([16, 128, 128]) * step


def to_planes(rgb, matrix=1, bits=8, full=False):
    """4:2:0 planes of RGB from 0 to 1."""
    luma = rgb @ LUMA[matrix]
    colours = [luma, (rgb[..., 2] - luma) / CB_SPAN[matrix], (rgb[..., 0] - luma) / CR_SPAN[matrix]]
    colours[1:] = [cv2.resize(c, None, None, 0.5, 0.5, cv2.INTER_AREA) for c in colours[1:]]
    return tuple(
        np.rint(c * span + zero).clip(0, 2**bits - 1).astype(np.uint8 if bits == 8 else np.uint16)
        for c, span, zero in zip(colours, *_ranges(bits, full), strict=True)
    )


def to_rgb(planes, matrix=1, bits=8, full=False):
    size = planes[0].shape[::-1]
    luma, blue, red = (
        cv2.resize((plane.astype(float) - zero) / span, size)
        for plane, span, zero in zip(planes, *_ranges(bits, full), strict=True)
    )
    r, b = luma + red * CR_SPAN[matrix], luma + blue * CB_SPAN[matrix]
    g = (luma - LUMA[matrix][0] * r - LUMA[matrix][2] * b) / LUMA[matrix][1]
    return np.dstack([r, g, b]).clip(0, 1).astype(np.float32)


def planes(frame):
    dtype = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    return tuple(np.frombuffer(p, dtype).reshape(p.height, -1)[:, : p.width] for p in frame.planes)


def yuv_frame(rgb, matrix=1, bits=8, full=False, transfer=1, primaries=1):
    frame = av.VideoFrame(*rgb.shape[1::-1], "yuv420p" if bits == 8 else "yuv420p10le")
    for view, values in zip(planes(frame), to_planes(rgb, matrix, bits, full), strict=True):
        view[:] = values
    for name, value in zip(TAGS, (matrix, 1 + full, transfer, primaries), strict=True):
        setattr(frame, name, value)
    return frame


def panning(count=12):
    return [yuv_frame(np.roll(murky_reef(), index, axis=1) / 255) for index in range(count)]


def write_clip(path, frames=None, *, times=None, codec="libx264", sound=None, prepare=None, **more):
    """`times` are in 1/30000 s. `prepare(output, video)` may add tracks and give their packets."""
    frames, tick = frames or panning(), Fraction(1, 30_000)
    times = times or range(0, 1000 * len(frames), 1000)
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", container_options=more.pop("container_options", {})) as output:
        timed = codec.startswith("libx") and path.suffix not in (".avi", ".h264")
        time_base = tick if timed else Fraction(1, 30)
        video = output.add_stream(codec, 30, more.pop("options", {}), time_base=time_base)
        video.cctx.width, video.cctx.height = frames[0].width, frames[0].height
        video.cctx.pix_fmt = frames[0].format.name
        for name, value in ({tag: getattr(frames[0], tag) for tag in TAGS} | more).items():
            setattr(video.cctx, name, value)
        audio = sound and output.add_stream(sound, 48_000, layout="mono")
        packets = list((prepare and prepare(output, video)) or [])
        for frame, time in zip(frames, times, strict=True):
            frame.pts, frame.time_base, frame.duration = time, tick, 1000
            packets += video.encode(frame)
        packets += video.encode(None)
        if audio:
            tone = np.sin(np.arange(1600 * len(frames), dtype=np.float32) / 20)[None] / 2
            samples = av.AudioFrame.from_ndarray(tone, "flt", "mono")
            samples.sample_rate, samples.pts = 48_000, 0
            packets += audio.encode(samples) + audio.encode(None)
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def timed_packets(stream, payloads):
    """One for each tenth of a second."""
    for index, payload in enumerate(payloads):
        packet = av.Packet(payload)
        packet.stream, packet.time_base = stream, Fraction(1, 10)
        packet.pts, packet.dts, packet.duration = index, index, 1
        yield packet


def read_frames(path):
    with av.open(str(path)) as source:
        return list(source.decode(video=0))


def frame_times(path):
    return [frame.pts * frame.time_base for frame in read_frames(path)]


def read_packets(path, kind):
    """(time, bytes) of each packet in the tracks of one kind."""
    with av.open(str(path)) as source:
        packets = (p for p in source.demux() if p.size and p.stream.type == kind)
        return [(packet.pts * packet.time_base, bytes(packet)) for packet in packets]


def hlg(light):
    """BT.2100's signal for light as a share of reference white."""
    scene = light * 0.265
    upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def pq(light):
    power = (light * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


SRGB_TO_BT2020 = np.array(
    [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
)
