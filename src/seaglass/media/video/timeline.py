"""Keeps time running forwards, and remembers where a video is damaged."""

from collections import deque
from fractions import Fraction

from av import AudioStream, Packet, VideoFrame, VideoStream

# Where a format allows its clock to restart, a step beyond these is a restart and not a pause.
_MOST_BACK_S, _MOST_AHEAD_S = 0.5, 60
_MOST_REORDERING_S = 20  # 16 frames at the rate of a time-lapse
_STRETCHES_NAMED = 5


class Splicer:
    """Joins the parts of a stream whose clock restarts, as in recordings laid end to end."""

    def __init__(self) -> None:
        # Tracks reach a restart at different moments. They share its shift, and so stay in step.
        self._shifts_s = deque([Fraction(0)], maxlen=4)
        self._tracks: dict[int, tuple[Fraction, Fraction, Fraction]] = {}  # shift, time, step

    def __call__(self, packet: Packet) -> None:
        pts, dts = packet.pts, packet.dts
        if (
            pts is not None
            and dts is not None
            and abs(pts - dts) * packet.time_base > _MOST_REORDERING_S
        ):
            packet.pts = packet.dts = None  # one is damaged, and would drag all later frames along
        if packet.dts is None or not isinstance(packet.stream, VideoStream | AudioStream):
            shift(packet, self._shifts_s[0])
            return
        time_s, newest_s = packet.dts * packet.time_base, self._shifts_s[0]
        own_s, last_s, step_s = self._tracks.get(
            packet.stream_index, (newest_s, time_s + newest_s, Fraction(0))
        )
        for shift_s in (own_s, *self._shifts_s):
            if -_MOST_BACK_S <= time_s + shift_s - last_s <= _MOST_AHEAD_S:
                break
        else:
            shift_s = last_s + step_s - time_s
            self._shifts_s.appendleft(shift_s)
        self._tracks[packet.stream_index] = shift_s, time_s + shift_s, time_s + shift_s - last_s
        shift(packet, shift_s)


def shift(packet: Packet, seconds: Fraction) -> None:
    ticks = round(seconds / packet.time_base)
    if packet.pts is not None:
        packet.pts += ticks
    if packet.dts is not None:
        packet.dts += ticks


def seconds_of(frame: VideoFrame) -> float:
    """The time of a frame that a FrameClock has seen."""
    assert frame.time is not None
    return frame.time


class FrameClock:
    """Gives a time to each frame that has none, or none after the frame before it."""

    def __init__(self, time_base: Fraction, rate: Fraction) -> None:
        self._time_base = time_base
        self._usual = max(1, round(1 / (rate * time_base)))
        self._last: tuple[int, int | None, int] | None = None  # pts, dts, duration

    def __call__(self, frame: VideoFrame) -> None:
        frame.time_base = self._time_base
        frame.duration = frame.duration or self._usual
        if self._last is None:
            frame.pts = frame.pts or 0
        else:
            pts, dts, duration = self._last
            if frame.pts is None:
                frame.pts = pts + (
                    duration if dts is None or frame.dts is None else frame.dts - dts
                )
            frame.pts = max(frame.pts, pts + 1)
        self._last = frame.pts, frame.dts, frame.duration


class Damage:
    """Stretches from the last good frame to the next keyframe, which owes nothing to the past."""

    def __init__(self) -> None:
        self._stretches: list[str] = []
        self._count = 0
        self._from_s: float | None = None
        self._now_s = 0.0

    def found(self) -> None:
        if self._from_s is None:
            self._from_s = self._now_s

    def saw_frame(self, time_s: float, is_key: bool) -> None:
        self._now_s = time_s
        if is_key:
            self._end(_clock(time_s))

    def notes(self) -> list[str]:
        self._end("the end")
        if not self._count:
            return []
        more = self._count - len(self._stretches)
        places = ", ".join(self._stretches) + (f" and in {more:,} more places" if more else "")
        return [f"is damaged {places}. Frames there are skipped, or may be smeared."]

    def _end(self, when: str) -> None:
        if self._from_s is not None:
            self._count += 1
            if self._count <= _STRETCHES_NAMED:
                self._stretches.append(f"from {_clock(self._from_s)} to {when}")
            self._from_s = None


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(max(seconds, 0), 2), 60)
    return f"{minutes:.0f}:{rest:05.2f}"
