"""Folders of frames: their order, and what is decided for each frame from those before it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from hazecli.batch.fingerprint import content_digest
from hazecli.batch.models import Models
from hazecli.files.image.decode import single_page
from hazecli.files.limits import Admit
from hazecli.inputs.loading import load
from hazecli.inputs.scan import Input
from hazecli.options import BatchOptions
from hazecli.photo.restorer import Analysis, Prediction
from hazecli.photo.smoothing import PhotoSmoother
from hazecli.polar.frame import Frame
from hazecli.polar.restorer import PolarAnalysis
from hazecli.polar.smoothing import PolarPrediction, PolarSmoother, read_fog
from hazecli.runtime.records import checksum


@dataclass(frozen=True)
class FramePrediction:
    source: str  # digest of the frame's files
    size: tuple[int, ...]
    prediction: Prediction | PolarPrediction


@dataclass(frozen=True)
class Smoothed:
    """With this a frame can be restored alone, in any order and on any machine."""

    history: str  # digest of the frames of its shot so far, on which its output depends
    decision: Analysis | PolarAnalysis


def frame_order(item: Input) -> tuple[str, list[str | int]]:
    """By folder, and then with numbers by their value: frame_2 before frame_10."""
    parts = re.split(r"([0-9]+)", item.path.name)
    return str(item.path.parent), [int(part) if n % 2 else part for n, part in enumerate(parts)]


def predict_frame(item: Input, options: BatchOptions, models: Models, admit: Admit) -> FramePrediction | None:
    """What the model makes of one frame alone; None if it has nothing that could be smoothed."""
    loaded = load(item, options.kind, options.polar, admit)
    source = content_digest(item)
    if isinstance(loaded, Frame):
        return FramePrediction(source, loaded.size, read_fog(models.polar, loaded))
    pixels = single_page(loaded)
    prediction = models.photo.read(pixels)
    return FramePrediction(source, pixels.shape[:2], prediction) if prediction else None


def smoothed(models: Models, frames: Iterable[tuple[Input, FramePrediction | None]]) -> Iterator[Smoothed | None]:
    """Another folder, size or kind of frame starts afresh, as a cut does. A bad frame is stepped over."""
    options, series, history = models.options, None, ""
    smoother: Any = None
    for item, frame in frames:
        if frame is None:
            yield None
            continue
        is_photo = isinstance(frame.prediction, Prediction)
        if (its_series := (item.path.parent, frame.size, is_photo)) != series:
            series = its_series
            smoother = (
                PhotoSmoother(models.photo, options.photo.task)
                if is_photo
                else PolarSmoother(models.polar, options.polar.dehaze)
            )
        decision = smoother(frame.prediction)
        history = checksum((("" if smoother.new_shot else history) + frame.source).encode())
        yield Smoothed(history, decision)
