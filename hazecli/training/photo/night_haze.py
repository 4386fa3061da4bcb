"""Haze at night. Brightness has white at 1, and an optical depth is that of the farthest thing."""

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.pixels import from_planes
from hazecli.training.photo.camera import record, with_white_noise
from hazecli.training.photo.lamps import MURKY, lamplit_room, night
from hazecli.training.photo.pair import (
    COLD,
    Pair,
    beyond_foreground,
    observe,
    observe_linearly,
    photographed,
    shadow_light,
    sparing_lamps,
    transmission,
)
from hazecli.training.photo.scenes import Scene, daylight
from hazecli.training.randoms import Range, chance, colour_cast, smooth_field


class Dusk:
    gamma = Range(1.6, 3.2)
    airlight, tinted_share = Range(0.5, 0.95), 0.25
    optical_depth = Range(0.7, 2.2)


class Lamplit:
    scene_tint, haze_tint = Range(0, 0.25), Range(0.3, 1.5)  # exponents of the lamps' colour
    exposure, gamma = Range(0.45, 0.9), Range(1, 1.3)
    silhouettes = Range(0.15, 0.5)  # share of the darkest details that stand before the glow, half of the time
    ambient = Range(0.03, 0.4, log=True)  # the airlight far from any lamp
    airlight_per_glow, scattering_per_glow = Range(0.3, 2), Range(0.2, 1.2)
    optical_depth = Range(0.8, 3)
    contrast, real_contrast = Range(0, 0.7), Range(0, 0.25)  # of the S-curve, on made-up and on real nights
    blackness, graded_share = Range(0.5, 1), 0.7


class SmokyRoom:
    optical_depth = Range(0.35, 1.3)
    depth_per_distance = Range(0, 0.9)  # as a share of the optical depth
    blue_scattering = Range(0, 0.2)  # share by which blue is scattered more than green, and red less
    airlight, glow_exponent, airlight_blueness = Range(0.42, 0.72), Range(0.25, 0.45), Range(0, 0.1)
    exposure, gamma = Range(1, 1.2), Range(1.1, 1.9)


def dusk_haze(scene: Scene, rng: Generator) -> Pair:
    """A dark, noisy scene behind a bright grey haze: Eq. 1 as the paper's data has it."""
    scene = daylight(scene, rng)
    dark = observe(scene.radiance, shadow_light(rng, scene.radiance, Dusk.gamma(rng)))
    airlight = Dusk.airlight(rng) * colour_cast(rng, 0.05 * chance(rng, Dusk.tinted_share))
    t = transmission(rng, scene.distance, Dusk.optical_depth(rng))
    noisy, reduced = (observe(x, t=t, airlight=airlight) for x in with_white_noise(rng, dark))
    return Pair(record(rng, noisy, 0.1), from_planes(scene.radiance, np.uint8), None, from_planes(reduced, np.uint8))


def graded(image: np.ndarray, blackness: float, contrast: float) -> np.ndarray:
    """As a photographer finishes a night photo: with its darkest parts black, and an S-curve."""
    black = blackness * np.quantile(image[:, ::8, ::8], 0.02, (1, 2), keepdims=True).astype(np.float32).clip(0, 0.5)
    image = ((image - black) / (1 - black)).clip(0, 1)
    return image + contrast * image * (1 - image) * (2 * image - 0.6)


def behind_silhouettes(grey: np.ndarray, rng: Generator) -> np.ndarray:
    """(H, W): near 0 on the darkest details, which then hide the haze, and 1 elsewhere. A flat sky is no detail."""
    view = (2.5 * grey / (float(np.quantile(grey[::8, ::8], Lamplit.silhouettes(rng))) + 1e-3) - 1.5).clip(0.1, 1)
    return np.maximum(view, 1 - 40 * cv2.blur(np.abs(grey - cv2.blur(grey, (5, 5))), (9, 9)))


def lamplit_haze(scene: Scene, rng: Generator) -> Pair:
    """Lamps that glow in a coloured haze, behind a dark foreground. The target keeps a little of it, to look real."""
    lit = night(scene, rng)
    radiance, cast = lit.scene.radiance, (lit.colour / lit.colour.max()) ** Lamplit.scene_tint(rng)
    dim = Lamplit.exposure(rng) * cast
    light = shadow_light(rng, radiance, Lamplit.gamma(rng)) * sparing_lamps(radiance, dim)
    view = behind_silhouettes(radiance.mean(0), rng) if chance(rng, 0.5) else np.ones_like(radiance[0])
    depth = (beyond_foreground(lit.scene.distance, rng) + 0.5 * rng.random() ** 2) * view
    ambient = Lamplit.ambient(rng) * lit.colour ** Lamplit.haze_tint(rng) * colour_cast(rng, 0.15)
    ambient = ambient * (0.6 + 0.8 * smooth_field(rng, depth.shape, 3))
    airlight = 1 - np.exp(-ambient - Lamplit.airlight_per_glow(rng) * lit.glow)
    t = np.maximum(np.exp(-Lamplit.optical_depth(rng) * depth), radiance.min(0) ** 4)  # a lamp stays white
    scattered = 1 - np.exp(-Lamplit.scattering_per_glow(rng) * lit.glow**1.5 * view)
    hazy = observe(radiance, light, t, airlight)
    hazy += (1 - hazy) * scattered
    target = radiance + (1 - radiance) * (0.3 * airlight * (1 - t) + 0.15 * scattered + 0.3 * scattered**4)
    contrast = (Lamplit.real_contrast if scene.at_night else Lamplit.contrast)(rng)
    hazy = graded(hazy, Lamplit.blackness(rng), contrast) if chance(rng, Lamplit.graded_share) else hazy
    choice = "nhie" if hazy.mean() > MURKY else None
    return photographed(rng, hazy, graded(target, 1, contrast), choice, noise=0.02, jpeg_share=0.75)


def smoky_room(scene: Scene, rng: Generator) -> Pair:
    """Near, thick haze that small lamps light from within, so the photo is brighter than the clear scene.

    Made from a day photo, it can look like day haze, so `auto` may take it for either.
    """
    lit, room = lamplit_room(scene, rng), SmokyRoom
    radiance, shape = lit.scene.radiance, scene.distance.shape
    depth = room.optical_depth(rng) * (1 + room.depth_per_distance(rng) * (scene.distance - 0.5))
    t = np.exp(-depth * (1 + COLD * room.blue_scattering(rng)) * (0.8 + 0.4 * smooth_field(rng, shape, 4)))
    tint = (radiance.mean((1, 2), keepdims=True) / radiance.mean()) ** 0.25 * colour_cast(rng, 0.05)
    airlight = (
        room.airlight(rng) * lit.glow ** room.glow_exponent(rng) * tint * (1 + COLD * room.airlight_blueness(rng))
    )
    hazy = observe_linearly(radiance * room.exposure(rng), room.gamma(rng), t, 1.3 * np.tanh(airlight / 1.3))
    hazy = np.maximum(hazy, radiance**4)  # a lamp stays white
    return photographed(rng, hazy, radiance, ("nhie", "id"), noise=0.008, jpeg_share=0.4)


def night_haze(scene: Scene, rng: Generator) -> Pair:
    kinds = {lamplit_haze: 1.0} if scene.at_night else {dusk_haze: 0.55, lamplit_haze: 0.27, smoky_room: 0.18}
    return list(kinds)[rng.choice(len(kinds), p=list(kinds.values()))](scene, rng)
