"""Running the two stages on a frame."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from hazecli.imaging.pixels import converted, resized
from hazecli.imaging.splines import SpreadMaps
from hazecli.options import Hardware, PolarOptions
from hazecli.polar import stokes
from hazecli.polar.colour import smooth_hue
from hazecli.polar.exposure import measure_exposure
from hazecli.polar.frame import Frame
from hazecli.polar.tone import ToneCurve
from hazecli.runtime.devices import open_engine
from hazecli.runtime.records import find_model
from hazecli.runtime.tiles import Tiling, Window

TILING = Tiling(side=1024, margin=80, multiple=16)
PIXEL_TILING = Tiling(side=256)  # for the steps that treat each pixel alone
GPU_TILINGS = Tiling(side=2560, margin=80, multiple=16), Tiling(side=1280)
FOG_LOGITS = (3.0, 4.0)  # stage 2 fades in here, far above even odds: most frames are clear, and it would spoil them
NO_FOG = np.array([0, 0, 0, 1, 1], np.float32)[:, None, None]


@dataclass(frozen=True)
class PolarResult:
    """All at the sensor's full size. S0 and the picture are (H, W, 3) RGB for a colour sensor."""

    s0: np.ndarray  # float32 (I0 + I45 + I90 + I135) / 2, with I a fraction of the input's full scale
    dolp: np.ndarray  # float32, 0 to 1
    aop: np.ndarray  # float32 radians, in [0, pi)
    picture: np.ndarray  # uint16: S0 under the tone curve of Eq. 5
    description: str  # the input's form, sensor and layout, as found or assumed
    dehazed: bool  # false with `dehaze` off, or when no fog was found


@dataclass(frozen=True)
class PolarAnalysis:
    """What was decided for a frame together with those before it."""

    maps: np.ndarray | None  # of the fog
    curve: ToneCurve


def faded(maps: np.ndarray, logit: np.ndarray) -> np.ndarray | None:
    """Stage 2's maps as far as it is sure of the fog; None for a clear frame."""
    weight = float(np.interp(logit[0], FOG_LOGITS, (0, 1)))
    return NO_FOG + weight * (maps - NO_FOG) if weight else None


class PolarRestorer:
    """A loaded polarization model. One instance serves any number of frames, from any number of threads."""

    def __init__(self, model: str | Path = "default", hardware: Hardware = Hardware()) -> None:
        self.model = find_model(model, "polar")
        self.engine, self.size = open_engine(self.model, hardware), self.model.record.config["size"]
        self.tiling, self.pixel_tiling = (TILING, PIXEL_TILING) if self.engine.device == "cpu" else GPU_TILINGS

    def enhance(self, frame: Frame, exposure: np.ndarray) -> np.ndarray:
        """Stage 1: Stokes planes (3, H, W) at the size of the result."""
        planes = np.empty((3, *frame.mosaic.shape), np.float32)

        def work(tile: Window) -> None:
            piece, inner = self.tiling.cut(frame.mosaic if frame.codes is None else frame.codes, tile)
            with self.engine.working():
                clean = self.engine.run("enhance", self.engine.upload(piece), exposure)[0][0][:, *inner]
            planes[0][tile], planes[1:, *tile] = clean[0].clip(0), frame.true_polarization(clean[1:])

        self.tiling.work_through(work, frame.mosaic.shape)
        height, width = frame.size
        return (
            planes[:, :height, :width] if frame.stack is None else np.stack([resized(p, width, height) for p in planes])
        )

    def predict_fog(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Stage 2's maps, and its logit that there is fog. A black frame has none."""
        copy = np.stack([resized(plane, self.size, self.size) for plane in planes])
        maps, logit = self.engine.run("fog", copy)
        return maps[0], logit * copy[0].any()

    def __call__(
        self, frame: Frame, dehaze: bool = PolarOptions.dehaze, look: PolarAnalysis | None = None
    ) -> PolarResult:
        exposure = measure_exposure(frame.mosaic)
        planes = self.enhance(frame, exposure)
        maps = look.maps if look else faded(*self.predict_fog(planes)) if dehaze else None
        spread = None if maps is None else SpreadMaps(maps, frame.size)
        s0, dolp, aop = (np.empty(frame.size, np.float32) for _ in range(3))

        def work(tile: Window) -> None:
            part = np.ascontiguousarray(planes[:, *tile])
            if spread:
                part = self.engine.run("defog", part, *spread.within(tile))[0][0]
            s0[tile], dolp[tile], aop[tile] = part[0], stokes.degree(part), stokes.angle(part)

        self.pixel_tiling.work_through(work, frame.size)
        grey, curve = s0, look.curve if look else ToneCurve.fit(s0)
        if frame.colours is not None:
            hue = smooth_hue(frame.colours, float(exposure[1] / exposure[0]) ** 0.5, maps)
            s0 = cv2.resize(hue, frame.size[::-1]) * grey[..., None]
        return PolarResult(s0, dolp, aop, picture_of(s0, grey, curve), frame.description, maps is not None)


def picture_of(s0: np.ndarray, grey: np.ndarray, curve: ToneCurve) -> np.ndarray:
    """S0 under the tone curve, taken as one gain a pixel from its `grey`, in 16 bits."""
    picture = np.empty(s0.shape, np.uint16)

    def work(tile: Window) -> None:
        shown = curve(s0[tile]) if s0.ndim == 2 else s0[tile] * curve.gain(grey[tile])[..., None]
        picture[tile] = converted(shown, np.uint16)

    PIXEL_TILING.work_through(work, s0.shape)
    return picture
