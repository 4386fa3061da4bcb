"""Restoring with the bundled MKoIE: maps from a thumbnail, applied to the denoised photo in tiles."""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from hazecli.imaging.pixels import Planes, Window
from hazecli.imaging.splines import SpreadMaps
from hazecli.options import PhotoOptions
from hazecli.photo.analysis import Analysis, Observation, Prediction
from hazecli.photo.choice import choice_probabilities
from hazecli.photo.developing import by_graph, in_numpy
from hazecli.photo.exposure import GAMMA
from hazecli.photo.noise import denoising
from hazecli.photo.region import extended
from hazecli.photo.restorer import PhotoRestorer, Put
from hazecli.runtime.engine import Engine
from hazecli.runtime.onnx_engine import OnnxEngine
from hazecli.runtime.records import StoredModel
from hazecli.runtime.tiles import Tiling, in_parallel, spans

CPU_TILE, GPU_TILE = 640, 2560  # pixels a side
LEAST_CPU_TILE = 384  # for a small photo; smaller tiles would be mostly margin
LARGE_PHOTO = 10_000_000  # pixels, from which those tiles are taken too: they save some 45 MB a core
BAND = (192, 1280)  # a CPU's tile where no network needs a margin: long rows are read faster
STRIP_PIXELS = 64_000  # on a CPU the maps are applied to pieces that fit a core's cache


class BundledRestorer(PhotoRestorer):
    def __init__(self, model: StoredModel, engine: Engine) -> None:
        super().__init__(model, engine)
        graphs = model.record.graphs
        self.thumbnail_side = graphs["tone"].inputs["copy"][-1] or 0
        self.noise_inputs = graphs["denoise"].inputs["grain"][1]  # models up to release 0.3 take no chroma levels
        self.on_cpu, protected = engine.device == "cpu", bool(model.record.config.get("protected"))
        tiling = model.tiling("denoise", CPU_TILE if self.on_cpu else GPU_TILE)
        self.tiling = replace(tiling, border=tiling.multiple)  # the denoiser's outermost pixels are untrained
        numpy_planes = self.on_cpu and isinstance(engine, OnnxEngine)
        self.developing = partial(in_numpy, protected) if numpy_planes else partial(by_graph, engine)

    def check_options(self, options: PhotoOptions) -> None:
        """It takes them all."""

    def predict(self, seen: Observation, options: PhotoOptions) -> Prediction:
        """The maps err differently for a thumbnail's mirror image, so all but the fast model take the mean."""
        upright = np.rot90(seen.thumbnail, seen.turns, (1, 2))
        maps, logits = self.engine.run("tone", upright)
        if options.model != "fast":
            maps = (maps + self.engine.run("tone", upright[:, :, ::-1])[0][:, :, :, ::-1]) / 2
        return Prediction(np.rot90(maps, -seen.turns, (2, 3)).copy(), choice_probabilities(logits[0]))

    def decide(self, seen: Observation, options: PhotoOptions, task: str, maps: np.ndarray | None) -> Analysis:
        amount: Any = options.denoising
        if amount is None:
            assert seen.noise is not None
            gain = 2 ** (options.exposure / GAMMA) * (1 if maps is None else self.amplification(seen.thumbnail, maps))
            amount = denoising(task, seen.noise, gain)
        maps = None if maps is None else extended(maps, seen.judged, seen.picture)
        return Analysis(task, maps, seen.noise, amount, options.exposure, picture=seen.picture, void=seen.void)

    def amplification(self, thumbnail: np.ndarray, maps: np.ndarray) -> np.ndarray:
        """How much the maps enlarge a small difference, where they do so most (the ninth decile)."""
        coarse, step = thumbnail[:, ::4, ::4], 0.01
        spread = SpreadMaps(maps, coarse.shape[1:]).within((slice(None), slice(None)))
        low, high = (self.engine.run("develop", coarse + np.float32(offset), *spread)[0] for offset in (0, step))
        return np.quantile(np.abs(high - low), 0.9) / step

    def restore(self, picture: np.ndarray, analysis: Analysis, put: Put) -> None:
        maps = None if analysis.maps is None else SpreadMaps(analysis.maps, picture.shape)

        def work(tile: Window) -> None:
            rows, columns = tile
            height = max(1, STRIP_PIXELS // (columns.stop - columns.start)) if self.on_cpu else rows.stop
            develop = maps and self.developing(maps, tile)
            with self.engine.working():
                denoised = self.denoised(picture, tile, analysis) if analysis.denoising else None
                for strip in spans(rows.start, rows.stop, height):
                    within = slice(strip.start - rows.start, strip.stop - rows.start)
                    planes = self.planes_of(picture[strip, columns]) if denoised is None else denoised[:, within]
                    put((strip, columns), develop(planes, within) if develop else planes)

        if self.on_cpu and not analysis.denoising:
            in_parallel(work, product(spans(0, len(picture), BAND[0]), spans(0, picture.shape[1], BAND[1])))
        else:
            self.tiling_for(picture.shape).work_through(work, picture.shape)

    def tiling_for(self, shape: tuple[int, ...]) -> Tiling:
        if not self.on_cpu:
            return self.tiling
        if shape[0] * shape[1] > LARGE_PHOTO:
            return replace(self.tiling, side=min(self.tiling.side, LEAST_CPU_TILE))
        return self.tiling.shared_out(shape, LEAST_CPU_TILE)

    def denoised(self, picture: np.ndarray, tile: Window, analysis: Analysis) -> Planes:
        assert analysis.noise is not None
        piece, inner = self.tiling.cut(picture, tile)
        noisy = self.planes_of(piece)
        planes = self.engine.apply("denoise", noisy, analysis.noise[: self.noise_inputs])
        return (planes if analysis.denoising == 1 else noisy + analysis.denoising * (planes - noisy))[:, *inner]
