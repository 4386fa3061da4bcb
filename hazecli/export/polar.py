"""The polarization pipeline as a graph: `mosaic` (1, 1, H, W) in and `stokes` (1, 3, H, W) out, both float32."""

from dataclasses import replace

import numpy as np

from hazecli.errors import UsageError
from hazecli.export.builder import Builder
from hazecli.export.engine import TracingEngine
from hazecli.export.traced import Traced
from hazecli.imaging.pixels import Planes
from hazecli.options import PolarOptions
from hazecli.options.polar import SONY
from hazecli.polar.defects import CLIPPING, mended, mended_values, middle_exposure, spoilt_by
from hazecli.polar.exposure import measure_exposure
from hazecli.polar.fog_decision import faded
from hazecli.polar.frame import from_mosaic, has_orthogonal_diagonals
from hazecli.polar.restorer import PolarRestorer
from hazecli.runtime.records import find_model


@mended.register(Traced)
def mended_everywhere(mosaic: Planes, period: int) -> Planes:  # type: ignore[misc]
    """A graph cannot list the suspect pixels first, so it examines them all."""
    reach, (height, width) = period + 1, mosaic.shape
    padded = np.pad(mosaic, reach, "reflect")

    def at(y: int, x: int) -> Planes:
        return padded[reach + y : reach + y + height, reach + x : reach + x + width]

    return mended_values(at, period, middle_exposure(mosaic))


def check_options(options: PolarOptions) -> None:
    if options != PolarOptions(options.dehaze, options.model, options.sensor, options.layout):
        raise UsageError("a polarization graph takes no option but dehaze, the model, the sensor and the layout")
    if options.sensor == "auto":
        raise UsageError("a graph cannot tell the sensor by the pixels: give --sensor mono or colour")
    if not has_orthogonal_diagonals(options.layout or SONY):
        raise UsageError("a graph needs a cell whose diagonals each hold two angles 90 degrees apart, as Sony's do")


def trace_polar(options: PolarOptions, width: int, height: int) -> Builder:
    check_options(options)
    engine = TracingEngine(find_model(options.model, "polar"))
    restorer = PolarRestorer(options.model, engine=engine)
    if options.dehaze and "fog" not in restorer.graphs:
        raise UsageError("stage 2 of the published polarization network cannot be exported: give --no-dehaze")
    mosaic, whole = engine.input("mosaic", np.float32, (1, 1, height, width))[0, 0], (slice(0, height), slice(0, width))
    frame = from_mosaic(mosaic, options.layout or SONY, options.sensor)
    frame = replace(frame, saturated=spoilt_by(mosaic > CLIPPING, frame.colours is not None))
    exposure = measure_exposure(frame.mosaic)
    piece, inner = engine.model.tiling("enhance", max(width, height)).cut(frame.mosaic, whole)
    planes = restorer.enhance_piece(frame, piece, exposure, inner)
    if options.dehaze and (maps := faded(*restorer.predict_fog(frame, planes, exposure))) is not None:
        planes = restorer.defog(planes, restorer.spread_maps(maps, planes), whole)
    engine.output("stokes", planes[None])
    return engine.builder
