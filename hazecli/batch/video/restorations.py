"""What is done to each frame of a video: as a photo, or as a polarization mosaic."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from hazecli.batch.models import Models
from hazecli.batch.video.naming import mosaic_endings
from hazecli.batch.video.shots import FrameFacts
from hazecli.errors import HazeError
from hazecli.imaging.pixels import white_level
from hazecli.inputs.calibration import load_calibration
from hazecli.options import BatchOptions, PolarOptions
from hazecli.photo.smoothing import PhotoSmoother
from hazecli.polar.calibration import Calibration
from hazecli.polar.fog_decision import shows_a_scene
from hazecli.polar.forms import looks_like_frame, read_frame
from hazecli.polar.frame import Frame
from hazecli.polar.outputs import output_description, output_image
from hazecli.polar.restorer import PolarAnalysis, PolarRestorer
from hazecli.polar.result import PolarResult
from hazecli.polar.smoothing import PolarSmoother, read_fog
from hazecli.quality.plain import haze

if TYPE_CHECKING:
    from hazecli.files.video.decode import Decoded, Video
    from hazecli.files.video.pages import Pages

HAZE_INTERVAL = 25  # frames between two measurements of the haze
Render = Callable[[], list[Any]]  # for a video output an image, or None for the frame as it is; for a TIFF, Pages


class Restoration(Protocol):
    pipeline: str  # photo or dofp
    kind: str  # as --json gives it
    found: str | None  # a mosaic's sensor and layout
    endings: list[str]  # of the outputs' names; one without a suffix is a video, and the others are TIFFs

    def analyse(self, item: Decoded) -> tuple[FrameFacts, Render]:
        """Takes the frames in order. The rendering may then run in any thread."""


class PhotoRestoration:
    pipeline, kind = "photo", "video"
    found: str | None = None

    def __init__(self, video: Video, models: Models, options: BatchOptions) -> None:
        self.restorer, self.options, self.turns, self.endings = models.photo, options.photo, video.turns, [""]
        self.smoother, self.task, self.age = PhotoSmoother(self.restorer, options.photo), "", 0

    def analyse(self, item: Decoded) -> tuple[FrameFacts, Render]:
        shown = item.space.to_srgb(item.pixels)
        analysis = self.smoother(self.restorer.read(shown, self.options, self.turns))
        new_shot = self.smoother.new_shot
        self.age, self.task = 0 if new_shot or analysis.task != self.task else self.age + 1, analysis.task

        def render() -> list[np.ndarray | None]:
            if analysis.changes_nothing or self.options.strength == 0:
                return [None]
            restored = self.restorer.render(shown, analysis, self.options.strength, item.pixels.dtype)
            return [item.space.from_srgb(restored, item.pixels)]

        measured = None if self.age % HAZE_INTERVAL else haze(shown)
        return FrameFacts(analysis.task, new_shot, analysis.confidence, measured), render


class MosaicSequence:
    """Reads the frames of one camera and smooths their fog and tone. The first with a scene tells its sensor."""

    def __init__(self, restorer: PolarRestorer, options: PolarOptions, calibration: Calibration) -> None:
        self.restorer, self.options, self.smoother = restorer, options, PolarSmoother(restorer, options.dehaze)
        self.calibration = calibration

    def analyse(self, pixels: np.ndarray) -> tuple[Frame, PolarAnalysis]:
        frame = read_frame(pixels, self.options, self.calibration)
        seen = read_fog(self.restorer, frame)
        if frame.colours is not None:
            self.options = replace(self.options, sensor="colour")
        elif self.options.sensor != "mono" and shows_a_scene(frame.mosaic, seen.exposure, seen.planes[0].size):
            self.options = replace(self.options, sensor="mono")
        return frame, self.smoother(seen)

    def render(self, frame: Frame, analysis: PolarAnalysis) -> PolarResult:
        return self.restorer(frame, self.options.dehaze, analysis)


def decoded_level(code: float, video: Video) -> float:
    """A grey value as the video stores it, on the scale of its decoded pixels, which fill 8 or 16 bits."""
    *gains, offset = video.coding.matrix(white_level(video.first.pixels.dtype))[0]
    return max(float((code - offset) / sum(gains)), 0.0)


class MosaicRestoration:
    pipeline = "dofp"

    def __init__(self, video: Video, models: Models, options: BatchOptions) -> None:
        self.options = replace(options.polar, black_level=decoded_level(options.polar.black_level, video))
        frame = read_frame(video.first.pixels, self.options)
        self.sequence = MosaicSequence(models.polar, self.options, load_calibration(self.options))
        self.sequence.calibration.check_scale(video.first.pixels, video.coding.bits)
        self.kind, self.endings = frame.kind, mosaic_endings(options)
        self.found: str | None = frame.description

    def analyse(self, item: Decoded) -> tuple[FrameFacts, Render]:
        frame, analysis = self.sequence.analyse(item.pixels)
        if frame.kind != self.kind:
            raise HazeError("its first frames are too blank to show that the sensor has colour: give --sensor colour")

        def content(name: str, result: PolarResult) -> np.ndarray | Pages:
            image = output_image(name, frame, result)
            if name in ("picture", "preview"):
                return image
            return list(image) if name == "angles" else [image], output_description(name, result)

        def render() -> list[Any]:
            result = self.sequence.render(frame, analysis)
            return [content(name, result) for name in self.options.outputs]

        task = "polar" if self.options.dehaze else "polar-no-dehaze"
        dehazed = analysis.maps is not None or (self.options.dehaze and "dehaze" in self.sequence.restorer.graphs)
        return FrameFacts(task, self.sequence.smoother.new_shot, dehazed=dehazed), render


def holds_mosaics(video: Video, options: BatchOptions) -> bool:
    """Under the kind `auto`, the first frame tells."""
    return options.kind == "dofp" or (options.kind == "auto" and looks_like_frame(video.first.pixels[..., :3]))


def restoration_for(video: Video, models: Models, options: BatchOptions) -> Restoration:
    return (MosaicRestoration if holds_mosaics(video, options) else PhotoRestoration)(video, models, options)
