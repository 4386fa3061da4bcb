"""Too little light. An exposure is a factor on the pixel values, and a gamma deepens the shadows."""

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.pixels import from_planes
from hazecli.training.photo.camera import record, with_white_noise
from hazecli.training.photo.lamps import MURKY, night
from hazecli.training.photo.pair import Pair, observe, photographed, shadow_light, sparing_lamps
from hazecli.training.photo.scenes import Scene, daylight, shadow_level, well_lit, with_saturation
from hazecli.training.randoms import Range, chance, colour_cast

KINDS = {"shadows": 0.58, "starved": 0.13, "exposure": 0.14, "backlit": 0.15}  # with their shares
MILD_GAMMA = Range(1, 1.5)  # of the last two


class Shadows:
    gamma = Range(1.4, 3.2)
    exposure, underexposed_share = Range(0.5, 1), 0.2
    white_noise_share = 0.6


class Underexposure:
    exposure = Range(0.08, 0.7, log=True)


class Starved:
    exposure = Range(0.08, 0.4, log=True)
    toe = Range(0.005, 0.08, log=True)  # the pixel value under which a camera's curve is proportional to the light
    colour_gain = Range(1, 1.6)  # of the scene, as in a room full of toys or clothes


class Backlight:
    sun_per_distance = Range(0.2, 0.8)  # brightness that being far counts for, in deciding what the sun reaches
    shaded = Range(0.5, 0.85)  # share of the scene
    exposure = Range(0.15, 0.55)  # of the shade


class DarkNight:
    share = 0.12  # of day photos
    gamma, exposure = Range(1.1, 1.7), Range(0.25, 0.9)
    flare, flare_share = Range(0, 0.5), 0.6  # over the square of the lamps' glow


def dark_night(scene: Scene, rng: Generator) -> Pair:
    """An underexposed night. The flare of its lamps is no brighter in the target."""
    lit = night(scene, rng)
    radiance = lit.scene.radiance
    light = shadow_light(rng, radiance, DarkNight.gamma(rng)) * sparing_lamps(radiance, DarkNight.exposure(rng))
    flare = 1 - np.exp(-DarkNight.flare(rng) * chance(rng, DarkNight.flare_share) * lit.glow**2)
    dark, target = (x + (1 - x) * flare for x in (observe(radiance, light), radiance))
    return photographed(rng, dark, target, "llie" if dark.mean() < MURKY else None, noise=0.04, jpeg_share=0.65)


def backlight(scene: Scene, rng: Generator) -> np.ndarray:
    """L that leaves what is far and bright in the sun, and puts the rest in the shade."""
    sunlit = cv2.blur(scene.radiance.mean(0), (5, 5)) + scene.distance * Backlight.sun_per_distance(rng)
    step = 1 / (1 + np.exp(-9 * (sunlit - float(np.quantile(sunlit[::4, ::4], Backlight.shaded(rng))))))
    shade = Backlight.exposure(rng)
    return shadow_light(rng, scene.radiance, MILD_GAMMA(rng)) * (shade + (1 - shade) * step)


def starved(radiance: np.ndarray, rng: Generator) -> Pair:
    """Many stops too dark. The toe of the camera's curve makes every colour stronger, a cast too."""
    radiance = with_saturation(radiance, Starved.colour_gain(rng)).clip(0, 1)
    dim = radiance * Starved.exposure(rng) * colour_cast(rng, 0.05)
    dark = dim * dim / (dim + Starved.toe(rng))
    return photographed(rng, dark, radiance, "llie", noise=0.015, jpeg_share=0.3)


def low_light(scene: Scene, rng: Generator) -> Pair:
    if scene.at_night or chance(rng, DarkNight.share):
        return dark_night(scene, rng)
    kind = rng.choice(list(KINDS), p=list(KINDS.values()))
    if kind in ("shadows", "starved") or not well_lit(scene.radiance) or chance(rng, 0.3):
        scene = daylight(scene, rng)
    radiance = scene.radiance
    if kind == "starved":
        return starved(radiance, rng)
    if kind == "shadows":
        light = shadow_light(rng, radiance, Shadows.gamma(rng))
        light *= Shadows.exposure(rng) if chance(rng, Shadows.underexposed_share) else 1
    elif kind == "exposure":
        light = shadow_light(rng, radiance, MILD_GAMMA(rng)) * Underexposure.exposure(rng) * colour_cast(rng, 0.04)
    else:
        light = backlight(scene, rng)
    dark = observe(radiance, light)
    choice = "llie" if shadow_level(dark) < min(0.2, 0.65 * shadow_level(radiance)) else None
    if kind == "shadows" and chance(rng, Shadows.white_noise_share):
        noisy, reduced = with_white_noise(rng, dark)
        return Pair(record(rng, noisy, 0.1), from_planes(radiance, np.uint8), choice, from_planes(reduced, np.uint8))
    return photographed(rng, dark, radiance, choice, noise=0.04, jpeg_share=0.65)
