"""The options for restoring and writing photos."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hazecli.errors import UsageError
from hazecli.options.checks import bare_suffix, convert, one_of
from hazecli.tasks import task_name

MOST_STRENGTH = 2.0
FORMATS = ("jpg", "jpeg", "png", "tif", "tiff", "webp", "avif", "heic", "bmp")  # that can be written
MOST_STOPS = 4.0


def checked_region(numbers: str | Iterable[object]) -> tuple[int, ...]:
    """Four whole numbers, which may be given as the text "X,Y,W,H"."""
    parts = [str(number).strip() for number in (numbers.split(",") if isinstance(numbers, str) else numbers)]
    if len(parts) != 4 or not all(part.isdecimal() for part in parts) or 0 in map(int, parts[2:]):
        raise UsageError(f"a region is X,Y,W,H in whole pixels, with W and H above 0; not {','.join(parts)}")
    return tuple(map(int, parts))


@dataclass(frozen=True)
class PhotoOptions:
    task: str = "auto"
    model: str | Path = "default"  # default, fast, or an exported model
    strength: float = 1.0  # 0 gives the input, 1 the model's result
    denoise: float | None = None  # 0 to 1; None: as much as the noise would show
    exposure: float = 0.0  # stops by which the result is made brighter, or darker
    region: tuple[int, ...] | None = None  # x, y, width and height in pixels of the part to judge by

    def __post_init__(self) -> None:
        convert(self, strength=float, denoise=float, exposure=float, region=checked_region)
        object.__setattr__(self, "task", task_name(self.task))
        if not 0 <= self.strength <= MOST_STRENGTH:
            raise UsageError(f"strength is from 0 to {MOST_STRENGTH:g}; not {self.strength}")
        if self.denoise is not None and not 0 <= self.denoise <= 1:
            raise UsageError(f"denoise is from 0 to 1; not {self.denoise}")
        if not abs(self.exposure) <= MOST_STOPS:
            raise UsageError(f"exposure is from -{MOST_STOPS:g} to {MOST_STOPS:g} stops; not {self.exposure}")

    @property
    def denoising(self) -> float | None:
        """`denoise`, or what the task or the fast model implies for it."""
        if self.denoise is not None:
            return self.denoise
        return 1 if self.task == "denoise" else 0 if self.model == "fast" else None


@dataclass(frozen=True)
class SaveOptions:
    """How a photo is written. What is None follows the input."""

    format: str | None = None  # a file suffix
    depth: int | None = None  # bits a channel
    quality: int | None = None  # of a lossy format
    strip: bool = False  # drop all metadata but the colour profile

    def __post_init__(self) -> None:
        convert(self, format=bare_suffix, depth=int, quality=int)
        one_of("format", self.format, (None, *FORMATS))
        one_of("depth", self.depth, (None, 8, 16, 32))
        if self.quality is not None and not 1 <= self.quality <= 100:
            raise UsageError(f"quality is from 1 to 100; not {self.quality}")
