"""Folders of frames: their order, and what is decided for each frame from those before it."""

import re
from dataclasses import dataclass
from typing import Any

from hazecli.batch.fingerprint import content_digest
from hazecli.batch.models import Models
from hazecli.files.image.decode import single_page
from hazecli.files.picture import Picture
from hazecli.inputs.scan import Input
from hazecli.photo.analysis import Analysis, Observation
from hazecli.photo.smoothing import PhotoSmoother
from hazecli.polar.frame import Frame
from hazecli.polar.restorer import PolarAnalysis
from hazecli.polar.smoothing import PolarPrediction, PolarSmoother, read_fog
from hazecli.runtime.records import checksum


@dataclass(frozen=True)
class FramePrediction:
    source: str  # digest of the frame's files
    size: tuple[int, ...]
    prediction: Observation | PolarPrediction


@dataclass(frozen=True)
class Smoothed:
    """With this a frame can be restored alone, in any order and on any machine."""

    history: str  # digest of the frames of its shot so far, on which its output depends
    analysis: Analysis | PolarAnalysis


def frame_order(item: Input) -> tuple[str, list[str | int]]:
    """By folder, and then with numbers by their value: frame_2 before frame_10."""
    parts = re.split(r"([0-9]+)", item.path.name)
    return str(item.path.parent), [int(part) if n % 2 else part for n, part in enumerate(parts)]


def predict_frame(item: Input, loaded: Picture | Frame, models: Models) -> FramePrediction | None:
    """What the model makes of one frame alone; None if it has nothing that could be smoothed."""
    source = content_digest(item)
    if isinstance(loaded, Frame):
        return FramePrediction(source, loaded.size, read_fog(models.polar, loaded))
    pixels = single_page(loaded)
    prediction = models.photo.read(pixels, models.options.photo)
    return FramePrediction(source, pixels.shape[:2], prediction)


class SequenceSmoother:
    """Call it with each frame in order. Another folder, size or kind of frame starts afresh, as a cut does."""

    def __init__(self, models: Models) -> None:
        self.models, self.history = models, ""
        self.series: tuple[object, ...] = ()
        self.smoother: Any = None

    def __call__(self, item: Input, frame: FramePrediction | None) -> Smoothed | None:
        """A bad frame is stepped over."""
        if frame is None:
            return None
        models, options, is_photo = self.models, self.models.options, isinstance(frame.prediction, Observation)
        if (series := (item.path.parent, frame.size, is_photo)) != self.series:
            self.series = series
            self.smoother = (
                PhotoSmoother(models.photo, options.photo)
                if is_photo
                else PolarSmoother(models.polar, options.polar.dehaze)
            )
        analysis = self.smoother(frame.prediction)
        self.history = checksum((("" if self.smoother.new_shot else self.history) + frame.source).encode())
        return Smoothed(self.history, analysis)
