"""Temporal smoothing of the fog, the tone curve and the white balance, so that the frames of a shot do not flicker."""

from dataclasses import dataclass, replace

import numpy as np

from hazecli.imaging.pixels import limited, resized
from hazecli.imaging.smoothing import TemporalSmoother
from hazecli.imaging.splines import SpreadMaps
from hazecli.polar import mosaic
from hazecli.polar.exposure import measure_exposure
from hazecli.polar.fog_decision import faded
from hazecli.polar.frame import Frame
from hazecli.polar.restorer import PolarAnalysis, PolarRestorer
from hazecli.polar.tone import ToneCurve

REDUCED_CELLS = 320  # along the longer side of the frame that stands in for the full one
TRACKED_SIDE = 128  # of the thumbnail on which motion is followed


@dataclass(frozen=True)
class PolarPrediction:
    """What the model makes of one frame alone."""

    planes: np.ndarray  # stage 1 of the reduced frame
    exposure: np.ndarray
    fog: tuple[np.ndarray, np.ndarray] | None  # the maps and the logit, from a model that has them
    balance: np.ndarray


def read_fog(restorer: PolarRestorer, frame: Frame) -> PolarPrediction:
    """From the frame with each angle reduced, which is quick and has the same fog."""
    small = mosaic.interleave(np.stack([limited(plane, REDUCED_CELLS) for plane in mosaic.split(frame.mosaic)]))
    reduced, exposure = replace(frame, mosaic=small, size=small.shape, stack=None, codes=None), measure_exposure(small)
    planes = restorer.enhance(reduced, exposure)
    fog = restorer.predict_fog(reduced, planes, exposure) if "fog" in restorer.graphs else None
    planes = np.stack([limited(plane, REDUCED_CELLS) for plane in planes])
    return PolarPrediction(planes, exposure, fog, frame.white_balance())


class PolarSmoother(TemporalSmoother):
    """Takes the predictions of a shot in order."""

    def __init__(self, restorer: PolarRestorer, dehaze: bool) -> None:
        super().__init__()
        self.restorer, self.dehaze = restorer, dehaze

    def __call__(self, prediction: PolarPrediction) -> PolarAnalysis:
        planes, maps = prediction.planes, None
        self.advance(resized(planes[0], TRACKED_SIDE, TRACKED_SIDE))
        if self.dehaze and prediction.fog:
            maps = faded(self.maps("maps", prediction.fog[0]), self.values("logit", prediction.fog[1]))
        elif self.dehaze:
            planes = self.restorer.reconstruct(planes, prediction.exposure)
        if maps is not None:
            planes = self.restorer.defog(planes, SpreadMaps(maps, planes.shape[1:]), (slice(None), slice(None)))
        curve = ToneCurve.fit(planes[0])
        curve = ToneCurve(*self.values("curve", np.array([curve.world, curve.white])).tolist())
        return PolarAnalysis(maps, curve, self.values("balance", prediction.balance))
