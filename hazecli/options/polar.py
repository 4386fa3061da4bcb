"""The options for polarization frames."""

import re
from dataclasses import dataclass
from pathlib import Path

from hazecli.errors import UsageError
from hazecli.options.checks import one_of

AngleOrder = tuple[
    int, int, int, int
]  # four polarizer angles in degrees: a 2x2 cell row by row, or the pages of a stack
ANGLES: AngleOrder = (0, 45, 90, 135)
SONY: AngleOrder = (90, 45, 135, 0)
PIXEL_FORMATS = ("8", "10", "12", "16", "12p", "12packed")


def parse_layout(text: str) -> AngleOrder:
    """From "90,45,135,0"; a slash or spaces may part the angles too."""
    words = re.split(r"[,/\s]+", text.strip())
    if sorted(words) != sorted(map(str, ANGLES)):
        raise UsageError(f"give each of the angles 0, 45, 90 and 135 once, such as 90,45,135,0; not {text!r}")
    first, second, third, fourth = map(int, words)
    return first, second, third, fourth


@dataclass(frozen=True)
class PolarOptions:
    dehaze: bool = True
    model: str | Path = "default"
    sensor: str = "auto"  # or mono, or colour
    layout: AngleOrder | None = None  # of a mosaic's cell; Sony's if not given
    order: AngleOrder | None = None  # of a stack's pages or channels; 0, 45, 90, 135 if not given
    tiles: AngleOrder | None = None  # of the four quarters, if the image is the four angles side by side
    black_level: float = 0.0  # in the file's own values
    raw_size: tuple[int, int] | None = None  # width and height of a headerless file
    pixel_format: str | None = None  # of a headerless file

    def __post_init__(self) -> None:
        one_of("sensor", self.sensor, ("auto", "mono", "colour"))
        if self.pixel_format:
            name = re.sub(r"^(polarized|polarize)?(mono|bayerrg)", "", self.pixel_format.lower().replace("_", ""))
            one_of("pixel format", name, PIXEL_FORMATS)
            object.__setattr__(self, "pixel_format", name)
        for angles in (self.layout, self.order, self.tiles):
            if angles is not None:
                parse_layout(",".join(map(str, angles)))
        if not 0 <= self.black_level < 2**16:
            raise UsageError(f"the black level is from 0 to 65535; not {self.black_level}")
