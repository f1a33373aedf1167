"""EXIF, XMP and the colour profile, kept as the camera's own bytes wherever possible."""

import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from html import escape

XMP_NAMESPACE = "urn:seaglass:xmp:1"
_EMPTY_XMP = (
    b'<?xpacket begin="\xef\xbb\xbf" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"></rdf:RDF>'
    b'</x:xmpmeta><?xpacket end="w"?>'
)
_RDF_END = re.compile(rb"</(\w+):RDF\s*>")
_OWN_RECORD = re.compile(rb'<\w+:Description \w+:about="[^"]*" xmlns:seaglass="[^>]*/>')
_PADDING = re.compile(rb"(?<=>)\s+(?=<\?xpacket end)")


@dataclass(frozen=True)
class Metadata:
    exif: bytes | None = None  # a TIFF structure, without JPEG's "Exif" prefix
    xmp: bytes | None = None
    icc: bytes | None = None
    # What only the source's own format can hold (IPTC segments, PNG text), by format name.
    native: Mapping[str, object] = field(default_factory=dict)

    def with_record(self, record: Mapping[str, object]) -> "Metadata":
        """Add `record` to the XMP as seaglass:Name properties, in place of an earlier one."""
        xmp = _OWN_RECORD.sub(b"", _PADDING.sub(b"", self.xmp or b""))
        if not _RDF_END.search(xmp):
            xmp = _EMPTY_XMP
        end = list(_RDF_END.finditer(xmp))[-1]
        rdf = end[1].decode()
        # Every description in a packet must be about the same resource.
        about = re.search(rb":about=[\"']([^\"']*)", xmp)
        properties = " ".join(
            f'seaglass:{name}="{escape("".join(filter(str.isprintable, str(value))))}"'
            for name, value in record.items()
        )
        description = b'<%b:Description %b:about="%b" xmlns:seaglass="%b" %b/>' % (
            rdf.encode(),
            rdf.encode(),
            about[1] if about else b"",
            XMP_NAMESPACE.encode(),
            properties.encode(),
        )
        return replace(self, xmp=xmp[: end.start()] + description + xmp[end.start() :])

    def without_thumbnail(self) -> "Metadata":
        """Unlink the EXIF thumbnail, which file browsers would show in place of the new pixels.

        Nothing moves, so the absolute offsets inside a maker note stay right.
        """
        if not self.exif:
            return self
        exif = bytearray(self.exif)
        order = "<" if exif.startswith(b"II") else ">"
        try:
            (first,) = struct.unpack_from(order + "I", exif, 4)
            (entries,) = struct.unpack_from(order + "H", exif, first)
            struct.pack_into("I", exif, first + 2 + 12 * entries, 0)
        except struct.error:
            return self
        return replace(self, exif=bytes(exif))


def bare_exif(exif: bytes | None) -> bytes | None:
    return exif.removeprefix(b"Exif\0\0") if exif else None
