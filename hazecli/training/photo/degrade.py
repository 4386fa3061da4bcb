"""Degradations by the paper's Eq. 1, over ranges wide enough to take in real photos."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.pixels import from_planes
from hazecli.training.photo.camera import record, sensor_noise, with_white_noise
from hazecli.training.photo.scenes import Scene, daylight, lamplit_room, night
from hazecli.training.randoms import chance, colour_cast, log_uniform, smooth_field

GOOD_SHARE = 0.07  # of pairs have nothing to restore, so that a good photo is left as it is
BLANK_SHARE = 0.012  # and these show nothing at all, so that black is not lifted to grey
MURKY = 0.13  # the mean under which a night photo needs light more than clearing

COLD = np.array([-1, 0, 1], np.float32)[:, None, None]

Field = np.ndarray | float


@dataclass(frozen=True)
class Pair:
    """8-bit (H, W, 3) photos, and what `auto` should pick for the degraded one (None where opinions may differ)."""

    degraded: np.ndarray
    target: np.ndarray | None
    choice: str | None
    calmer: np.ndarray | None = None  # `degraded` with less noise, to make its small copy from


def observe(radiance: np.ndarray, light: Field = 1.0, t: Field = 1.0, airlight: Field = 0.0) -> np.ndarray:
    """Eq. 1 before its noise: J L t + A (1 - t)."""
    return radiance * (light * t) + airlight * (1 - t)


def observe_linearly(radiance: np.ndarray, gamma: float, t: Field, airlight: np.ndarray) -> np.ndarray:
    """Eq. 1 in light, of which the pixels are the power 1 / `gamma`. Haze then flattens the shadows most."""
    linear, glow = (np.exp(gamma * np.log(x + 1e-4)) for x in (radiance, airlight))
    return np.exp(np.log(observe(linear, t=t, airlight=glow)) / gamma)


def transmission(rng: Generator, distance: np.ndarray, beta: float, patchy: bool = False) -> np.ndarray:
    """t = exp(-beta d), with the relative distances given a random near plane, curve and far limit."""
    near = rng.uniform(0, 0.6) ** 2 * 1.8
    depth = near + (1 - near) * np.minimum(distance ** log_uniform(rng, 0.7, 2), rng.uniform(0.6, 1.2))
    if patchy:
        depth = depth * (0.25 + 1.5 * smooth_field(rng, depth.shape, int(rng.integers(3, 7))).clip(0, 1))
    return np.exp(-beta * depth)


def shadow_light(rng: Generator, scene: Scene, gamma: float) -> np.ndarray:
    """L that deepens the scene's own shadows and spares its highlights (Retinex)."""
    window = int(log_uniform(rng, 1, 9)) | 1
    grey = cv2.blur(scene.radiance.mean(0), (window, window))
    return np.exp((gamma - 1) * np.log(grey.clip(0) + 1e-3))


def sparing_lamps(radiance: np.ndarray, dim: Field) -> np.ndarray:
    """L that is `dim`, but leaves alone what is too bright for the sensor in any colour."""
    return dim + (1 - dim) * radiance.max(0) ** 4


def shadow_level(radiance: np.ndarray) -> float:
    """The brightness that a third of the photo lies below."""
    return float(np.quantile(radiance[:, ::4, ::4].mean(0), 1 / 3))


def well_lit(radiance: np.ndarray) -> bool:
    return shadow_level(radiance) > 0.27


def beyond_foreground(distance: np.ndarray, rng: Generator) -> np.ndarray:
    """Depth from 0 to 1 of a haze that the nearest things stand in front of."""
    start = float(np.quantile(distance[::8, ::8], rng.uniform(0.05, 0.55)))
    return ((distance - start) / (1.05 - start)).clip(0)


