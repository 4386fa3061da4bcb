"""The fog and the tone curve for the frames of a shot, so that they do not flicker."""

from dataclasses import dataclass

import numpy as np

from hazecli.imaging.pixels import limited, resized
from hazecli.imaging.smoothing import TemporalSmoother
from hazecli.imaging.splines import SpreadMaps
from hazecli.polar import mosaic
from hazecli.polar.exposure import measure_exposure
from hazecli.polar.frame import Frame
from hazecli.polar.restorer import PolarAnalysis, PolarRestorer, faded
from hazecli.polar.tone import ToneCurve

REDUCED_CELLS = 320  # along the longer side of the frame that stands in for the full one


@dataclass(frozen=True)
class PolarPrediction:
    """What the model makes of one frame alone."""

    planes: np.ndarray  # stage 1 of the reduced frame
    maps: np.ndarray
    logit: np.ndarray


def read_fog(restorer: PolarRestorer, frame: Frame) -> PolarPrediction:
    """From the frame with each angle reduced, which is quick and has the same fog."""
    small = mosaic.interleave(np.stack([limited(plane, REDUCED_CELLS) for plane in mosaic.split(frame.mosaic)]))
    planes = restorer.enhance(
        Frame(small, small.shape, frame.description, layout=frame.layout), measure_exposure(small)
    )
    return PolarPrediction(np.stack([limited(plane, REDUCED_CELLS) for plane in planes]), *restorer.predict_fog(planes))


class PolarSmoother(TemporalSmoother):
    def __init__(self, restorer: PolarRestorer, dehaze: bool) -> None:
        super().__init__()
        self.restorer, self.dehaze = restorer, dehaze

    def __call__(self, prediction: PolarPrediction) -> PolarAnalysis:
        planes, side = prediction.planes, self.restorer.size
        self.advance(resized(planes[0], side, side))
        maps = (
            faded(self.maps("maps", prediction.maps), self.values("logit", prediction.logit)) if self.dehaze else None
        )
        if maps is not None:
            spread = SpreadMaps(maps, planes.shape[1:]).within((slice(None), slice(None)))
            planes = self.restorer.engine.run("defog", planes, *spread)[0][0]
        curve = ToneCurve.fit(planes[0])
        return PolarAnalysis(maps, ToneCurve(*self.values("curve", np.array([curve.world, curve.white])).tolist()))
