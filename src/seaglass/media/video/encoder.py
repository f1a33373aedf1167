"""H.264 and HEVC encoding, tagged as the source is."""

import struct
from collections.abc import Iterator
from fractions import Fraction

import av
from av import Packet, VideoFrame
from av.container import OutputContainer
from av.filter import Graph
from av.video.frame import PictureType

from seaglass.media.video.formats import QUALITIES, VideoOptions
from seaglass.media.video.frames import Layout
from seaglass.media.video.reader import VideoReader
from seaglass.media.video.tracks import QUICKTIME

_HEVC_RATE_FACTOR_ABOVE_H264 = 2
_LIVE_KEYFRAME_S = 1
_X264_REPEATABLE = "threads=6:sliced-threads=0:cpu-independent=1"
# A frame midway between two others is their mean, rounded up, so that flat water pulses by half a
# level. With B-frames in pairs none is midway.
_X264_STEADY = "bframes=2:b-pyramid=none"
# A finer search over fewer shapes wins back the bytes that this costs, in no more time.
_X264_SEARCH = "subme=3:me=dia:partitions=p8x8,i8x8,i4x4"


def encoder_settings(
    codec: str, quality: str, *, live: bool = False, extra: tuple[str, ...] = ()
) -> tuple[str, dict[str, str]]:
    """The encoder's name and options.

    The encoders' choices depend on how many frames they work on at once. That is fixed for files,
    so that every machine writes the same pictures.
    """
    factor = QUALITIES[quality]
    if codec == "h264":
        name, preset = "x264", "superfast" if live else "veryfast"
        own = ["sliced-threads=1"] if live else [_X264_REPEATABLE, _X264_STEADY, _X264_SEARCH]
        own.append(f"crf={factor}" if factor else "qp=0")
    else:
        name, preset = "x265", "ultrafast" if live else "superfast"
        own = ["log-level=none", f"frame-threads={1 if live else 3}"]
        own.append(f"crf={factor + _HEVC_RATE_FACTOR_ABOVE_H264}" if factor else "lossless=1")
    options = {"preset": preset, f"{name}-params": ":".join([*own, *extra])}
    return f"lib{name}", options | ({"tune": "zerolatency"} if live else {})


class Encoder:
    """Adds a picture track to `output`, for frames like `sample`."""

    def __init__(
        self,
        output: OutputContainer,
        reader: VideoReader,
        layout: Layout,
        sample: VideoFrame,
        options: VideoOptions,
        *,
        live: bool,
    ) -> None:
        self.notes = []
        codec = options.codec or ("hevc" if layout.bits == 10 else "h264")
        self._is_hevc, self._frames = codec == "hevc", 0
        if codec == "h264" and layout.bits == 10:
            self.notes.append("its 10 bits are kept, but few phones play them as H.264.")
        self._deinterlacer = None
        if layout.interlaced and (codec == "hevc" or options.compare):
            self._deinterlacer = _deinterlacer(sample, reader.time_base)
            if not options.compare:
                self.notes.append("it is deinterlaced, since players do not expect that of HEVC.")

        extra = tuple(_mastering_display(sample, codec))
        name, settings = encoder_settings(codec, options.quality, live=live, extra=extra)
        stream = output.add_stream(name, reader.rate, settings, time_base=reader.time_base)
        assert isinstance(stream, av.VideoStream)
        self.stream, context = stream, stream.cctx
        context.width, context.height = sample.width, sample.height
        context.pix_fmt = sample.format.name
        context.color_range, context.color_trc = sample.color_range, sample.color_trc
        context.color_primaries = sample.color_primaries
        context.chroma_sample_location = sample.chroma_location
        # An untagged matrix stays so, unless the new size would change what players guess.
        context.colorspace = layout.matrix if options.compare else sample.colorspace
        if shape := reader.video.sample_aspect_ratio:
            context.sample_aspect_ratio = shape
        if layout.interlaced and not self._deinterlacer:
            context.options["flags"] = "+ildct+ilme"
            context.field_order = reader.decoder.field_order
        if codec == "hevc" and output.format.name in QUICKTIME:
            context.codec_tag = "hvc1"  # the only one that Apple's players take
        if live:
            context.gop_size = max(1, round(reader.rate * _LIVE_KEYFRAME_S))

    def encode(self, frame: VideoFrame | None) -> Iterator[Packet]:
        """None drains the encoder."""
        for ready in self._progressive(frame) if self._deinterlacer else [frame]:
            if ready is not None:
                ready.pict_type = PictureType.NONE  # or the source's frame types are forced
                self._frames += 1
            for packet in self.stream.encode(ready):
                if ready is None and self._is_hevc and self._frames <= 2:
                    packet.dts = packet.pts  # x265 gives so short a video random decoding times
                yield packet

    def _progressive(self, frame: VideoFrame | None) -> Iterator[VideoFrame | None]:
        assert self._deinterlacer
        self._deinterlacer.vpush(frame)
        try:
            while True:
                yield self._deinterlacer.vpull()
        except av.BlockingIOError:
            return
        except av.EOFError:
            yield None


def _deinterlacer(sample: VideoFrame, time_base: Fraction) -> Graph:
    graph = Graph()
    source = graph.add(
        "buffer",
        video_size=f"{sample.width}x{sample.height}",
        pix_fmt=sample.format.name,
        time_base=str(time_base),
        colorspace=str(sample.colorspace),
        range=str(sample.color_range),
    )
    graph.link_nodes(source, graph.add("bwdif", "send_frame"), graph.add("buffersink")).configure()
    return graph


def _mastering_display(frame: VideoFrame, codec: str) -> Iterator[str]:
    """HDR10's description of the display that the video was graded on, as an encoder's option."""
    data = frame.side_data.get("MASTERING_DISPLAY_METADATA")
    if data is None:
        return
    # FFmpeg's struct: fractions for red, green, blue, white, least and most light; two flags.
    *terms, has_colours, has_light = struct.unpack_from("22i", data)
    if has_colours and has_light and all(terms[1::2]):
        values = [above / below for above, below in zip(terms[::2], terms[1::2], strict=True)]
        r, g, b, w = (f"{values[i] * 5e4:.0f},{values[i + 1] * 5e4:.0f}" for i in range(0, 8, 2))
        key = "master-display" if codec == "hevc" else "mastering-display"
        yield f"{key}=G({g})B({b})R({r})WP({w})L({values[9] * 1e4:.0f},{values[8] * 1e4:.0f})"
