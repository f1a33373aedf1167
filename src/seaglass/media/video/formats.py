"""Which names mean video, and the choices of how to write it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from seaglass.core.errors import UsageError
from seaglass.core.files import StrPath

MAX_VIDEO_PIXELS = 8192 * 8192
MAX_TRACKS = 100
RECONNECT_S = 120.0

# FFmpeg's muxer for each suffix that can be written.
CONTAINERS = {
    ".mp4": "mp4",
    ".m4v": "mp4",
    ".mov": "mov",
    ".mkv": "matroska",
    ".ts": "mpegts",
    ".mts": "mpegts",
    ".m2ts": "mpegts",
}
_READ_ONLY = ".avi .webm .mpg .mpeg .m2t .vob .mod .wmv .asf .flv .3gp .mxf .dv .ogv .h264 .h265"
VIDEO_SUFFIXES = {*CONTAINERS, *_READ_ONLY.split(), ".264", ".265", ".hevc", ".y4m"}
LUT_SUFFIX = ".cube"

# FFmpeg's muxer for each kind of address that can be sent to.
STREAMS = {
    "udp": "mpegts",
    "tcp": "mpegts",
    "rtp": "rtp_mpegts",
    "rtsp": "rtsp",
    "rtmp": "flv",
}
CODECS = ("h264", "hevc")
# As x264's constant rate factor, where 0 is lossless.
QUALITIES = {"low": 28, "medium": 24, "high": 20, "best": 16, "lossless": 0}


@dataclass(frozen=True)
class VideoOptions:
    codec: str | None = None  # by default H.264 for 8 bits, and HEVC for 10
    quality: str = "high"
    compare: bool = False  # write before and after side by side
    lut: bool = False  # also write the global part of the correction, to <output>.cube

    def __post_init__(self) -> None:
        if self.codec not in (None, *CODECS):
            raise UsageError(f'there is no codec "{self.codec}". Use {" or ".join(CODECS)}.')
        if self.quality not in QUALITIES:
            raise UsageError(f'there is no quality "{self.quality}". Use {", ".join(QUALITIES)}.')


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def container_of(path: Path) -> str:
    if path.suffix.lower() not in CONTAINERS:
        raise UsageError(f"{path}: a video's name must end in {', '.join(CONTAINERS)}.")
    return CONTAINERS[path.suffix.lower()]


def scheme_of(name: StrPath) -> str | None:
    """What stands before :// in an address, or None for anything else."""
    found = re.match(r"([a-z][a-z0-9]+)://", os.fspath(name), re.IGNORECASE)
    return found[1].lower() if found else None


def camera_of(name: StrPath) -> str | None:
    """The number, name or device in camera:0, camera:NAME or /dev/video0."""
    found = re.fullmatch(r"camera:(.+)|(/dev/video\d+|/dev/v4l/.+)", os.fspath(name))
    return found[1] or found[2] if found else None


def is_live(name: StrPath) -> bool:
    return bool(scheme_of(name) or camera_of(name))


def without_secrets(name: StrPath) -> str:
    """An address fit for messages, with no user, password or query."""
    text = os.fspath(name)
    return re.sub(r"(?<=://).*@", "", text).partition("?")[0] if scheme_of(text) else text
