"""Haze by day. Brightness has white at 1, and an optical depth is that of the farthest thing."""

import numpy as np
from numpy.random import Generator

from hazecli.training.photo.pair import (
    COLD,
    Pair,
    beyond_foreground,
    observe,
    observe_linearly,
    photographed,
    transmission,
)
from hazecli.training.photo.scenes import Scene, daylight
from hazecli.training.randoms import Range, chance, colour_cast, smooth_field

THIN = ("id", "none")  # the choices for a thin haze, which is no night haze however dark the scene


class Haze:
    smoke_share, distant_share, dull_share = 0.26, 0.25, 0.38  # each of what the one before leaves
    darkest_airlight = 0.58
    optical_depth = Range(0.5, 2.8, log=True)
    dull_optical_depth = Range(0.25, 1.8, log=True)
    patchy_share, tinted_share, noisy_share = 0.05, 0.3, 0.35


class Smog:
    share = 0.14  # of the hazes that are neither smoke nor distant
    yellowness = Range(0.08, 0.5)  # logarithm of red over blue in the airlight
    greenness = Range(0.15, 0.45)  # share of that which green lacks
    scene_tint = Range(0, 0.6)  # exponent of the airlight's colour on the light that reaches the scene


class DistantHaze:
    foreground_depth = Range(0, 0.12)  # as a share of the optical depth
    optical_depth = Range(1.5, 4.5)
    blueness = Range(0, 0.45)  # share of red that the airlight lacks, half of the time
    kept_in_target = 0.17  # share of the optical depth
    exposure, underexposed_share = Range(0.55, 1), 0.4  # a camera takes a bright fog for grey


class Smoke:
    scene_gamma, scene_exposure = Range(1, 1.25), Range(0.8, 1)
    optical_depth = Range(0.6, 2.8, log=True)
    depth_per_distance = Range(0, 0.8)  # as a share of the optical depth
    billows = Range(0.2, 2.2)  # size of the swirls in the logarithm of the optical depth
    blue_scattering = Range(0, 0.28)  # share by which blue is scattered more than green, and red less
    airlight = Range(0.5, 0.95)
    airlight_blueness, scene_blueness = Range(0, 0.13), Range(0, 0.08)


def distant_haze(scene: Scene, airlight: np.ndarray, rng: Generator) -> Pair:
    """A clear foreground, and a far distance that is pale or blue. The target keeps a trace of it, as depth."""
    depth = beyond_foreground(scene.distance, rng) + DistantHaze.foreground_depth(rng)
    blueness = np.array([1, 0.5, 0], np.float32)[:, None, None] * DistantHaze.blueness(rng) * chance(rng, 0.5)
    t, airlight = np.exp(-DistantHaze.optical_depth(rng) * depth), airlight * (1 - blueness)
    hazy, target = (observe(scene.radiance, t=x, airlight=airlight) for x in (t, t**DistantHaze.kept_in_target))
    hazy *= DistantHaze.exposure(rng) if chance(rng, DistantHaze.underexposed_share) else 1
    return photographed(rng, hazy, target, "id" if t.mean() < 0.7 else THIN, noise=0, jpeg_share=0.5)


def smoke(scene: Scene, rng: Generator) -> Pair:
    """Thick, uneven and near, in a photo exposed for the haze. Its fine droplets scatter blue most."""
    radiance, shape = scene.radiance ** Smoke.scene_gamma(rng) * Smoke.scene_exposure(rng), scene.distance.shape
    depth = 0.6 + Smoke.depth_per_distance(rng) * (scene.distance - 0.3)
    billows = sum((smooth_field(rng, shape, knots) - 0.5) * 3 / knots for knots in (3, 6, 12))
    depth = Smoke.optical_depth(rng) * depth * np.exp(Smoke.billows(rng) * billows)
    t = np.exp(-depth * (1 + COLD * Smoke.blue_scattering(rng)))
    airlight = Smoke.airlight(rng) * (colour_cast(rng, 0.04) + COLD * Smoke.airlight_blueness(rng))
    airlight = airlight * (0.88 + 0.24 * smooth_field(rng, shape, 3))
    hazy = observe_linearly(radiance * (1 + COLD * Smoke.scene_blueness(rng)), 1 + 0.8 * rng.random() ** 2, t, airlight)
    return photographed(rng, hazy, radiance, "id", noise=0.008, jpeg_share=0.45)


def day_haze(scene: Scene, rng: Generator) -> Pair:
    if chance(rng, Haze.smoke_share):
        return smoke(scene, rng)
    airlight: np.ndarray = np.full((3, 1, 1), 1 - (1 - Haze.darkest_airlight) * rng.random() ** 1.3, np.float32)
    if chance(rng, Haze.distant_share):
        return distant_haze(daylight(scene, rng), airlight, rng)
    if chance(rng, Haze.dull_share):  # a dull day, under a haze that is brighter than most of the scene
        airlight, beta = 0.5 + airlight / 2, Haze.dull_optical_depth(rng)
    else:
        scene, beta = daylight(scene, rng), Haze.optical_depth(rng)
    t = transmission(rng, scene.distance, beta, patchy=chance(rng, Haze.patchy_share))
    light: np.ndarray | float = 1.0
    if chance(rng, Smog.share):
        tint = np.exp(-Smog.yellowness(rng) * np.array([0, Smog.greenness(rng), 1], np.float32))[:, None, None]
        airlight, light = airlight * tint, tint ** Smog.scene_tint(rng)
    elif chance(rng, Haze.tinted_share):
        airlight = np.minimum(airlight * colour_cast(rng, 0.06), 1)
    hazy, choice = observe(scene.radiance, light, t, airlight), "id" if t.mean() < 0.75 else THIN
    return photographed(rng, hazy, scene.radiance, choice, noise=0.02 * chance(rng, Haze.noisy_share), jpeg_share=0.45)
