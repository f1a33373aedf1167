"""Writes new pictures together with everything else that their source holds."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

import av
from av import Packet, VideoFrame

from seaglass.core.arrays import Array
from seaglass.core.files import StrPath, unwritable
from seaglass.media.video.encoder import Encoder
from seaglass.media.video.formats import VideoOptions, scheme_of, without_secrets
from seaglass.media.video.frames import Layout, display_matrix, planes_of, twice
from seaglass.media.video.opening import FEED_TIMEOUT_S
from seaglass.media.video.reader import VideoReader
from seaglass.media.video.tracks import QUICKTIME, WITH_TAGS, Tracks, copy_labels, copy_tags

_PROMPT_OPTIONS = {"flush_packets": "1", "max_interleave_delta": "1"}
# Whatever has been written of a recording can be played, however it ends.
_FRAGMENTS = {
    "movflags": "use_metadata_tags+hybrid_fragmented+delay_moov",
    "frag_duration": "500000",
}
_TIMEOUT = f"{FEED_TIMEOUT_S * 1e6:.0f}"
_LIVE_OPTIONS = {
    "mp4": _FRAGMENTS,
    "mov": _FRAGMENTS,
    "matroska": {"cluster_time_limit": "500"},
    # With its length stated, a viewer need not wait for the next frame to know that one is whole.
    "mpegts": {"omit_video_pes_length": "0"},
    "rtsp": {"rtsp_transport": "tcp"},
    # All tracks share one clock here, which must not run backwards, so they wait for each other.
    "rtp_mpegts": {"max_interleave_delta": "2000000"},
}
_NETWORK_OPTIONS = {
    "udp": {"pkt_size": "1316"},
    "tcp": {"tcp_nodelay": "1", "rw_timeout": _TIMEOUT},
    "rtmp": {"tcp_nodelay": "1", "rw_timeout": _TIMEOUT},
    "rtsp": {"timeout": _TIMEOUT},
}
_SIDE_DATA_LOST = {
    "SPHERICAL": "360-degree projection",
    "STEREO3D": "3D layout",
    "DOVI_RPU_BUFFER": "Dolby Vision data",
    "DYNAMIC_HDR_PLUS": "HDR10+ data",
}


@dataclass(frozen=True)
class Destination:
    name: StrPath  # as messages call it
    place: StrPath  # the file or address that is written
    container: str
    live: bool = False


class VideoWriter:
    """Nothing is written before the first frame or packet. `notes` says what had to change."""

    def __init__(
        self,
        destination: Destination,
        reader: VideoReader,
        first: VideoFrame,
        options: VideoOptions,
        record: Mapping[str, str],
    ) -> None:
        self._name, self._compare = without_secrets(destination.name), options.compare
        self._turn = display_matrix(first)
        self.layout = Layout(first)
        self._origin_s = Fraction(0)
        if destination.live:
            self._origin_s = (first.pts or 0) * reader.time_base
        elif reader.is_broadcast and destination.container != "mpegts":
            self._origin_s = reader.start_s
        sample = self.layout.conform(first)
        if self._compare:
            sample = twice(sample, self._turn)[0]

        with self._blaming_output():
            output = self._output = _open(destination, reader.time_base)
            self._encoder = Encoder(
                output, reader, self.layout, sample, options, live=destination.live
            )
            self._tracks = Tracks(reader, output, self._origin_s)
        copy_labels(reader.video, self._encoder.stream)
        self._encoder.stream.set_display_matrix(self._turn)
        homeless = list(copy_tags(reader.container, output))
        output.metadata.update({f"seaglass_{key.lower()}": text for key, text in record.items()})
        if destination.container == "mpegts":  # its only free text, of at most 255 bytes
            short = (text for key, text in record.items() if key != "Model")
            output.metadata["service_provider"] = " ".join(["Seaglass", *short])
        if first.rotation and destination.container not in WITH_TAGS:
            homeless.append("rotation")
        self.notes = [*self.layout.notes(), *self._encoder.notes, *self._tracks.notes]
        if homeless:
            self.notes.append(f"{destination.container} cannot hold its {', '.join(homeless)}.")
        self.notes += [
            f"its {name} is left out."
            for kind, name in _SIDE_DATA_LOST.items()
            if kind in first.side_data
        ]

    def write_frame(
        self, frame: VideoFrame, change: Callable[[tuple[Array, Array, Array]], object]
    ) -> VideoFrame:
        """Let `change` alter the frame's planes in place, write the result, and return it."""
        frame = self.layout.conform(frame)
        frame, planes = twice(frame, self._turn) if self._compare else (frame, planes_of(frame))
        change(planes)
        assert frame.pts is not None and frame.time_base
        frame.pts -= round(self._origin_s / frame.time_base)
        with self._blaming_output():
            self._output.mux(list(self._encoder.encode(frame)))
        return frame

    def write_packet(self, packet: Packet) -> None:
        with self._blaming_output():
            self._tracks.write(packet)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        try:
            if kind is None:
                with self._blaming_output():
                    self._output.mux(list(self._encoder.encode(None)))
                    self._tracks.finish()
                    self._output.close()
        finally:
            with suppress(av.FFmpegError):  # the first error is the one to report
                self._output.close()

    @contextmanager
    def _blaming_output(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            # The original would show the address's password.
            raise unwritable(self._name, OSError(error.errno, error.strerror)) from None


def _open(destination: Destination, time_base: Fraction) -> av.container.OutputContainer:
    place, container = os.fspath(destination.place), destination.container
    options = {}
    if container in QUICKTIME:
        options["movflags"] = "use_metadata_tags+faststart"
        # A late start is counted in the movie's ticks, which by default are whole milliseconds.
        options["movie_timescale"] = str(min(time_base.denominator, 90_000))
    if destination.live:
        options |= _PROMPT_OPTIONS | _LIVE_OPTIONS.get(container, {})
    if scheme := scheme_of(place):
        options |= _NETWORK_OPTIONS.get(scheme, {})
    return av.open(place if scheme else f"file:{place}", "w", container, container_options=options)
