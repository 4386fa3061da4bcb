"""Restoring photos with the bundled MKoIE, or with one of the published layout."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from hazecli.errors import HazeError, UsageError
from hazecli.options import Hardware, PhotoOptions
from hazecli.photo.channels import checked_photo, put_planes, rgb_planes, small_copy
from hazecli.photo.grain import measure_grain
from hazecli.runtime.devices import open_engine
from hazecli.runtime.pixels import converted
from hazecli.runtime.records import find_model
from hazecli.runtime.splines import SpreadMaps
from hazecli.runtime.tiles import Tiling, Window, in_parallel, spans
from hazecli.tasks import CHOICES, TASKS

DENOISER_TILING = Tiling(side=512, margin=32, multiple=8)
GPU_TILING = Tiling(side=2560, margin=32, multiple=8)
STRIP_PIXELS = 16_384  # the maps are applied to pieces that fit a core's cache
INVISIBLE_NOISE = 0.004  # deviation in the result, from which the denoiser fades in; it works in full at twice this
ATTENTION_BYTES = 2**31  # the most that one attention matrix of the published layout may take


@dataclass(frozen=True)
class Analysis:
    """What was decided for a photo from its small copy."""

    task: str  # one of CHOICES
    maps: np.ndarray | None = None  # (MAPS, h, w)
    grain: np.ndarray | None = None
    denoising: float = 0.0  # 0 to 1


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

    def __init__(self, options: PhotoOptions = PhotoOptions(), hardware: Hardware = Hardware()) -> None:
        self.options, self.fast = options, options.model == "fast"
        self.model = find_model("default" if self.fast else options.model, "photo")
        self.published = self.model.record.architecture == "mkoie-published"
        self.engine = open_engine(self.model, hardware)
        self.tiling = DENOISER_TILING if self.engine.device == "cpu" else GPU_TILING

    def with_options(self, options: PhotoOptions) -> "PhotoRestorer":
        """The same loaded model with another task or strength."""
        other = object.__new__(PhotoRestorer)
        vars(other).update(vars(self), options=options)
        return other

    def analyse(self, image: np.ndarray) -> Analysis:
        photo, task = checked_photo(image), self.options.task
        if self.published:
            if task == "auto":
                raise UsageError("a model of the published layout cannot choose the task: give --task id, llie or nhie")
            check_attention_fits(photo.shape)
            return Analysis(task)
        copy = small_copy(photo, self.model.record.config["size"])
        all_maps, logits = self.engine.run("tone", copy)
        task = CHOICES[logits.argmax()] if task == "auto" else task
        if task == "none":
            return Analysis(task)
        maps = all_maps[TASKS.index(task)]
        if self.fast:
            return Analysis(task, maps)
        grain = measure_grain(photo, copy)
        visible = float(grain[3:].max()) * self.amplification(copy, maps)
        return Analysis(task, maps, grain, float(np.clip(visible / INVISIBLE_NOISE - 1, 0, 1)))

    def amplification(self, copy: np.ndarray, maps: np.ndarray) -> float:
        """How much the maps enlarge a small difference, where they do so most (the ninth decile)."""
        coarse, step = copy[:, ::4, ::4], 0.01
        spread = SpreadMaps(maps, coarse.shape[1:]).within((slice(None), slice(None)))
        low, high = (self.engine.run("develop", coarse + np.float32(offset), *spread)[0] for offset in (0, step))
        return float(np.quantile(np.abs(high - low), 0.9)) / step

    def render(self, image: np.ndarray, analysis: Analysis, dtype: DTypeLike | None = None) -> np.ndarray:
        """The restored photo, in the shape of `image`, and of its type unless `dtype` gives another."""
        photo, dtype = np.atleast_3d(image), np.dtype(dtype or image.dtype)
        if analysis.task == "none" or self.options.strength == 0:
            return converted(image, dtype).copy()
        result = np.empty(photo.shape, dtype)
        if photo.shape[2] in (2, 4):
            result[..., -1] = converted(photo[..., -1], dtype)
        if analysis.maps is None:
            piece, inner = Tiling(max(photo.shape), multiple=8).cut(photo, (slice(0, photo.shape[0]), slice(0, photo.shape[1])))
            self.finish(result, photo, self.engine.run(analysis.task, rgb_planes(piece))[0][0][:, *inner])
        else:
            maps = SpreadMaps(analysis.maps, photo.shape)
            in_parallel(lambda tile: self.render_tile(result, photo, tile, analysis, maps), self.tiling.windows(photo.shape))
        return result.reshape(image.shape)

    def render_tile(self, result: np.ndarray, photo: np.ndarray, tile: Window, analysis: Analysis, maps: SpreadMaps) -> None:
        rows, columns = tile
        if analysis.grain is not None and analysis.denoising:
            piece, inner = self.tiling.cut(photo, tile)
            noisy = rgb_planes(piece)
            planes = self.engine.run("denoise", noisy, analysis.grain)[0][0]
            planes = (planes if analysis.denoising == 1 else noisy + analysis.denoising * (planes - noisy))[:, *inner]
        else:
            planes = rgb_planes(photo[tile])
        height = max(1, STRIP_PIXELS // planes.shape[2]) if self.engine.device == "cpu" else planes.shape[1]
        for strip in spans(rows.start, rows.stop, height):
            part = planes[:, strip.start - rows.start : strip.stop - rows.start]
            developed = self.engine.run("develop", part, *maps.within((strip, columns)))[0][0]
            self.finish(result[strip, columns], photo[strip, columns], developed)

    def finish(self, result: np.ndarray, photo: np.ndarray, planes: np.ndarray) -> None:
        if self.options.strength != 1:
            before = rgb_planes(photo)
            planes = before + self.options.strength * (planes.clip(0, 1) - before)
        put_planes(result, planes)

    def __call__(self, image: np.ndarray) -> np.ndarray:
        return self.render(image, self.analyse(image))
