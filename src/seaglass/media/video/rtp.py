"""Bare H.264 or HEVC in RTP (RFC 6184, RFC 7798), as small ROVs send it, with no description."""

import socket
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

_DATAGRAMS_READ = 8
_FIRST_DYNAMIC_TYPE = 96
# How HEVC's plain, joined and split units begin. No camera's H.264 begins so.
_HEVC_STARTS = (b"\x02", b"\x60", b"\x62")


def listen(address: str, timeout_s: float) -> tuple[str, str] | None:
    """(A description in SDP of what arrives at `address`, the interface), if that is such RTP."""
    with suppress(OSError, ValueError), socket.socket(type=socket.SOCK_DGRAM) as receiver:
        parts = urlsplit(address)
        interface = parse_qs(parts.query).get("localaddr", ["0.0.0.0"])[0]
        receiver.settimeout(timeout_s)
        receiver.bind((interface, parts.port or 0))
        if found := identify([receiver.recv(2**16) for _ in range(_DATAGRAMS_READ)]):
            kind, codec = found
            media = f"m=video {parts.port} RTP/AVP {kind}\na=rtpmap:{kind} {codec}/90000\n"
            return f"v=0\nc=IN IP4 {interface}\n{media}", interface
    return None


def identify(datagrams: list[bytes]) -> tuple[int, str] | None:
    """(Payload type, codec), if all of them are RTP (RFC 3550) of one dynamic type."""
    if any(len(datagram) < 13 or datagram[0] >> 6 != 2 for datagram in datagrams):
        return None
    kinds = {datagram[1] & 0x7F for datagram in datagrams}
    if len(kinds) != 1 or min(kinds) < _FIRST_DYNAMIC_TYPE:
        return None
    is_hevc = any(_payload(datagram).startswith(_HEVC_STARTS) for datagram in datagrams)
    return min(kinds), "H265" if is_hevc else "H264"


def _payload(datagram: bytes) -> bytes:
    rest = datagram[12 + 4 * (datagram[0] & 0x0F) :]
    has_extension = datagram[0] & 0x10
    return rest[4 + 4 * int.from_bytes(rest[2:4]) :] if has_extension else rest
