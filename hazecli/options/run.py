"""The options of a run over files, and where its models run."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from hazecli.errors import UsageError
from hazecli.options.checks import as_tuple, convert, one_of
from hazecli.options.photo import FORMATS, PhotoOptions, SaveOptions
from hazecli.options.polar import PolarOptions
from hazecli.options.video import VIDEO_SUFFIXES, VideoOptions

MAX_MEGAPIXELS = 260.0
SPELLINGS = {"jpeg": "jpg", "tiff": "tif"}
UNWRITTEN = "dng exr flv gif heif hif jfif jp2 jpe jxl mpeg mpg npy pgm pnm ppm wmv"  # refused, and no folder's name
FILE_SUFFIXES = (*(f".{format}" for format in (*FORMATS, *UNWRITTEN.split())), *VIDEO_SUFFIXES)


@dataclass(frozen=True)
class Hardware:
    """Where a model runs. With no `backend`, it is ONNX Runtime unless only torch can reach the device."""

    device: str = "auto"
    backend: str | None = None

    def __post_init__(self) -> None:
        convert(self, device=str)  # it may be a torch.device
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise UsageError(f"device is auto, cpu, cuda, cuda:N or mps; not {self.device!r}")
        one_of("backend", self.backend, (None, "onnx", "torch"))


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
    sequence: bool = False  # the files of each folder are a video's frames, and are smoothed over time
    ray: str | None = None  # the address of a Ray cluster that does the work
    video: VideoOptions = field(default_factory=VideoOptions)
    exclude: tuple[str, ...] = ()  # globs of names, or of paths below an input folder, that are no inputs
    output_name: str | None = None  # of the output of a single input, in `output`; its suffix gives the format

    def __post_init__(self) -> None:
        convert(self, output=Path, report=Path, exclude=as_tuple)
        one_of("kind", self.kind, ("auto", "photo", "dofp"))
        if self.output_name and not self.output_name.lower().endswith(VIDEO_SUFFIXES):
            save = replace(self.save, format=self.output_name.rpartition(".")[2])
            if self.save.format and SPELLINGS.get(self.save.format, self.save.format) != SPELLINGS.get(
                str(save.format), save.format
            ):
                raise UsageError(f"the output {self.output_name} does not have the format {self.save.format}")
            object.__setattr__(self, "save", save)

    @property
    def scores_all(self) -> bool:
        return self.score_all or self.report is not None
