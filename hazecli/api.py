"""The Python functions for arrays. Each loads its model once and keeps it."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from hazecli.imaging.pixels import native_array
from hazecli.options import Hardware, PhotoOptions, PolarOptions
from hazecli.options.polar import AngleOrder
from hazecli.photo.models import open_restorer
from hazecli.photo.restorer import PhotoRestorer
from hazecli.polar.calibration import Calibration
from hazecli.polar.forms import read_frame
from hazecli.polar.restorer import PolarRestorer
from hazecli.polar.result import PolarResult
from hazecli.runtime.records import Record, find_model


def stamp(model: str | Path, pipeline: str) -> str:
    """Changes when a model is exported again to the same place."""
    record: Record | None = None if model in ("default", "fast") else find_model(model, pipeline).record
    return record.to_json() if record else ""


@lru_cache(4)
def photo_restorer(model: str | Path, hardware: Hardware, _stamp: str) -> PhotoRestorer:
    return open_restorer(model, hardware)


@lru_cache(4)
def polar_restorer(model: str | Path, hardware: Hardware, _stamp: str) -> PolarRestorer:
    return PolarRestorer(model, hardware)


def enhance(
    image: np.ndarray,
    task: str = "auto",
    *,
    model: str | Path = "default",
    strength: float = 1.0,
    denoise: float | None = None,
    exposure: float = 0.0,
    region: tuple[int, int, int, int] | None = None,
    device: str = "auto",
    backend: str | None = None,
) -> np.ndarray:
    """Restore a photo; the result is a new array of the same shape and type.

    `image` is sRGB, (H, W) or (H, W, C) in RGB order, with or without alpha: uint8, uint16, or float with white at 1.
    `task` is auto, id (dehaze), llie (lowlight), nhie (night) or denoise. Auto leaves a good photo unchanged.
    `denoise` is from 0 to 1, and by default follows the noise. `exposure` is in stops. `region` is the x, y, width
    and height of the part to judge by.
    """
    options, image = PhotoOptions(task, model, strength, denoise, exposure, region), native_array(image)
    restorer = photo_restorer(model, Hardware(device, backend), stamp(model, "photo"))
    return restorer.render(image, restorer.analyse(image, options), options.strength)


def restore_polar(
    frame: np.ndarray,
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
) -> PolarResult:
    """Denoise and dehaze a polarization frame, and give its S0, DoLP, AoP and picture.

    `frame` is a mosaic (H, W), or a stack (4, H, W), (4, H, W, 3) or (H, W, 4): uint8, uint16 or float.
    The keywords are the options of `hazecli polar`; `dark` and `flat` are each a frame, or a list of frames to average.
    """
    options = PolarOptions(dehaze, model, sensor, layout, order, tiles, black_level, method=method)
    restorer = polar_restorer(model, Hardware(device, backend), stamp(model, "polar"))
    return restorer(read_frame(native_array(frame), options, Calibration.of(dark, flat, options)), options.dehaze)