def distant_haze(scene: Scene, airlight: np.ndarray, rng: Generator) -> Pair:
    """A clear foreground, and a far distance that is pale or blue. The target keeps a trace of it, as depth."""
    depth = beyond_foreground(scene.distance, rng) + rng.uniform(0, 0.12)
    blueness = np.array([1, 0.5, 0], np.float32)[:, None, None] * rng.uniform(0, 0.45) * chance(rng, 0.5)
    t, airlight = np.exp(-rng.uniform(1.5, 4.5) * depth), airlight * (1 - blueness)
    hazy, target = (observe(scene.radiance, t=x, airlight=airlight) for x in (t, t**0.17))
    hazy *= rng.uniform(0.55, 1) if chance(rng, 0.4) else 1  # a camera takes a bright fog for grey
    return Pair(record(rng, hazy, 0.5), from_planes(target, np.uint8), "id" if t.mean() < 0.7 else None)


def smoke(scene: Scene, rng: Generator) -> Pair:
    """Thick, uneven and near, in a photo exposed for the haze. Its fine droplets scatter blue most."""
    radiance, shape = scene.radiance ** rng.uniform(1, 1.25) * rng.uniform(0.8, 1), scene.distance.shape
    depth = 0.6 + rng.uniform(0, 0.8) * (scene.distance - 0.3)
    billows = sum((smooth_field(rng, shape, knots) - 0.5) * 3 / knots for knots in (3, 6, 12))
    depth = log_uniform(rng, 0.6, 2.8) * depth * np.exp(rng.uniform(0.2, 2.2) * billows)
    t = np.exp(-depth * (1 + COLD * rng.uniform(0, 0.28)))
    airlight = rng.uniform(0.5, 0.95) * (colour_cast(rng, 0.04) + COLD * rng.uniform(0, 0.13))
    airlight = airlight * (0.88 + 0.24 * smooth_field(rng, shape, 3))
    hazy = observe_linearly(radiance * (1 + COLD * rng.uniform(0, 0.08)), 1 + 0.8 * rng.random() ** 2, t, airlight)
    return Pair(record(rng, hazy + sensor_noise(rng, hazy, 0.008), 0.45), from_planes(radiance, np.uint8), "id")


def day_haze(scene: Scene, rng: Generator) -> Pair:
    if chance(rng, 0.26):
        return smoke(scene, rng)
    airlight: np.ndarray = np.full((3, 1, 1), 1 - 0.42 * rng.random() ** 1.3, np.float32)
    if chance(rng, 0.25):
        return distant_haze(daylight(scene, rng), airlight, rng)
    if chance(rng, 0.38):  # a dull day, under a haze that is brighter than most of the scene
        airlight, beta = 0.5 + airlight / 2, log_uniform(rng, 0.25, 1.8)
    else:
        scene, beta = daylight(scene, rng), log_uniform(rng, 0.5, 2.8)
    t = transmission(rng, scene.distance, beta, patchy=chance(rng, 0.05))
    if chance(rng, 0.3):
        airlight = np.minimum(airlight * colour_cast(rng, 0.06), 1)
    hazy = observe(scene.radiance, t=t, airlight=airlight)
    if chance(rng, 0.35):
        hazy += sensor_noise(rng, hazy, 0.02)
    return Pair(record(rng, hazy, 0.45), from_planes(scene.radiance, np.uint8), "id" if t.mean() < 0.75 else None)


def dark_night(scene: Scene, rng: Generator) -> Pair:
    """An underexposed night. The flare of its lamps is no brighter in the target."""
    lit = night(scene, rng)
    radiance = lit.scene.radiance
    light = shadow_light(rng, lit.scene, rng.uniform(1.1, 1.7)) * sparing_lamps(radiance, rng.uniform(0.25, 0.9))
    flare = 1 - np.exp(-rng.uniform(0, 0.5) * chance(rng, 0.6) * lit.glow**2)
    dark, target = (x + (1 - x) * flare for x in (observe(radiance, light), radiance))
    noisy = dark + sensor_noise(rng, dark, 0.04)
    return Pair(record(rng, noisy, 0.65), from_planes(target, np.uint8), "llie" if dark.mean() < MURKY else None)


