"""Takes a live source as it comes, and drops frames rather than fall behind it."""

import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Event, Thread
from typing import Self

from av import Packet, VideoFrame

from seaglass.core.errors import FileError
from seaglass.core.files import StrPath
from seaglass.media.video.formats import is_live
from seaglass.media.video.reader import VideoReader

# A frame that has waited this long gives way to a newer one.
_STALE_S = 0.02
# By this wait decoding itself is too slow, and only a keyframe lets it skip ahead.
_HOPELESS_S = 0.5
_MOST_WAITING_PACKETS = 500
_POLL_S = 0.1


class Feed:
    """A camera or stream, or a file played at its own speed. Setting `stop` ends it."""

    def __init__(self, source: StrPath, stop: Event) -> None:
        self.reader = VideoReader(source)
        self.dropped = 0
        self.arrived_s = 0.0  # when the newest frame came in, by time.monotonic
        self.error: FileError | None = None  # why the source ended, if it failed
        # An address may also lead to a finished video, which would come all at once.
        self.is_recorded = not is_live(source) or bool(self.reader.container.duration)
        self._stop, self._closed = stop, Event()
        self._waiting: Queue[tuple[float, Packet | None]] = Queue(_MOST_WAITING_PACKETS)
        self._newest: Packet | None = None
        self._receiver = Thread(target=self._receive, daemon=True)

    def __enter__(self) -> Self:
        self._receiver.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        # A read cannot be broken off. If the source is silent, the thread closes it on timing out.
        self._receiver.join(1)

    def __iter__(self) -> Iterator[VideoFrame | Packet]:
        """The frames that are still fresh, and every packet of the other tracks."""
        started = skipping = False
        while not self._stop.is_set():
            try:
                self.arrived_s, packet = self._waiting.get(timeout=_POLL_S)
            except Empty:
                continue
            if packet is None:
                yield from self.reader.decode(None)
                return
            if packet.stream is not self.reader.video:
                yield packet
                continue
            # The wait for the first frame is spent on probing and loading, and does not recur.
            hopeless = started and self._waited_s > _HOPELESS_S
            skipping = hopeless or (skipping and not packet.is_keyframe)
            if skipping:
                self.dropped += 1
                continue
            for frame in self.reader.decode(packet):
                if started and self._waited_s > _STALE_S and packet is not self._newest:
                    self.dropped += 1
                else:
                    started = True
                    yield frame

    @property
    def _waited_s(self) -> float:
        return time.monotonic() - self.arrived_s

    def _receive(self) -> None:
        with self.reader:
            try:
                for packet in self._paced() if self.is_recorded else self.reader.packets():
                    if self._closed.is_set():
                        return
                    try:
                        self._waiting.put_nowait((time.monotonic(), packet))
                    except Full:
                        self.reader.damage.found()
                    if packet.stream is self.reader.video:
                        self._newest = packet
            except FileError as error:
                self.error = error
            finally:
                # The decoder's tracks must outlive the packets that are still waiting.
                while not self._closed.is_set():
                    with suppress(Full):
                        self._waiting.put((time.monotonic(), None), timeout=_POLL_S)
                        self._closed.wait()

    def _paced(self) -> Iterator[Packet]:
        zero_s = time.monotonic() - float(self.reader.start_s)
        due_s = 0.0
        for packet in self.reader.packets():
            if packet.stream is self.reader.video:
                due_s += 1 / self.reader.rate
                if packet.dts is not None:
                    due_s = float(packet.dts * packet.time_base)
                self._closed.wait(zero_s + due_s - time.monotonic())
            yield packet
