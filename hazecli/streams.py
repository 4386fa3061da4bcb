"""The Python objects for a camera or a film: one frame in, one frame out, smoothed over time and with no lag."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hazecli.api import photo_restorer, polar_restorer, stamp
from hazecli.batch.video.restorations import MosaicSequence
from hazecli.imaging.pixels import native_array
from hazecli.options import Hardware, PhotoOptions, PolarOptions
from hazecli.options.polar import AngleOrder
from hazecli.photo.smoothing import PhotoSmoother
from hazecli.polar.calibration import Calibration
from hazecli.polar.result import PolarResult


class PhotoStream:
    """Call it with each frame in order, as `enhance` takes a photo. It has the keywords of `enhance`.

    After a call, `task` is what that frame got, and `new_shot` whether it followed a cut. Use one for each camera.
    """

    def __init__(
        self,
        task: str = "auto",
        *,
        model: str | Path = "default",
        strength: float = 1.0,
        denoise: float | None = None,
        exposure: float = 0.0,
        region: tuple[int, int, int, int] | None = None,
        device: str = "auto",
        backend: str | None = None,
    ) -> None:
        self.options = PhotoOptions(task, model, strength, denoise, exposure, region)
        self.restorer = photo_restorer(model, Hardware(device, backend), stamp(model, "photo"))
        self.smoother = PhotoSmoother(self.restorer, self.options)
        self.task, self.new_shot = self.options.task, False

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        """A new array of the same shape and type. The frame's buffer may be filled again afterwards."""
        frame = native_array(frame)
        analysis = self.smoother(self.restorer.read(frame, self.options))
        self.task, self.new_shot = analysis.task, self.smoother.new_shot
        return self.restorer.render(frame, analysis, self.options.strength)


class PolarStream:
    """Call it with each mosaic or stack in order, as `restore_polar` takes one. It has that function's keywords."""

    def __init__(
        self,
        *,
        dehaze: bool = True,
        sensor: str = "auto",
        layout: AngleOrder | None = None,
        order: AngleOrder | None = None,
        tiles: AngleOrder | None = None,
        black_level: float = 0.0,
        dark: np.ndarray | Sequence[np.ndarray] | None = None,
        flat: np.ndarray | Sequence[np.ndarray] | None = None,
        method: str = "network",
        model: str | Path = "default",
        device: str = "auto",
        backend: str | None = None,
    ) -> None:
        options = PolarOptions(dehaze, model, sensor, layout, order, tiles, black_level, method=method)
        restorer = polar_restorer(model, Hardware(device, backend), stamp(model, "polar"))
        self.sequence = MosaicSequence(restorer, options, Calibration.of(dark, flat, options))

    def __call__(self, frame: np.ndarray) -> PolarResult:
        return self.sequence.render(*self.sequence.analyse(native_array(frame)))


def enhance_frames(frames: Iterable[np.ndarray], task: str = "auto", **keywords: Any) -> Iterator[np.ndarray]:
    """Each of `frames` through one PhotoStream, which gets the task and the keywords."""
    return map(PhotoStream(task, **keywords), frames)
