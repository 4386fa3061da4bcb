"""The options for restoring and writing photos."""

from dataclasses import dataclass
from pathlib import Path

from hazecli.errors import UsageError
from hazecli.options.checks import one_of
from hazecli.tasks import task_name

MOST_STRENGTH = 2.0
FORMATS = ("jpg", "jpeg", "png", "tif", "tiff", "webp", "avif", "heic", "bmp")  # that can be written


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
class SaveOptions:
    """How a photo is written. What is None follows the input."""

    format: str | None = None  # a file suffix
    depth: int | None = None  # bits a channel
    quality: int | None = None  # of a lossy format
    strip: bool = False  # drop all metadata but the colour profile

    def __post_init__(self) -> None:
        if self.format is not None:
            object.__setattr__(self, "format", self.format.lower().lstrip("."))
        one_of("format", self.format, (None, *FORMATS))
        one_of("depth", self.depth, (None, 8, 16, 32))
        if self.quality is not None and not 1 <= self.quality <= 100:
            raise UsageError(f"quality is from 1 to 100; not {self.quality}")
