"""Carries sound, subtitles, telemetry, chapters and tags from one container to another."""

import io
import math
from collections.abc import Iterator
from fractions import Fraction

import av
from av import Packet
from av.bitstream import BitStreamFilterContext
from av.container import InputContainer, OutputContainer
from av.stream import Discard, Disposition, Stream

from seaglass.media.video.reader import VideoReader
from seaglass.media.video.timeline import shift

QUICKTIME = ("mp4", "mov")
WITH_TAGS = (*QUICKTIME, "matroska")
# These muxers accept any codec, and write what they do not know in a form that nothing reads.
_TRANSPORT = "aac aac_latm ac3 eac3 dts mp2 mp3 opus truehd h264 hevc dvb_subtitle klv bin_data"
_CODECS_HELD = {
    "mpegts": f"{_TRANSPORT} timed_id3",
    "rtp_mpegts": _TRANSPORT,
    "rtsp": "aac mp3 opus pcm_alaw pcm_mulaw",
    "flv": "aac mp3",
}
_STALE_TAGS = ("major_brand", "minor_version", "compatible_brands", "encoder", "duration", "bps")
_SINGLE_TAGS = ("creation_time", "location")
_APPLE_LOCATION = "com.apple.quicktime.location.ISO6709"


class Tracks:
    """Adds to `output` every track but the main picture. `notes` says what could not be kept."""

    def __init__(self, reader: VideoReader, output: OutputContainer, origin_s: Fraction) -> None:
        self._output, self._origin_s = output, origin_s
        self._damage = reader.damage
        self._is_strict = output.format.name != "matroska"  # about two packets at one time
        self._copied: dict[int, Stream] = {}
        self._recoded: dict[int, tuple[av.AudioCodecContext, av.AudioStream]] = {}
        self._unwrappers: dict[int, BitStreamFilterContext] = {}
        self._last_dts: dict[int, int] = {}
        self.notes: list[str] = []
        for stream in reader.container.streams:
            if stream is not reader.video and not _is_rebuilt(stream):
                self._add(stream)

    def write(self, packet: Packet) -> None:
        index = packet.stream_index
        shift(packet, -self._origin_s)
        self._output.start_encoding()  # which settles each track's time base
        try:
            if index in self._recoded:
                decoder, encoder = self._recoded[index]
                for frame in decoder.decode(packet):
                    self._mux(encoder.encode(frame))
            elif index in self._copied:
                time_base, unwrapper = packet.time_base, self._unwrappers.get(index)
                for bare in unwrapper.filter(packet) if unwrapper else [packet]:
                    bare.stream, bare.time_base = self._copied[index], time_base
                    self._mux([bare])
        except (av.InvalidDataError, av.PatchWelcomeError, av.ArgumentError):
            self._damage.found()

    def finish(self) -> None:
        for _, encoder in self._recoded.values():
            self._mux(encoder.encode(None))

    def _mux(self, packets: list[Packet]) -> None:
        for packet in packets:
            # Muxers give up at a time that is missing or runs backwards, as it may after damage.
            last = self._last_dts.get(packet.stream_index)
            if packet.dts is None:
                packet.dts = packet.pts if packet.pts is not None else last or 0
            if last is not None:
                assert packet.stream
                tick = math.ceil(packet.stream.time_base / packet.time_base)
                packet.dts = max(packet.dts, last + (tick if self._is_strict else 0))
            packet.pts = packet.dts if packet.pts is None else max(packet.pts, packet.dts)
            self._last_dts[packet.stream_index] = packet.dts
            self._output.mux(packet)

    def _add(self, stream: Stream) -> None:
        container, label = self._output.format.name, _label(stream)
        if stream.disposition & Disposition.attached_pic:
            self.notes.append("its cover picture, which shows the old colours, is left out.")
            return
        if _holds(container, stream):
            new = self._copied[stream.index] = self._output.add_stream_from_template(stream, True)
            if container in QUICKTIME and _is_framed_aac(stream):
                # The muxer does this itself, except when it writes a recording in fragments.
                self._unwrappers[stream.index] = BitStreamFilterContext("aac_adtstoasc", stream)
            if isinstance(new, av.AudioStream) and (_codec(stream) or "").startswith("pcm_"):
                if new.cctx.layout.name.endswith(" channels"):  # MP4 demands their places
                    new.cctx.layout = f"{new.cctx.channels}c"
                if container == "mp4":
                    self.notes.append(f"{label} is copied, but more players take it in .mov.")
            if stream.type == "video":
                self.notes.append(f"{label} is copied without being restored.")
        elif isinstance(stream, av.AudioStream) and stream.cctx and stream.cctx.channels:
            channels = min(stream.cctx.channels, 6)
            new = self._output.add_stream(
                "aac", 48_000, layout=f"{channels}c", bit_rate=96_000 * channels
            )
            self._recoded[stream.index] = stream.cctx, new
            self.notes.append(f"{label} becomes AAC, since {container} cannot hold it as it is.")
        else:
            self.notes.append(f"{label} is left out, since it cannot be written to {container}.")
            return
        copy_labels(stream, new)


