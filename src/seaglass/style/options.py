"""The settings of style transfer."""

from dataclasses import dataclass

from seaglass.core.errors import UsageError
from seaglass.core.files import StrPath

COLOURS = {
    "luminance": "restyle brightness only",
    "histogram": "first give the style the image's colours",
    "style": "take the style's colours too",
}
GENTLE = 0.1  # the strength that stays as close to the original as the paper's results do


@dataclass(frozen=True)
class StyleOptions:
    strength: float = 0.55  # the share of the style loss to remove
    colour: str = "luminance"
    scale: float = 1.0  # enlarges the style's grain
    most_steps: int = 20  # for each tile, if the strength is not reached sooner
    backbone: StrPath | None = None  # VGG16 or VGG19, by file or hub name; None for VGG16
    device: str = "auto"

    def __post_init__(self) -> None:
        if not 0 <= self.strength <= 1:
            raise UsageError(f"the style's strength must be from 0 to 1, not {self.strength}.")
        if self.colour not in COLOURS:
            raise UsageError(f"unknown colour {self.colour!r}. Choose from {', '.join(COLOURS)}.")
        if not 0.25 <= self.scale <= 4:
            raise UsageError(f"the style's scale must be from 0.25 to 4, not {self.scale}.")
        if self.most_steps < 1:
            raise UsageError(f"the number of steps must be at least 1, not {self.most_steps}.")
        if self.device not in ("auto", "cpu", "cuda"):
            raise UsageError(f"unknown device {self.device!r}. Choose from auto, cpu, cuda.")
