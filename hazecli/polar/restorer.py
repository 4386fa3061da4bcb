"""Running the two stages on a frame."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hazecli.imaging.pixels import Window, reduced, resized
from hazecli.imaging.splines import SpreadMaps
from hazecli.options import Hardware, PolarOptions
from hazecli.polar import stokes
from hazecli.polar.colour import coloured, smooth_hue
from hazecli.polar.exposure import measure_exposure
from hazecli.polar.fog_decision import faded, mostly_saturated, shows_a_scene
from hazecli.polar.frame import Frame
from hazecli.polar.picture import picture_of
from hazecli.polar.result import PolarResult
from hazecli.polar.tone import ToneCurve
from hazecli.runtime.devices import open_engine
from hazecli.runtime.engine import Engine
from hazecli.runtime.records import find_model
from hazecli.runtime.tiles import Tiling

CPU_TILE_SIDES, GPU_TILE_SIDES = (832, 256), (2560, 1280)  # for a network, and for steps that treat each pixel alone
MOST_CPU_PIECE = 944  # pixels a side of a tile with its margins, which decide the memory that each core takes
LEAST_CPU_TILE = 512  # smaller tiles would be mostly margin
LARGE_RESULT = 8_000_000  # values of S0 from which the results need the memory that stage 1 worked in
LEAST_SIGNAL = 2  # a valid pixel has at least so many electrons, stored integers, and LEAST_SHAREs of the mean
LEAST_SHARE = 0.0025


@dataclass(frozen=True)
class PolarAnalysis:
    """What was decided for a frame together with those before it."""

    maps: np.ndarray | None  # of the fog, as stage 2 gives them
    curve: ToneCurve
    balance: np.ndarray  # the picture's gains of red, green and blue


class PolarRestorer:
    """A loaded polarization model. One instance serves any number of frames, from any number of threads."""

    def __init__(
        self, model: str | Path = "default", hardware: Hardware = Hardware(), engine: Engine | None = None
    ) -> None:
        self.model = find_model(model, "polar")
        self.engine, self.graphs = engine or open_engine(self.model, hardware), self.model.record.graphs
        self.tile_side, pixel_side = CPU_TILE_SIDES if self.engine.device == "cpu" else GPU_TILE_SIDES
        if self.engine.device == "cpu":
            room = MOST_CPU_PIECE - 2 * self.graphs["enhance"].margin
            self.tile_side = min(self.tile_side, max(room, LEAST_CPU_TILE))
        self.pixel_tiling = Tiling(pixel_side)

    def enhance_piece(self, frame: Frame, piece: np.ndarray, exposure: np.ndarray, inner: Window) -> np.ndarray:
        """Stage 1 on a piece of the frame's mosaic: its Stokes planes within `inner`."""
        with self.engine.working():
            clean = self.engine.run("enhance", self.engine.upload(piece), exposure)[0][0][:, *inner]
        return np.concatenate([clean[:1].clip(0), frame.true_polarization(clean[1:])])

    def enhance(self, frame: Frame, exposure: np.ndarray) -> np.ndarray:
        """Stage 1, or plain interpolation: Stokes planes (3, H, W) at the size of the result."""
        if frame.method == "bilinear":
            return np.maximum(frame.measured(), np.array([0, -np.inf, -np.inf], np.float32)[:, None, None])
        planes, tiling = np.empty((3, *frame.mosaic.shape), np.float32), self.model.tiling("enhance", self.tile_side)

        def work(tile: Window) -> None:
            piece, inner = tiling.cut(frame.mosaic if frame.codes is None else frame.codes, tile)
            planes[:, *tile] = self.enhance_piece(frame, piece, exposure, inner)

        tiling.work_through(work, frame.mosaic.shape)
        if frame.mosaic.size * (1 if frame.colours is None else 3) > LARGE_RESULT:
            self.engine.release("enhance")
        height, width = frame.size
        return (
            planes[:, :height, :width] if frame.stack is None else np.stack([resized(p, width, height) for p in planes])
        )

    def thumbnail(self, planes: np.ndarray, graph: str) -> np.ndarray:
        """The planes at the size of a graph's last input."""
        *_, (_, _, height, width) = self.graphs[graph].inputs.values()
        assert height and width
        return np.stack([reduced(plane, width, height) for plane in planes])

    def predict_fog(self, frame: Frame, planes: np.ndarray, exposure: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Stage 2's maps, and its logit that there is fog, which is 0 for a blank or mostly saturated frame."""
        thumbnail = self.thumbnail(planes, "fog")
        maps, logit = self.engine.run("fog", thumbnail)
        possible = shows_a_scene(thumbnail[0], exposure, frame.mosaic.size) & ~mostly_saturated(frame.saturated)
        return maps[0], logit * possible

    def spread_maps(self, maps: np.ndarray, planes: np.ndarray) -> SpreadMaps:
        """The maps for any window of the planes, following their edges if the model can."""
        if "upsample" in self.graphs:
            maps = self.engine.run("upsample", maps, self.thumbnail(planes, "upsample"))[0][0]
        return SpreadMaps(maps, planes.shape[1:])

    def defog(self, part: np.ndarray, spread: SpreadMaps, window: Window) -> np.ndarray:
        """`part` is the Stokes planes within `window`."""
        return self.engine.run("defog", part, *spread.within(window))[0][0]

    def reconstruct(self, planes: np.ndarray, exposure: np.ndarray) -> np.ndarray:
        """Stage 2 of the published network, which gives Stokes planes and not maps."""
        dehazed, tiling = np.empty_like(planes), self.model.tiling("dehaze", self.tile_side // 2)

        def work(tile: Window) -> None:
            piece, inner = tiling.cut(planes.transpose(1, 2, 0), tile)
            with self.engine.working():
                dehazed[:, *tile] = self.engine.run("dehaze", self.engine.upload(piece), exposure)[0][0][:, *inner]

        tiling.work_through(work, planes.shape[1:])
        return dehazed

    def measure(self, planes: np.ndarray, spread: SpreadMaps | None) -> None:
        """Turns Stokes planes into S0, DoLP and AoP without the fog, in place."""

        def work(tile: Window) -> None:
            part = np.array(planes[:, *tile])
            part = self.defog(part, spread, tile) if spread else part
            planes[0][tile], planes[1][tile], planes[2][tile] = part[0], stokes.degree(part), stokes.angle(part)

        self.pixel_tiling.work_through(work, planes.shape[1:])

    def __call__(
        self, frame: Frame, dehaze: bool = PolarOptions.dehaze, analysis: PolarAnalysis | None = None
    ) -> PolarResult:
        exposure = measure_exposure(frame.mosaic)
        planes, maps = self.enhance(frame, exposure), None
        valid = planes[0] > 2 * LEAST_SIGNAL * max(
            float(exposure[1]), frame.code_step, LEAST_SHARE * float(exposure[0])
        )
        if frame.saturated is not None:
            valid &= ~frame.saturated
        if reconstructed := dehaze and "dehaze" in self.graphs:
            planes = self.reconstruct(planes, exposure)
        elif dehaze:
            maps = analysis.maps if analysis else faded(*self.predict_fog(frame, planes, exposure))
        spread = None if maps is None else self.spread_maps(maps, planes)
        self.measure(planes, spread)
        s0, dolp, aop = map(np.ascontiguousarray, planes)
        analysis = analysis or PolarAnalysis(maps, ToneCurve.fit(s0), frame.white_balance())
        if frame.colours is not None:
            hue = smooth_hue(frame.colours, float(exposure[1] / exposure[0]) ** 0.5, spread.maps if spread else None)
            s0 = coloured(s0, hue)
        picture = picture_of(s0, analysis.curve, analysis.balance, frame.saturated if frame.stack is None else None)
        return PolarResult(s0, dolp, aop, picture, frame.description, reconstructed or maps is not None, valid)