def copy_labels(old: Stream, new: Stream) -> None:
    new.disposition = old.disposition
    new.metadata.update(_lasting(old.metadata))


def copy_tags(source: InputContainer, output: OutputContainer) -> Iterator[str]:
    """Copy the tags and chapters, and name those that matter and find no place."""
    tags = _lasting(source.metadata)
    folded = {key.lower(): value for key, value in tags.items()}
    # Programs look for the position under one name or the other.
    if place := folded.get(_APPLE_LOCATION.lower()) or folded.get("location"):
        names = ["location", _APPLE_LOCATION] if output.format.name in QUICKTIME else ["location"]
        tags |= {name: place for name in names if name.lower() not in folded}
    output.metadata.update(tags)
    if output.format.name in WITH_TAGS:
        output.set_chapters(source.chapters())
        return
    timecodes = any("timecode" in part.metadata for part in (source, *source.streams))
    found = {
        "creation time": "creation_time" in folded,
        "GPS position": place,
        "timecode": timecodes,
        "chapters": source.chapters(),
    }
    yield from (name for name, present in found.items() if present)


def _lasting(tags: dict[str, str]) -> dict[str, str]:
    """Without those that describe the old encoding."""
    return {
        # FFmpeg joins the values of a tag that is stored twice, and then cannot read the date.
        key: value.partition(";")[0] if key.lower() in _SINGLE_TAGS else value
        for key, value in tags.items()
        if key.lower().partition("-")[0] not in _STALE_TAGS
        and not key.upper().startswith(("_STATISTICS_", "NUMBER_OF_"))
    }


def _is_rebuilt(stream: Stream) -> bool:
    """Whether this is QuickTime's track of timecode or chapters, which the muxer makes anew."""
    is_timecode = "timecode" in stream.metadata and not _codec(stream)
    return stream.type == "data" and (is_timecode or stream.discard == Discard.all)


def _holds(container: str, stream: Stream) -> bool:
    codec = _codec(stream)
    if container in _CODECS_HELD:
        if _is_framed_aac(stream) and "mpegts" not in container:
            return False
        return codec in _CODECS_HELD[container].split()
    if stream.type == "data" and container in QUICKTIME:
        # FFmpeg describes GoPro's telemetry and no other, and what it does not describe is lost.
        return codec == "bin_data" and "mov" in stream.container.format.name
    try:
        with av.open(io.BytesIO(), "w", container) as trial:
            trial.add_stream_from_template(stream, True)
            if stream.type == "attachment":
                return container == "matroska"
            trial.start_encoding()
    except (ValueError, av.FFmpegError):
        return False
    return True


def _is_framed_aac(stream: Stream) -> bool:
    """Whether each packet has its own header (ADTS), as in broadcasts, and the track has none."""
    return _codec(stream) == "aac" and not (stream.cctx and stream.cctx.extradata)


def _codec(stream: Stream) -> str | None:
    if stream.cctx:
        return stream.cctx.codec.canonical_name
    return stream.name if stream.type == "data" else None


def _label(stream: Stream) -> str:
    kind = {"audio": "sound", "video": "picture"}.get(stream.type, stream.type)
    names = filter(
        None,
        [
            _codec(stream),
            *(stream.metadata.get(key, "").strip() for key in ("handler_name", "filename")),
        ],
    )
    return f"{kind} track {stream.index} ({', '.join(names) or 'unknown'})"