def low_light(scene: Scene, rng: Generator) -> Pair:
    if scene.at_night or chance(rng, 0.12):
        return dark_night(scene, rng)
    kind = rng.choice(["shadows", "exposure", "backlit"], p=[0.64, 0.18, 0.18])
    if kind == "shadows" or not well_lit(scene.radiance) or chance(rng, 0.3):
        scene = daylight(scene, rng)
    if kind == "shadows":
        light = shadow_light(rng, scene, rng.uniform(1.4, 3.2))
        light *= rng.uniform(0.5, 1) if chance(rng, 0.2) else 1
    elif kind == "exposure":
        light = shadow_light(rng, scene, rng.uniform(1, 1.5)) * log_uniform(rng, 0.08, 0.7) * colour_cast(rng, 0.04)
    else:
        sunlit = cv2.blur(scene.radiance.mean(0), (5, 5)) + scene.distance * rng.uniform(0.2, 0.8)
        step = 1 / (1 + np.exp(-9 * (sunlit - float(np.quantile(sunlit[::4, ::4], rng.uniform(0.5, 0.85))))))
        shade = rng.uniform(0.15, 0.55)
        light = shadow_light(rng, scene, rng.uniform(1, 1.5)) * (shade + (1 - shade) * step)
    dark = observe(scene.radiance, light)
    target = from_planes(scene.radiance, np.uint8)
    choice = "llie" if shadow_level(dark) < min(0.2, 0.65 * shadow_level(scene.radiance)) else None
    if kind == "shadows" and chance(rng, 0.6):
        noisy, calmer = with_white_noise(rng, dark)
        return Pair(record(rng, noisy, 0.1), target, choice, from_planes(calmer, np.uint8))
    return Pair(record(rng, dark + sensor_noise(rng, dark, 0.04), 0.65), target, choice)


def dusk_haze(scene: Scene, rng: Generator) -> Pair:
    """A dark, noisy scene behind a bright grey haze: Eq. 1 as the paper's data has it."""
    scene = daylight(scene, rng)
    dark = observe(scene.radiance, shadow_light(rng, scene, rng.uniform(1.6, 3.2)))
    airlight = rng.uniform(0.5, 0.95) * colour_cast(rng, 0.05 * chance(rng, 0.25))
    t = transmission(rng, scene.distance, rng.uniform(0.7, 2.2))
    noisy, calmer = (observe(x, t=t, airlight=airlight) for x in with_white_noise(rng, dark))
    return Pair(record(rng, noisy, 0.1), from_planes(scene.radiance, np.uint8), None, from_planes(calmer, np.uint8))


def graded(image: np.ndarray, blackness: float, contrast: float) -> np.ndarray:
    """As a photographer finishes a night photo: with its darkest parts black, and an S-curve."""
    black = blackness * np.quantile(image[:, ::8, ::8], 0.02, (1, 2), keepdims=True).astype(np.float32).clip(0, 0.5)
    image = ((image - black) / (1 - black)).clip(0, 1)
    return image + contrast * image * (1 - image) * (2 * image - 0.6)


