"""The options for polarization frames."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hazecli.errors import UsageError
from hazecli.options.checks import as_tuple, convert, one_of

AngleOrder = tuple[int, int, int, int]  # polarizer angles in degrees: a 2x2 cell row by row, or a stack's pages
ANGLES: AngleOrder = (0, 45, 90, 135)
SONY: AngleOrder = (90, 45, 135, 0)
PIXEL_FORMATS = ("8", "10", "12", "16", "10p", "10packed", "12p", "12packed")
MAKERS_PREFIX = re.compile(r"(pixelformat)?(polarized?)?(mono|bayerrg)?(polarized?)?")
OUTPUT_ENDINGS = {  # what follows the input's stem, in the order in which the files are listed
    "picture": ".png",
    **{name: f"_{name}.tif" for name in ("s0", "dolp", "aop", "s1", "s2", "angles", "valid")},
    "preview": "_preview.jpg",
}


def parse_layout(angles: str | Iterable[object]) -> AngleOrder:
    """From four numbers, or from "90,45,135,0"; a slash or spaces may part the angles too."""
    text = ",".join(map(str, as_tuple(angles)))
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
    dark: Path | None = None  # a frame taken with no light, or a folder of them
    flat: Path | None = None  # and of even, unpolarized light
    method: str = "network"  # or bilinear, which only interpolates
    outputs: tuple[str, ...] = ("picture", "s0", "dolp", "aop", "preview")  # keys of OUTPUT_ENDINGS

    def __post_init__(self) -> None:
        convert(self, layout=parse_layout, order=parse_layout, tiles=parse_layout, outputs=as_tuple)
        convert(self, black_level=float, raw_size=lambda size: tuple(map(int, size)), dark=Path, flat=Path)
        one_of("sensor", self.sensor, ("auto", "mono", "colour"))
        one_of("method", self.method, ("network", "bilinear"))
        if self.method == "bilinear":
            object.__setattr__(self, "dehaze", False)
        for name in self.outputs or ("",):
            one_of("an output", name, tuple(OUTPUT_ENDINGS))
        object.__setattr__(self, "outputs", tuple(name for name in OUTPUT_ENDINGS if name in self.outputs))
        if self.pixel_format:
            given = self.pixel_format.lower().replace("_", "")
            if (name := MAKERS_PREFIX.sub("", given, 1)) not in PIXEL_FORMATS:
                raise UsageError(
                    f"a pixel format is Mono, Polarized, BayerRG or BayerRGPolarized with one of "
                    f"{', '.join(PIXEL_FORMATS)}, such as Polarized12p; not {self.pixel_format!r}"
                )
            object.__setattr__(self, "pixel_format", name)
            if "bayerrg" in given and self.sensor == "auto":
                object.__setattr__(self, "sensor", "colour")
        if not 0 <= self.black_level < 2**16:
            raise UsageError(f"the black level is from 0 to 65535; not {self.black_level}")
