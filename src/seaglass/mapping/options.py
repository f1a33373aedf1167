"""What a caller can choose about a mosaic."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, get_args

from seaglass.core.errors import UsageError

HeadingSource = Literal["auto", "log", "course"]
HEADING_SOURCES = get_args(HeadingSource)
TIE_ID = re.compile(r"t[0-9a-f]{12}")  # the letter keeps spreadsheets from reading a number


@dataclass(frozen=True)
class MosaicOptions:
    resolution_m: float | None = None  # of a pixel; by default, about what the sonar resolves
    crs: str | None = None  # of the map, and of logs in metres; by default the local UTM zone
    align: bool = True
    max_error_m: float = 40.0  # how far apart the navigation may put two sightings of one rock
    reject_ties: Collection[str] = ()  # ids from an earlier report
    frequency_khz: float | None = None
    layback_m: float | None = None  # replaces the logged layback
    offset_m: tuple[float, float] | None = None  # antenna to sonar: forward, starboard
    heading: HeadingSource = "auto"
    heading_offset_deg: float | None = None  # added to the logged heading; by default, estimated
    track_bottom: bool = False  # ignore the logged altitude
    keep_turns: bool = False
    kmz: bool = False

    def __post_init__(self) -> None:
        forward_m, starboard_m = self.offset_m or (None, None)
        for name, value, least, most in [
            ("The resolution, in metres,", self.resolution_m, 0.005, 100),
            ("The largest error, in metres,", self.max_error_m, 0.5, 500),
            ("The frequency, in kHz,", self.frequency_khz, 1, 5000),
            ("The layback, in metres,", self.layback_m, 0, 20_000),
            ("The forward offset, in metres,", forward_m, -500, 500),
            ("The starboard offset, in metres,", starboard_m, -500, 500),
            ("The heading offset, in degrees,", self.heading_offset_deg, -180, 180),
        ]:
            if value is not None and not (math.isfinite(value) and least <= value <= most):
                raise UsageError(f"{name} must be from {least:g} to {most:,g}, not {value:g}.")
        if self.heading not in HEADING_SOURCES:
            raise UsageError(f"The heading must be one of {', '.join(HEADING_SOURCES)}.")
        ids = [self.reject_ties] if isinstance(self.reject_ties, str) else self.reject_ties
        object.__setattr__(self, "reject_ties", tuple(sorted(set(ids))))