def lamplit_haze(scene: Scene, rng: Generator) -> Pair:
    """Lamps that glow in a coloured haze, behind a dark foreground. The target keeps a little of it, to look real."""
    lit = night(scene, rng)
    radiance, cast = lit.scene.radiance, (lit.colour / lit.colour.max()) ** rng.uniform(0, 0.25)
    dim = rng.uniform(0.45, 0.9) * cast
    light = shadow_light(rng, lit.scene, rng.uniform(1, 1.3)) * sparing_lamps(radiance, dim)
    grey, view = radiance.mean(0), np.ones_like(radiance[0])
    if chance(rng, 0.5):  # the darkest details become silhouettes in front of the glow
        view = (2.5 * grey / (float(np.quantile(grey[::8, ::8], rng.uniform(0.15, 0.5))) + 1e-3) - 1.5).clip(0.1, 1)
        view = np.maximum(view, 1 - 40 * cv2.blur(np.abs(grey - cv2.blur(grey, (5, 5))), (9, 9)))  # but no flat sky
    depth = (beyond_foreground(lit.scene.distance, rng) + 0.5 * rng.random() ** 2) * view
    ambient = log_uniform(rng, 0.03, 0.4) * lit.colour ** rng.uniform(0.3, 1.5) * colour_cast(rng, 0.15)
    airlight = 1 - np.exp(-ambient * (0.6 + 0.8 * smooth_field(rng, depth.shape, 3)) - rng.uniform(0.3, 2) * lit.glow)
    t = np.maximum(np.exp(-rng.uniform(0.8, 3) * depth), radiance.min(0) ** 4)  # a lamp stays white
    scattered = 1 - np.exp(-rng.uniform(0.2, 1.2) * lit.glow**1.5 * view)
    hazy = observe(radiance, light, t, airlight)
    hazy += (1 - hazy) * scattered
    target = radiance + (1 - radiance) * (0.3 * airlight * (1 - t) + 0.15 * scattered + 0.3 * scattered**4)
    contrast = rng.uniform(0, 0.25 if scene.at_night else 0.7)
    hazy = graded(hazy, rng.uniform(0.5, 1), contrast) if chance(rng, 0.7) else hazy
    target = graded(target, 1, contrast)
    hazy += sensor_noise(rng, hazy, 0.02)
    return Pair(record(rng, hazy, 0.75), from_planes(target, np.uint8), "nhie" if hazy.mean() > MURKY else None)


def smoky_room(scene: Scene, rng: Generator) -> Pair:
    """Near, thick haze that small lamps light from within, so the photo is brighter than the clear scene."""
    lit = lamplit_room(scene, rng)
    radiance, shape = lit.scene.radiance, scene.distance.shape
    depth = rng.uniform(0.35, 1.3) * (1 + rng.uniform(0, 0.9) * (scene.distance - 0.5))
    t = np.exp(-depth * (1 + COLD * rng.uniform(0, 0.2)) * (0.8 + 0.4 * smooth_field(rng, shape, 4)))
    tint = (radiance.mean((1, 2), keepdims=True) / radiance.mean()) ** 0.25 * colour_cast(rng, 0.05)
    airlight = rng.uniform(0.42, 0.72) * lit.glow ** rng.uniform(0.25, 0.45) * tint * (1 + COLD * rng.uniform(0, 0.1))
    hazy = observe_linearly(radiance * rng.uniform(1, 1.2), rng.uniform(1.1, 1.9), t, 1.3 * np.tanh(airlight / 1.3))
    hazy = np.maximum(hazy, radiance**4)  # a lamp stays white
    return Pair(record(rng, hazy + sensor_noise(rng, hazy, 0.008), 0.4), from_planes(radiance, np.uint8), "nhie")


def night_haze(scene: Scene, rng: Generator) -> Pair:
    kinds = {lamplit_haze: 1.0} if scene.at_night else {dusk_haze: 0.55, lamplit_haze: 0.27, smoky_room: 0.18}
    return list(kinds)[rng.choice(len(kinds), p=list(kinds.values()))](scene, rng)


DEGRADATIONS = {"id": day_haze, "llie": low_light, "nhie": night_haze}


def degrade(scene: Scene, task: str, rng: Generator) -> Pair:
    return DEGRADATIONS[task](scene, rng)


def training_pair(scene: Scene, task: str, rng: Generator) -> Pair:
    """As `degrade`, but now and then a good or blank photo that needs nothing."""
    if chance(rng, BLANK_SHARE):
        level = rng.uniform(0, 0.006) if chance(rng, 0.7) else rng.random()
        blank = np.full_like(scene.radiance, level)
        grainy = blank + sensor_noise(rng, blank, 0.01) * chance(rng, 0.5)
        return Pair(record(rng, grainy, 0.5), from_planes(blank, np.uint8), "none")
    if chance(rng, GOOD_SHARE):
        finished = scene if scene.at_night or chance(rng, 0.5) else daylight(scene, rng)
        photo = from_planes(finished.radiance, np.uint8)
        if photo.mean() > 55 if scene.at_night else well_lit(finished.radiance):
            return Pair(photo, photo, "none")
    return degrade(scene, task, rng)
