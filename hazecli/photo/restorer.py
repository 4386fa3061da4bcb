"""Restoring photos with the bundled MKoIE, or with one of the published layout."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from hazecli.errors import HazeError, UsageError
from hazecli.imaging.channels import checked_photo, put_planes, rgb_planes, thumbnail_of
from hazecli.imaging.pixels import Planes, converted
from hazecli.imaging.splines import SpreadMaps
from hazecli.options import Hardware
from hazecli.photo.noise import denoising, measure_noise
from hazecli.runtime.devices import open_engine
from hazecli.runtime.records import find_model
from hazecli.runtime.tiles import Tiling, Window, spans
from hazecli.tasks import CHOICES, TASKS

DENOISER_TILING = Tiling(side=512, margin=32, multiple=8)
GPU_TILING = Tiling(side=2560, margin=32, multiple=8)
STRIP_PIXELS = 16_384  # the maps are applied to pieces that fit a core's cache
ATTENTION_BYTES = 2**31  # the most that one attention matrix of the published layout may take


@dataclass(frozen=True)
class Prediction:
    """What the model makes of one photo alone."""

    copy: np.ndarray  # (3, S, S)
    maps: np.ndarray  # (MAPS, h, w) for each of TASKS
    odds: np.ndarray  # the probability of each of CHOICES
    grain: np.ndarray | None


@dataclass(frozen=True)
class Analysis:
    """What was decided for a photo."""

    task: str  # one of CHOICES
    maps: np.ndarray | None = None  # (MAPS, h, w)
    grain: np.ndarray | None = None
    denoising: float = 0.0  # 0 to 1

    @property
    def changes_nothing(self) -> bool:
        return self.task == "none" and self.maps is None


def check_attention_fits(shape: tuple[int, ...]) -> None:
    """The published layout attends over all places at a quarter of the size; tiles would differ in exposure."""
    height, width = shape[:2]
    needed = 4 * (-(-height // 8) * -(-width // 8) * 4) ** 2
    if needed > ATTENTION_BYTES:
        most = 16 * (ATTENTION_BYTES / 4) ** 0.5 / 1e6
        raise HazeError(
            f"the published layout needs {needed / 1e9:.1f} GB for one attention matrix at {width}x{height}; "
            f"it takes up to {most:.2f} megapixels, and the default model any size"
        )


class PhotoRestorer:
    """A loaded photo model. One instance serves any number of photos, from any number of threads."""

    def __init__(self, model: str | Path = "default", hardware: Hardware = Hardware()) -> None:
        self.fast = model == "fast"
        self.model = find_model("default" if self.fast else model, "photo")
        self.published = self.model.record.architecture == "mkoie-published"
        self.engine = open_engine(self.model, hardware)
        self.tiling = DENOISER_TILING if self.engine.device == "cpu" else GPU_TILING

    def check_task(self, task: str) -> None:
        if self.published and task == "auto":
            raise UsageError("a model of the published layout cannot choose the task: give --task id, llie or nhie")

    def read(self, image: np.ndarray, turns: int = 0) -> Prediction | None:
        """None for the published layout, which has no maps. `turns` quarter turns to the left make `image` upright."""
        photo = checked_photo(image)
        if self.published:
            check_attention_fits(photo.shape)
            return None
        copy = thumbnail_of(photo, self.model.record.config["size"])
        maps, logits = self.engine.run("tone", np.rot90(copy, turns, (1, 2)))
        odds = np.exp(logits[0] - logits.max())
        grain = None if self.fast else measure_noise(photo, copy)
        return Prediction(copy, np.ascontiguousarray(np.rot90(maps, -turns, (2, 3))), odds / odds.sum(), grain)

    def analyse(self, image: np.ndarray, task: str) -> Analysis:
        self.check_task(task)
        if (prediction := self.read(image)) is None:
            return Analysis(task)
        task = CHOICES[prediction.odds.argmax()] if task == "auto" else task
        return Analysis(task) if task == "none" else self.decide(prediction, task, prediction.maps[TASKS.index(task)])

    def decide(self, prediction: Prediction, task: str, maps: np.ndarray) -> Analysis:
        if (grain := prediction.grain) is None:
            return Analysis(task, maps)
        return Analysis(task, maps, grain, denoising(task, grain[3:], self.amplification(prediction.copy, maps)))

    def amplification(self, copy: np.ndarray, maps: np.ndarray) -> float:
        """How much the maps enlarge a small difference, where they do so most (the ninth decile)."""
        coarse, step = copy[:, ::4, ::4], 0.01
        spread = SpreadMaps(maps, coarse.shape[1:]).within((slice(None), slice(None)))
        low, high = (self.engine.run("develop", coarse + np.float32(offset), *spread)[0] for offset in (0, step))
        return float(np.quantile(np.abs(high - low), 0.9)) / step

    def render(
        self, image: np.ndarray, analysis: Analysis, strength: float = 1.0, dtype: DTypeLike | None = None
    ) -> np.ndarray:
        """The restored photo, in the shape of `image`, and of its type unless `dtype` gives another."""
        photo, dtype = np.atleast_3d(image), np.dtype(dtype or image.dtype)
        if analysis.changes_nothing or strength == 0:
            return converted(image, dtype).copy()
        result = np.empty(photo.shape, dtype)
        if photo.shape[2] in (2, 4):
            result[..., -1] = converted(photo[..., -1], dtype)

        def put(window: Window, planes: Planes) -> None:
            if strength != 1:
                before = self.planes_of(photo[window])
                planes = before + strength * (planes.clip(0, 1) - before)
            put_planes(result[window], planes, self.engine.download)

        if analysis.maps is None:
            whole = slice(0, photo.shape[0]), slice(0, photo.shape[1])
            piece, inner = DENOISER_TILING.cut(photo, whole)
            with self.engine.working():
                put(whole, self.engine.apply(analysis.task, self.planes_of(piece))[:, *inner])
            return result.reshape(image.shape)
        maps = SpreadMaps(analysis.maps, photo.shape)

        def work(tile: Window) -> None:
            with self.engine.working():
                for window, planes in self.strips(tile, self.denoised(photo, tile, analysis)):
                    put(window, self.engine.apply("develop", planes, *maps.within(window)))

        self.tiling.work_through(work, photo.shape)
        return result.reshape(image.shape)

    def planes_of(self, piece: np.ndarray) -> Planes:
        return rgb_planes(piece, self.engine.upload)

    def denoised(self, photo: np.ndarray, tile: Window, analysis: Analysis) -> Planes:
        if analysis.grain is None or not analysis.denoising:
            return self.planes_of(photo[tile])
        piece, inner = self.tiling.cut(photo, tile)
        noisy = self.planes_of(piece)
        planes = self.engine.apply("denoise", noisy, analysis.grain)
        return (planes if analysis.denoising == 1 else noisy + analysis.denoising * (planes - noisy))[:, *inner]

    def strips(self, tile: Window, planes: Planes) -> Iterator[tuple[Window, Planes]]:
        rows, columns = tile
        height = max(1, STRIP_PIXELS // planes.shape[2]) if self.engine.device == "cpu" else planes.shape[1]
        for strip in spans(rows.start, rows.stop, height):
            yield (strip, columns), planes[:, strip.start - rows.start : strip.stop - rows.start]
