"""Opens a video file, camera or stream, and says plainly why one cannot be read."""

import io
import os
import sys
from pathlib import Path

import av
from av.container import InputContainer

from seaglass.core.errors import FileError
from seaglass.core.files import StrPath
from seaglass.media.video import formats, rtp

FEED_TIMEOUT_S = 10.0
# Playlists are left out: under a video's name, one could read other files or the network.
_FILE_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,matroska,mpegts,mpeg,mpegvideo,avi,asf,flv,mxf,dv,ogg,h264,hevc,"
    "yuv4mpegpipe",
}
_STREAM_OPTIONS = {"analyzeduration": "500000"}
_ROOMY = {"buffer_size": "4194304"}  # a keyframe's datagrams come all at once
_SCHEME_OPTIONS = {
    "udp": _ROOMY | {"overrun_nonfatal": "1", "formatprobesize": "65536"},
    "rtsp": _ROOMY | {"rtsp_flags": "prefer_tcp"},
}
_CAMERA_FORMATS = {"darwin": "avfoundation", "win32": "dshow"}


def open_input(source: StrPath) -> InputContainer:
    name = os.fspath(source)
    try:
        if camera := formats.camera_of(name):
            return _open_camera(camera)
        if scheme := formats.scheme_of(name):
            return _open_stream(name, scheme)
        return _open_file(source)
    except av.FFmpegError as error:
        raise unreadable(source, error) from None


def unreadable(source: StrPath, error: av.FFmpegError) -> FileError:
    if isinstance(error, av.ExitError):
        cause = f"sent nothing for {FEED_TIMEOUT_S:g} seconds."
    elif isinstance(error, OSError) or formats.is_live(source):
        cause = f"cannot be read: {error.strerror}."
    else:
        cause = (
            "is not a video, or is too damaged to open, as when a camera stops without closing it."
        )
    return FileError(formats.without_secrets(source), cause)


def _open_file(source: StrPath) -> InputContainer:
    path = Path(source)
    if not path.is_file():
        raise FileError(source, "is not a file." if path.exists() else "does not exist.")
    if not path.stat().st_size:
        raise FileError(source, "is empty.")
    return av.open(path, container_options=_FILE_OPTIONS)


def _open_camera(camera: str) -> InputContainer:
    kind = _CAMERA_FORMATS.get(sys.platform, "v4l2")
    device = f"/dev/video{camera}" if camera.isdigit() else camera
    name = {"v4l2": device, "dshow": f"video={camera}", "avfoundation": camera}[kind]
    options = {"framerate": "30"} if kind == "avfoundation" else {}
    return av.open(name, "r", kind, container_options=options, timeout=FEED_TIMEOUT_S)


def _open_stream(address: str, scheme: str) -> InputContainer:
    options = _STREAM_OPTIONS | _SCHEME_OPTIONS.get(scheme, {})
    try:
        return av.open(address, container_options=options, timeout=FEED_TIMEOUT_S)
    except av.FFmpegError as error:
        # Listening first would lose the start of a stream that needs no description.
        heard = scheme in ("udp", "rtp") and not isinstance(error, av.ExitError)
        if not (found := heard and rtp.listen(address, FEED_TIMEOUT_S)):
            raise
    description, interface = found
    options = _STREAM_OPTIONS | _ROOMY | {"localaddr": interface, "protocol_whitelist": "udp,rtp"}
    text = io.BytesIO(description.encode())
    return av.open(text, "r", "sdp", container_options=options, timeout=FEED_TIMEOUT_S)
