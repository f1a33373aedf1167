"""Sonar logs packed field by field from the format documents, sharing no code with the readers."""

import struct
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

START_S = 1_700_000_000


@dataclass
class Pings:
    """A northward line. Samples run near to far, and the seabed starts at the altitude."""

    count: int = 12
    samples: int = 64
    range_m: float = 30.0
    altitude_m: float = 6.0
    lon: float = -70.25
    lat: float = -33.5

    def __post_init__(self):
        index = np.arange(self.count)
        self.time_s = START_S + index * 0.25
        self.x, self.y = np.full(self.count, self.lon), self.lat + index * 5e-6
        self.heading_deg = (359 + 0.2 * index) % 360
        seabed = np.arange(self.samples) > self.altitude_m / self.range_m * self.samples
        noise = np.random.default_rng(0).integers(1, 9, (2, self.count, self.samples))
        self.port, self.starboard = np.where(seabed, 60 + 7 * noise, noise)


def pack(size, *fields):
    """`size` bytes, from (offset, struct format, values...)."""
    data = bytearray(size)
    for offset, kind, *values in fields:
        struct.pack_into(kind, data, offset, *values)
    return bytes(data)


def xtf_header(channels, *, units=3):
    """`channels` are (type of channel, kHz, NumPy type)."""
    header = pack(256, (0, "BB", 123, 1), (164, "<HH", units, len(channels)))
    for kind, khz, dtype in channels:
        dtype = np.dtype(dtype)
        facts = (0, "<BxHHH", kind, 1, dtype.kind != "i", dtype.itemsize)
        header += pack(128, facts, (32, "<f", khz), (74, "B", 5 * (dtype.kind == "f")))
    return header.ljust(-(-len(header) // 1024) * 1024, b"\0")


def xtf_ping(pings, index, traces, *fields):
    """`traces` are (channel, range, samples as stored). `fields` overwrite the header."""
    body = b"".join(
        pack(64, (0, "<H2xf", channel, range_m), (42, "<I", len(samples))) + samples.tobytes()
        for channel, range_m, samples in traces
    )
    when = datetime.fromtimestamp(pings.time_s[index], UTC)
    head = pack(
        256,
        (0, "<HBxH4xI", 0xFACE, 0, len(traces), 256 + len(body)),
        (14, "<H6B", *when.timetuple()[:6], when.microsecond // 10_000),
        (28, "<I", index),
        (160, "<dd", pings.y[index], pings.x[index]),
        (196, "<f", pings.altitude_m),
        (212, "<f", pings.heading_deg[index]),
        *fields,
    )
    return head + body


def xtf(pings, dtype="<u2", *fields):
    """The file header, and a list of one record for each ping."""
    records = []
    for index in range(pings.count):
        sides = pings.port[index, ::-1], pings.starboard[index]
        traces = [(k, pings.range_m, side.astype(dtype)) for k, side in enumerate(sides)]
        records.append(xtf_ping(pings, index, traces, *fields))
    return xtf_header([(1, 400, dtype), (2, 400, dtype)]), records


def jsf_message(kind, body, subsystem=0, channel=0):
    return struct.pack("<HBxHxBB3xI", 0x1601, 13, kind, subsystem, channel, len(body)) + body


def jsf_trace(pings, index, samples, *fields):
    """The body of message 80. Samples are stored doubled, under a weight that halves them."""
    head = pack(
        240,
        (0, "<i4xI", int(pings.time_s[index]), index),
        (16, "<H", 0x11),  # 2 ** 16 more decahertz at both ends of the sweep
        (30, "<H", 0b1001001),
        (80, "<iih", round(pings.x[index] * 600_000), round(pings.y[index] * 600_000), 2),
        (114, "<HI", pings.samples, round(pings.range_m / 750 / pings.samples * 1e9)),
        (126, "<HH", 84_000 - 65_536, 86_000 - 65_536),
        (144, "<i", round(pings.altitude_m * 1000)),
        (168, "<h2xH", 1, round(pings.heading_deg[index] * 100)),
        (200, "<I", round(pings.time_s[index] % 86_400 * 1000)),
        *fields,
    )
    return head + (2 * samples).astype("<i2").tobytes()


def jsf(pings, *fields):
    return b"", [
        b"".join(
            jsf_message(80, jsf_trace(pings, index, side[index], *fields), 20, channel)
            for channel, side in enumerate((pings.port, pings.starboard))
        )
        for index in range(pings.count)
    ]


def lowrance(pings, version=2):
    radius_m, feet = 6356752.3142, pings.range_m / 0.3048
    records = []
    for index in range(pings.count):
        row = np.r_[pings.port[index, ::-1], pings.starboard[index]].astype("u1").tobytes()
        x = round(np.radians(pings.x[index]) * radius_m)
        y = round(np.arcsinh(np.tan(np.radians(pings.y[index]))) * radius_m)
        place = x, y, np.radians(pings.heading_deg[index]), 0x100, 250 * index
        depth_ft = pings.altitude_m / 0.3048
        if version == 2:
            sizes = (28, "<H2xHHIff", 144 + len(row), 5, len(row), index, -feet, feet)
            rest = (53, "B", 3), (60, "<if", START_S, depth_ft), (108, "<ii12xfH6xI", *place)
        else:
            sizes = (8, "<H2xH2xIff", 168 + len(row), 5, index, -feet, feet)
            rest = (40, "<iH2xfB", START_S, len(row), depth_ft, 3), (92, "<ii12xfH6xI", *place)
        offset = (0, "<I", 8 + sum(map(len, records)))
        records.append(pack(144 if version == 2 else 168, offset, sizes, *rest) + row)
    return struct.pack("<HHHH", version, 2, 3200, 0), records


def son(pings, beam=2):
    """One beam of a Humminbird recording: 2 is port, and 3 starboard."""
    records = []
    for index, row in enumerate(pings.port if beam == 2 else pings.starboard):
        spherical = np.tan(np.radians(pings.y[index])) / 1.0067642927
        wide = {
            0x80: index,
            0x81: 250 * index,
            0x82: round(np.radians(pings.x[index]) * 6378388),
            0x83: round(np.arcsinh(spherical) * 6378388),
            0x84: 0x10000 + round(pings.heading_deg[index] * 10),
            0x87: round(pings.altitude_m * 10),
            0x92: 455_000,
        }
        head = b"\xc0\xde\xab\x21" + b"".join(struct.pack(">Bi", *pair) for pair in wide.items())
        tail = struct.pack(">BBBiB", 0x50, beam, 0xA0, len(row), 0x21)
        records.append(head + tail + row.astype("u1").tobytes())
    return b"", records


def write(path, header, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(header + b"".join(records))
    return path


def write_humminbird(folder, pings):
    for beam in (2, 3):
        write(folder / "R00001" / f"B00{beam}.SON", *son(pings, beam))
    return write(folder / "R00001.DAT", pack(64, (0, "B", 0xC1), (20, ">i", START_S)), [])


# By file name: the header and the records of a log that holds some pings.
FORMATS = {
    "a.xtf": xtf,
    "a.jsf": jsf,
    "a.sl2": lowrance,
    "a.sl3": lambda pings: lowrance(pings, 3),
    "R1/B002.SON": son,
}
