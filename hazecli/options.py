"""What a caller can choose. This module imports no numerical library, so the command line can use its defaults."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from hazecli.errors import UsageError
from hazecli.tasks import task_name

Layout = tuple[int, int, int, int]  # four polarizer angles in degrees: a 2x2 cell row by row, or the pages of a stack
ANGLES: Layout = (0, 45, 90, 135)
SONY: Layout = (90, 45, 135, 0)
PIXEL_FORMATS = ("8", "10", "12", "16", "12p", "12packed")
MAX_MEGAPIXELS = 260.0
MOST_STRENGTH = 2.0


def one_of(option: str, value: object, allowed: tuple[object, ...]) -> None:
    if value not in allowed:
        raise UsageError(f"{option} is one of {', '.join(str(x) for x in allowed if x is not None)}; not {value!r}")


def parse_layout(text: str) -> Layout:
    """From "90,45,135,0"; a slash or spaces may part the angles too."""
    words = re.split(r"[,/\s]+", text.strip())
    if sorted(words) != sorted(map(str, ANGLES)):
        raise UsageError(f"give each of the angles 0, 45, 90 and 135 once, such as 90,45,135,0; not {text!r}")
    first, second, third, fourth = map(int, words)
    return first, second, third, fourth


def parse_size(text: str) -> tuple[int, int]:
    """(width, height) from "2448x2048"."""
    if not (match := re.fullmatch(r"([1-9]\d*)[xX]([1-9]\d*)", text)):
        raise UsageError(f"a size is WIDTHxHEIGHT, such as 2448x2048; not {text!r}")
    return int(match[1]), int(match[2])


@dataclass(frozen=True)
class Hardware:
    """Where a model runs. With no `backend`, it is ONNX Runtime unless only torch can reach the device."""

    device: str = "auto"
    backend: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise UsageError(f"device is auto, cpu, cuda, cuda:N or mps; not {self.device!r}")
        one_of("backend", self.backend, (None, "onnx", "torch"))


@dataclass(frozen=True)
class PhotoOptions:
    task: str = "auto"
    model: str | Path = "default"  # default, fast, or an exported model
    strength: float = 1.0  # 0 gives the input, 1 the model's result

    def __post_init__(self) -> None:
        object.__setattr__(self, "task", task_name(self.task))
        if not 0 <= self.strength <= MOST_STRENGTH:
            raise UsageError(f"strength is from 0 to {MOST_STRENGTH:g}; not {self.strength}")


@dataclass(frozen=True)
class PolarOptions:
    dehaze: bool = True
    model: str | Path = "default"
    sensor: str = "auto"  # or mono, or colour
    layout: Layout | None = None  # of a mosaic's cell; Sony's if not given
    order: Layout | None = None  # of a stack's pages or channels; 0, 45, 90, 135 if not given
    tiles: Layout | None = None  # of the four quarters, if the image is the four angles side by side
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


@dataclass(frozen=True)
class SaveOptions:
    """How a photo is written. What is None follows the input."""

    format: str | None = None  # a file suffix
    depth: int | None = None  # bits a channel
    quality: int | None = None  # of a lossy format
    strip: bool = False  # drop all metadata but the colour profile

    def __post_init__(self) -> None:
        if self.format is not None:
            object.__setattr__(self, "format", self.format.lower().lstrip("."))
        one_of("format", self.format, (None, "jpg", "jpeg", "png", "tif", "tiff", "webp", "avif", "heic", "bmp"))
        one_of("depth", self.depth, (None, 8, 16, 32))
        if self.quality is not None and not 1 <= self.quality <= 100:
            raise UsageError(f"quality is from 1 to 100; not {self.quality}")


@dataclass(frozen=True)
class BatchOptions:
    """A run over files. `kind` is auto, photo or dofp; `hazecli polar` is a run with dofp."""

    output: Path = Path("enhanced")
    kind: str = "auto"
    recursive: bool = False
    overwrite: bool = False
    dry_run: bool = False
    score_all: bool = False  # measure the quality of every file, and not of a sample
    report: Path | None = None
    max_megapixels: float = MAX_MEGAPIXELS
    photo: PhotoOptions = field(default_factory=PhotoOptions)
    polar: PolarOptions = field(default_factory=PolarOptions)
    save: SaveOptions = field(default_factory=SaveOptions)
    hardware: Hardware = field(default_factory=Hardware)
    sequence: bool = False  # the files of each folder are the frames of a film, and are steadied
    ray: str | None = None  # the address of a Ray cluster that does the work

    def __post_init__(self) -> None:
        one_of("kind", self.kind, ("auto", "photo", "dofp"))

    @property
    def scores_all(self) -> bool:
        return self.score_all or self.report is not None
