"""The XTF fields that Seaglass reads and writes, at their offsets in revision X41."""

from seaglass.sonar.records import layout

FILE_FORMAT = 123
MAGIC = 0xFACE
DEGREES = 3  # FILE_HEADER units; 0 is metres
PORT, STARBOARD = 1, 2  # CHANNEL_INFO kind
SLANT_RANGE, GROUND_RANGE = 1, 2  # CHANNEL_INFO correction
LEGACY_FORMAT = 0  # CHANNEL_INFO sample_format, which then says nothing
SONAR = 0  # packet type
PACKET_NAMES = {
    0: "empty ping",
    1: "note",
    2: "bathymetry",
    3: "attitude",
    6: "serial text",
    8: "redundant ping",
    42: "navigation",
    65: "bathymetry",
    84: "gyro",
    107: "navigation",
}
# These versions of Isis pad each channel to 64 bytes, and not just the whole packet.
PADDING_VERSIONS = {str(version) for version in range(303, 313)}
# By (sample_format, sample_bytes). Every other sample is an integer.
FLOAT_ENCODINGS = {(1, 4): "ibm32", (5, 4): "<f4"}

FILE_HEADER = layout(
    256,
    format=(0, "u1"),
    system=(1, "u1"),
    program=(2, "S8"),
    version=(10, "S8"),
    sonar=(18, "S16"),
    units=(164, "<u2"),
    sonar_channels=(166, "<u2"),
    bathymetry_channels=(168, "<u2"),
    latency_ms=(204, "<i4"),
    antenna_forward_m=(216, "<f4"),
    antenna_starboard_m=(220, "<f4"),
)
CHANNEL_INFO = layout(
    128,
    kind=(0, "u1"),
    index=(1, "u1"),
    correction=(2, "<u2"),
    unipolar=(4, "<u2"),
    sample_bytes=(6, "<u2"),
    legacy_samples=(8, "<u4"),
    name=(12, "S16"),
    frequency=(32, "<f4"),
    starboard_m=(48, "<f4"),
    forward_m=(52, "<f4"),
    yaw_deg=(60, "<f4"),
    sample_format=(74, "u1"),
)
_CLOCK = {
    "year": (14, "<u2"),
    "month": (16, "u1"),
    "day": (17, "u1"),
    "hour": (18, "u1"),
    "minute": (19, "u1"),
    "second": (20, "u1"),
}
PING = layout(
    256,
    magic=(0, "<u2"),
    channels=(4, "<u2"),
    size=(10, "<u4"),
    **_CLOCK,
    ticks=(21, "u1"),  # hundredths of a second
    number=(28, "<u4"),
    sound_speed=(32, "<f4"),
    ship_heading_deg=(124, "<f4"),
    ship_y=(128, "<f8"),
    ship_x=(136, "<f8"),
    y=(160, "<f8"),
    x=(168, "<f8"),
    cable_m=(182, "<u2"),
    layback_m=(184, "<f4"),
    depth_m=(192, "<f4"),
    altitude_m=(196, "<f4"),
    aux_altitude_m=(200, "<f4"),
    heading_deg=(212, "<f4"),
    cable_cm=(249, "u1"),
)
PING_CHANNEL = layout(
    64,
    index=(0, "<u2"),
    slant_range_m=(4, "<f4"),
    ground_range_m=(8, "<f4"),
    delay_s=(12, "<f4"),
    duration_s=(16, "<f4"),
    frequency=(26, "<u2"),
    samples=(42, "<u4"),
    weight=(58, "<i2"),
)
# Navigation packets by type: their fields, and their ticks in a second.
FIXES = {
    42: (layout(64, **_CLOCK, ticks=(21, "<u4"), y=(33, "<f8"), x=(41, "<f8")), 1e6),
    107: (layout(64, **_CLOCK, ticks=(21, "<u2"), y=(23, "<f8"), x=(31, "<f8")), 1e4),
}
