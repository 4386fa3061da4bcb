"""Pairs for a task, over ranges wide enough to take in real photos."""

import numpy as np
from numpy.random import Generator

from hazecli.imaging.pixels import from_planes
from hazecli.training.photo.camera import record, sensor_noise
from hazecli.training.photo.day_haze import day_haze
from hazecli.training.photo.graphics import screenshot_or_document
from hazecli.training.photo.lamps import starry_sky
from hazecli.training.photo.low_light import low_light
from hazecli.training.photo.night_haze import night_haze
from hazecli.training.photo.pair import Pair, photographed
from hazecli.training.photo.scenes import Scene, daylight, has_deep_shadows, well_lit
from hazecli.training.randoms import chance

GOOD_SHARE = 0.07  # of pairs have nothing to restore, so that a good photo is left as it is
BLANK_SHARE = 0.012  # and these show nothing at all, so that black is not lifted to grey
GRAPHICS_SHARE = 0.03  # screenshots and documents, which are left as they are too
STARS_SHARE = 0.02  # night skies, which stay night
WELL_LIT_NIGHT = 0.215  # the mean brightness from which a night photo is good
DEGRADATIONS = {"id": day_haze, "llie": low_light, "nhie": night_haze}


def degrade(scene: Scene, task: str, rng: Generator) -> Pair:
    return DEGRADATIONS[task](scene, rng)


def good_pair(planes: np.ndarray, task: str) -> Pair:
    """A photo that `auto` should leave alone. It is its own target, unless llie is asked to open its shadows."""
    photo = from_planes(planes, np.uint8)
    return Pair(photo, None if task == "llie" and has_deep_shadows(planes) else photo, "none")


def training_pair(scene: Scene, task: str, rng: Generator) -> Pair:
    """As `degrade`, but now and then a good or blank photo that needs nothing."""
    if chance(rng, BLANK_SHARE):
        level = rng.uniform(0, 0.006) if chance(rng, 0.7) else rng.random()
        blank = np.full_like(scene.radiance, level)
        noisy = blank + sensor_noise(rng, blank, 0.01) * chance(rng, 0.5)
        return Pair(record(rng, noisy, 0.5), from_planes(blank, np.uint8), "none")
    if chance(rng, GRAPHICS_SHARE):
        picture = screenshot_or_document(rng, from_planes(scene.radiance, np.uint8))
        return Pair(picture, picture, "none")
    if task != "id" and chance(rng, STARS_SHARE):
        sky = starry_sky(rng, scene.distance.shape)
        return photographed(rng, sky, 1.25 * sky, None, noise=0.01, jpeg_share=0.5)
    if chance(rng, GOOD_SHARE):
        finished = scene if scene.at_night or chance(rng, 0.5) else daylight(scene, rng)
        if finished.radiance.mean() > WELL_LIT_NIGHT if scene.at_night else well_lit(finished.radiance):
            return good_pair(finished.radiance, task)
    return degrade(scene, task, rng)
