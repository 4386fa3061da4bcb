"""Training samples: crops for stage 1, and whole frames for stage 2."""

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.polar.colour import cell_channels, separate
from hazecli.polar.exposure import measure_exposure
from hazecli.polar.stokes import to_angles
from hazecli.polar.tone import ToneCurve
from hazecli.training.polar.depth import smooth_distance
from hazecli.training.polar.fog import random_scattering
from hazecli.training.polar.frames import FoggyFrame
from hazecli.training.polar.leftover import after_stage_1, halved
from hazecli.training.polar.sensor import expose, random_electrons
from hazecli.training.polar.sources import View
from hazecli.training.randoms import chance, colour_cast

Sample = dict[str, np.ndarray]
FOGGY_CROPS, COLOUR_CROPS = 0.35, 0.2  # shares
CROP_EXTENT = (0.05, 0.4)  # share of a frame's width that a foggy crop stands for
SATURATION, COLOUR_CAST = (0.3, 1.0), 0.2  # exponent of a colour crop's hue, and the deviation of its cast
FRAME_SIDE = 512  # a smaller mosaic of a whole frame gets as much light in all as one of this side
LIFTED_AIRLIGHT = 0.75  # share of the airlight that is taken away before stage 1 is judged, as stage 2 will take it


def curve_of(stokes: np.ndarray) -> np.ndarray:
    """(2, 1, 1): L_w and L_wmax of the tone curve."""
    curve = ToneCurve.fit(stokes[0, ::2, ::2])
    return np.array([curve.world, max(curve.white, 2 * curve.world)], np.float32)[:, None, None]


def photographed(stokes: np.ndarray, hue: np.ndarray | None, rng: Generator) -> tuple[np.ndarray, float]:
    """A noisy grey mosaic of `stokes`, and its scale. Some go through a colour sensor, which leaves traces."""
    angles = to_angles(stokes)
    if hue is None or not chance(rng, COLOUR_CROPS):
        return expose(angles, random_electrons(rng), rng)
    hue = hue ** rng.uniform(*SATURATION) * colour_cast(rng, COLOUR_CAST)
    channels = cell_channels(*(side // 2 for side in stokes.shape[1:])).repeat(2, 0).repeat(2, 1)
    mosaic, scale = expose(angles * np.choose(channels, hue / hue.mean(0)), random_electrons(rng), rng)
    return separate(mosaic)[0], scale


def crop_sample(view: View, rng: Generator) -> Sample:
    """A `mosaic` with its `exposure`. Stage 1's output less `lifted` should be `seen`."""
    seen, lifted = view.stokes, np.zeros_like(view.stokes)
    if view.mosaic is None and chance(rng, FOGGY_CROPS):
        distance = smooth_distance(rng, seen.shape[1:], rng.uniform(*CROP_EXTENT))
        passed, airlight = random_scattering(seen, distance, rng)
        seen, lifted = seen * passed + airlight, LIFTED_AIRLIGHT * airlight
    mosaic, scale = photographed(seen, view.hue, rng) if view.mosaic is None else (view.mosaic, 1.0)
    seen = (seen - lifted) * scale
    sample = {"mosaic": mosaic[None], "exposure": measure_exposure(mosaic), "lifted": lifted * scale}
    return sample | {"seen": seen, "seen_curve": curve_of(seen)}


def frame_input(stokes: np.ndarray, mosaic_side: int | None, rng: Generator) -> Sample:
    """A mosaic of `mosaic_side` pixels with the `scale` of its values, or else a stand-in for stage 1's output."""
    if mosaic_side is None:
        return dict(zip(("thumbnail", "enhanced"), after_stage_1(stokes, rng), strict=True))
    enlarged = np.stack([cv2.resize(plane, (mosaic_side,) * 2, interpolation=cv2.INTER_CUBIC) for plane in stokes])
    electrons = random_electrons(rng) * max(1, FRAME_SIDE / mosaic_side) ** 2
    mosaic, scale = expose(to_angles(enlarged), electrons, rng)
    scales = np.full((1, 1, 1), scale, np.float32)
    return {"frame_mosaic": mosaic[None], "frame_exposure": measure_exposure(mosaic), "scale": scales}


def frame_truth(frame: FoggyFrame, halve: bool) -> Sample:
    """The `clear` scene, and the `fog` with its airlight relative to the frame's mean."""
    clear, fog = (halved(planes) if halve else planes for planes in (frame.clear, frame.fog))
    fog[1] /= max(float(frame.stokes[0].mean()), 1e-9)
    return {"clear": clear, "clear_curve": curve_of(clear), "fog": fog}
