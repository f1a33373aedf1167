"""Reads a video file, camera or stream, and carries on past damage."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from typing import Self

import av
from av import Packet, VideoFrame
from av.container import Flags
from av.stream import Disposition

from seaglass.core.errors import FileError
from seaglass.core.files import StrPath
from seaglass.media.video import formats
from seaglass.media.video.opening import open_input, unreadable
from seaglass.media.video.timeline import Damage, FrameClock, Splicer, seconds_of

_GUESS_TIMES = Flags.gen_pts.value
_CLOCK_RESTARTS = av.format.Flags.ts_discont.value
_MOST_READ_ERRORS_IN_A_ROW = 100
# Matroska's reader passes over damage in silence. Its own framing takes far fewer bytes than this.
_MOST_BYTES_BETWEEN_PACKETS = 512

Items = Iterator[VideoFrame | Packet]


class VideoReader:
    """The main picture track of `source` as frames, and its other tracks as packets."""

    def __init__(self, source: StrPath) -> None:
        self.name = formats.without_secrets(source)
        self._is_live = formats.is_live(source)
        self.container = open_input(source)
        try:
            self.video = self._main_picture()
        except FileError:
            self.container.close()
            raise
        self._format = self.container.format.name.partition(",")[0]
        if self._format == "avi":  # it stores no display times, and the guessed ones are wrong
            self.container.flags &= ~_GUESS_TIMES
        self.decoder = self.video.cctx
        self.decoder.options["max_pixels"] = str(formats.MAX_VIDEO_PIXELS)
        # Threads that take a frame each are faster, but hold frames back.
        self.decoder.thread_type = "SLICE" if self._is_live else "AUTO"
        rates = (self.video.guessed_rate, self.video.average_rate, self.decoder.framerate)
        self.rate = next((1 * rate for rate in rates if rate and rate <= 1000), Fraction(30))
        self.time_base = 1 * self.video.time_base or 1 / self.rate  # AVRational as Fraction
        self.start_s = Fraction(self.container.start_time or 0, av.time_base)
        # A broadcast's clock starts anywhere, and may start again.
        self.is_broadcast = bool(self.container.format.flags & _CLOCK_RESTARTS)
        self.damage, self._read_to_s = Damage(), Fraction(0)
        self._clock = FrameClock(self.time_base, self.rate)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.container.close()

    @property
    def expected_frames(self) -> int | None:
        """As declared or else estimated, for showing progress only."""
        seconds = Fraction(self.container.duration or 0, av.time_base)
        return self.video.frames or round(seconds * self.rate) or None

    def __iter__(self) -> Items:
        """Frames, and the packets of other tracks, in the file's order."""
        for packet in self._noting_gaps():
            if packet.stream is self.video:
                yield from self.decode(packet)
            else:
                yield packet
        yield from self.decode(None)
        if self._is_cut_short():
            self.damage.found()

    def is_whole(self) -> bool:
        """Whether no part of the file is missing. Nothing is decoded."""
        corrupt = any(packet.is_corrupt for packet in self._noting_gaps())
        return not (corrupt or self._is_cut_short() or list(self.damage.notes()))

    def _noting_gaps(self) -> Iterator[Packet]:
        read_to_byte = None
        for packet in self.packets():
            end_s = ((packet.pts or 0) + (packet.duration or 0)) * packet.time_base
            self._read_to_s = max(self._read_to_s, end_s)
            if self._format == "matroska" and packet.pos and not self._has_alpha_blocks:
                if read_to_byte and packet.pos > read_to_byte + _MOST_BYTES_BETWEEN_PACKETS:
                    self.damage.found()
                read_to_byte = max(read_to_byte or 0, packet.pos) + packet.size
            yield packet

    def frames(self) -> Iterator[VideoFrame]:
        """The frames alone, of which there is at least one."""
        return (item for item in self.peek()[1] if isinstance(item, VideoFrame))

    def peek(self) -> tuple[VideoFrame, Items]:
        """The first frame, and then everything from the start."""
        items, passed = iter(self), []
        for item in items:
            passed.append(item)
            if isinstance(item, VideoFrame):
                return item, chain(passed, items)
        raise FileError(self.name, "has no frame that can be decoded.")

    def packets(self) -> Iterator[Packet]:
        splice = Splicer()
        errors = 0
        while errors < _MOST_READ_ERRORS_IN_A_ROW:
            try:
                for packet in self.container.demux():
                    errors = 0
                    if packet.size:
                        if self.is_broadcast or self._is_live:
                            splice(packet)
                        yield packet
                return
            except (av.InvalidDataError, av.PatchWelcomeError):
                errors += 1
                self.damage.found()
            except av.BlockingIOError:  # a camera with no frame yet
                continue
            except av.FFmpegError as error:
                raise unreadable(self.name, error) from None

    def decode(self, packet: Packet | None) -> Iterator[VideoFrame]:
        """The intact frames that `packet` completes. None drains the decoder."""
        if packet is not None and packet.is_corrupt:
            self.damage.found()
        try:
            frames = self.decoder.decode(packet)
        except av.MemoryError:
            raise
        except av.FFmpegError:
            self.damage.found()
            return
        for frame in frames:
            self._clock(frame)
            if frame.is_corrupt or frame.decode_error_flags:
                self.damage.found()
            else:
                self.damage.saw_frame(seconds_of(frame) - float(self.start_s), frame.key_frame)
                yield frame

    def _is_cut_short(self) -> bool:
        if self._format == "mpegts":  # made of whole cells, of one of these sizes
            return all((self.container.size or 0) % cell for cell in (188, 192, 204))
        declared_s = (self.container.duration or 0) / av.time_base
        return (
            self._format in ("mov", "matroska")
            and self._read_to_s < declared_s - 0.25 - 1 / self.rate
        )

    @property
    def _has_alpha_blocks(self) -> bool:
        return any(key.lower() == "alpha_mode" for key in self.video.metadata)

    def _main_picture(self) -> av.VideoStream:
        streams = self.container.streams
        if len(streams) > formats.MAX_TRACKS:
            raise FileError(self.name, f"has more than {formats.MAX_TRACKS} tracks.")
        moving = [s for s in streams.video if not s.disposition & Disposition.attached_pic]
        if not moving:
            raise FileError(self.name, "has no video track.")
        readable = [stream for stream in moving if stream.cctx]
        if not readable:
            raise FileError(self.name, "has video in a codec that cannot be decoded.")
        video = max(readable, key=lambda stream: stream.cctx.width * stream.cctx.height)
        if video.cctx.width * video.cctx.height > formats.MAX_VIDEO_PIXELS:
            size = f"{video.cctx.width} x {video.cctx.height}"
            raise FileError(self.name, f"is {size}; the limit is 8192 x 8192 pixels a frame.")
        return video
