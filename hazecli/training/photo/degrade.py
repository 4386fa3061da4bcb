"""Degradations by the paper's Eq. 1, over ranges wide enough to take in real photos."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.runtime.pixels import from_planes
from hazecli.training.photo.camera import record, sensor_noise, with_white_noise
from hazecli.training.photo.scenes import Scene, daylight, night
from hazecli.training.randoms import chance, colour_cast, log_uniform, smooth_field

GOOD_SHARE = 0.07  # of pairs have nothing to restore, so that a good photo is left as it is
BLANK_SHARE = 0.012  # and these show nothing at all, so that black is not lifted to grey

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


def beyond_foreground(distance: np.ndarray, rng: Generator) -> np.ndarray:
    """Depth from 0 to 1 of a haze that the nearest things stand in front of."""
    start = float(np.quantile(distance[::8, ::8], rng.uniform(0.05, 0.55)))
    return ((distance - start) / (1.05 - start)).clip(0)


def distant_haze(scene: Scene, airlight: np.ndarray, rng: Generator) -> Pair:
    """A clear foreground, and a far distance that is pale or blue. The target keeps a trace of it, as depth."""
    depth = beyond_foreground(scene.distance, rng) + rng.uniform(0, 0.12)
    blueness = np.array([1, 0.5, 0], np.float32)[:, None, None] * rng.uniform(0, 0.45) * chance(rng, 0.5)
    t, airlight = np.exp(-rng.uniform(1.5, 4.5) * depth), airlight * (1 - blueness)
    hazy, target = (observe(scene.radiance, t=x, airlight=airlight) for x in (t, np.sqrt(np.sqrt(t))))
    return Pair(record(rng, hazy, 0.5), from_planes(target, np.uint8), "id" if t.mean() < 0.7 else None)


def day_haze(scene: Scene, rng: Generator) -> Pair:
    as_taken, scene = scene, daylight(scene, rng)
    radiance, airlight = scene.radiance, np.full((3, 1, 1), 1 - 0.42 * rng.random() ** 1.3, np.float32)
    if chance(rng, 0.17):
        return distant_haze(scene, airlight, rng)
    if chance(rng, 0.16):  # thick, uneven and tinted, in a photo exposed for the haze
        radiance = as_taken.radiance ** rng.uniform(1, 1.2) * rng.uniform(0.8, 1)
        t = transmission(rng, 0.4 + 0.6 * as_taken.distance, rng.uniform(1, 3), patchy=chance(rng, 0.7))
        cold = np.array([-1, 0, 1], np.float32)[:, None, None] * rng.uniform(0, 0.12)
        airlight = rng.uniform(0.5, 0.8) * (colour_cast(rng, 0.05) + cold)
        airlight = airlight * (0.85 + 0.3 * smooth_field(rng, t.shape, 3))
    else:
        t = transmission(rng, scene.distance, log_uniform(rng, 0.4, 2.8), patchy=chance(rng, 0.08))
        if chance(rng, 0.35):
            airlight = np.minimum(airlight * colour_cast(rng, 0.06), 1)
    hazy = observe(radiance, t=t, airlight=airlight)
    if chance(rng, 0.35):
        hazy += sensor_noise(rng, hazy, 0.02)
    return Pair(record(rng, hazy, 0.45), from_planes(radiance, np.uint8), "id" if t.mean() < 0.75 else None)


def low_light(scene: Scene, rng: Generator) -> Pair:
    kind = rng.choice(["shadows", "exposure", "backlit", "night"], p=[0.5, 0.15, 0.13, 0.22])
    scene = night(scene, rng).scene if kind == "night" else daylight(scene, rng)
    if kind == "shadows":
        light = shadow_light(rng, scene, rng.uniform(1.4, 3.2))
        light *= rng.uniform(0.5, 1) if chance(rng, 0.2) else 1
    elif kind == "exposure":
        light = shadow_light(rng, scene, rng.uniform(1, 1.5)) * log_uniform(rng, 0.08, 0.7) * colour_cast(rng, 0.04)
    elif kind == "backlit":
        sunlit = cv2.blur(scene.radiance.mean(0), (5, 5)) + scene.distance * rng.uniform(0.2, 0.8)
        step = 1 / (1 + np.exp(-9 * (sunlit - float(np.quantile(sunlit[::4, ::4], rng.uniform(0.5, 0.85))))))
        shade = rng.uniform(0.15, 0.55)
        light = shadow_light(rng, scene, rng.uniform(1, 1.5)) * (shade + (1 - shade) * step)
    else:
        dim = rng.uniform(0.3, 1)
        light = shadow_light(rng, scene, rng.uniform(1.1, 1.7)) * (dim + (1 - dim) * scene.radiance.mean(0) ** 4)
    dark = observe(scene.radiance, light)
    target = from_planes(scene.radiance, np.uint8)
    choice = "llie" if dark.mean() < min(0.62 * scene.radiance.mean(), 0.33) else None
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
    dim = rng.uniform(0.55, 1) * cast
    light = shadow_light(rng, lit.scene, rng.uniform(1, 1.2)) * (dim + (1 - dim) * radiance.mean(0) ** 4)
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
    contrast = rng.uniform(0, 0.8)
    hazy = graded(hazy, rng.uniform(0.5, 1), contrast) if chance(rng, 0.7) else hazy
    target = graded(target, 1, contrast)
    hazy += sensor_noise(rng, hazy, 0.02)
    return Pair(record(rng, hazy, 0.75), from_planes(target, np.uint8), "nhie")


def night_haze(scene: Scene, rng: Generator) -> Pair:
    return dusk_haze(scene, rng) if chance(rng, 0.52) else lamplit_haze(scene, rng)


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
        photo = from_planes(daylight(scene, rng).radiance if chance(rng, 0.6) else scene.radiance, np.uint8)
        if photo.mean() > 80:
            return Pair(photo, photo, "none")
    return degrade(scene, task, rng)
