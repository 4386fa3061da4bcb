"""Whole frames for stage 2: scenes with depth in fog, and clear ones that could be taken for fog."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hazecli.training.polar.depth import heights, random_outline, rods, smooth_distance
from hazecli.training.polar.fog import highlights, random_scattering
from hazecli.training.polar.sources import Framing, View
from hazecli.training.randoms import chance, log_uniform, smooth_field

Draw = Callable[[Framing], View]  # gives another random view at each call
LAYERED, MAPPED = 0.45, 0.7  # shares of scenes; the second of those others that have a depth map
FRONT_LAYERS, LAYER_HEIGHT = (1, 4), (0.12, 0.85)  # count, and share of the frame that one fills
LAYER_STEP, LAST_STEP = (0.35, 0.85), (0.08, 0.8)  # a layer's distance over that of the one behind it
LAYER_RELIEF = (0.0, 0.7)  # as `extent` of smooth_distance
LAYER_LIGHT = 0.25  # deviation of the logarithm of a layer's brightness
SKIES, ALIKE_LAYERS = 0.4, 0.35  # shares of layered scenes: with an open sky, and with one view in all layers
NEAREST = (0.05, 0.5)  # distance of a depth map's nearest place over its farthest
MAPPED_SKIES, HORIZON_NEARNESS = 0.4, (0.02, 0.1)  # share of depth maps whose farthest part becomes sky, and its limit
RODS_BEFORE_SKY, ROD_DISTANCE, ROD_LIGHT = 0.6, (0.21, 0.9), (0.1, 1.0)  # share of skies; the last over the scene's
CLEAR_SCENES, CLEAR_CLOSE = 0.22, 0.55  # shares of clear frames; the rest are pale surfaces
SKY_BRIGHTNESS, SKY_RATIO = (0.4, 1.5), 0.2  # of a clear sky: over the highlights, and the deviation of S1/S0
PALE_CONTRAST, PALE_RATIO = (0.02, 0.7), (0.004, 0.4)  # share of a view's contrast, and the deviation of S1/S0
MOST_SHADING = 0.6  # change of a pale surface's light across the frame, over its mean


class Scene(NamedTuple):
    stokes: np.ndarray  # (3, S, S)
    distance: np.ndarray  # (S, S) up to 1
    sky: np.ndarray  # (S, S): 1 where no object is


class FoggyFrame(NamedTuple):
    stokes: np.ndarray  # (3, S, S)
    clear: np.ndarray  # the same without fog; its sky has the airlight's brightness, and no polarization
    fog: np.ndarray  # (2, S, S): the optical depth, and the airlight's S0


def layered_scene(draw: Draw, rng: Generator) -> Scene:
    """Views that stand one before another, each cut to a random outline."""
    stokes = back = draw("whole").stokes
    side, nearness, alike = back.shape[1], 1.0, chance(rng, ALIKE_LAYERS)
    tops = np.sort(rng.uniform(*LAYER_HEIGHT, rng.integers(*FRONT_LAYERS)))[::-1]
    distance = smooth_distance(rng, (side, side), rng.uniform(*LAYER_RELIEF))
    sky = (1 - random_outline(rng, side, rng.uniform(tops[0], 0.95))) * chance(rng, SKIES)
    for top in tops:
        front = np.roll(back[:, :, ::-1], rng.integers(side), 1) if alike else draw("whole").stokes
        front = front * float(highlights(back) / highlights(front) * np.exp(rng.normal(0, LAYER_LIGHT)))
        nearness *= rng.uniform(*(LAST_STEP if top == tops[-1] else LAYER_STEP))
        cover = random_outline(rng, side, top)
        distance += cover * (nearness * smooth_distance(rng, (side, side), rng.uniform(*LAYER_RELIEF)) - distance)
        stokes, sky = stokes + cover * (front - stokes), sky * (1 - cover)
    return Scene(stokes, distance, sky)


def single_scene(view: View, rng: Generator) -> Scene:
    """A view with its depth map (as distance or as its inverse), or with a smooth relief."""
    sky, nearest = np.zeros_like(view.stokes[0]), rng.uniform(*NEAREST)
    if view.nearness is None or not chance(rng, MAPPED):
        return Scene(view.stokes, smooth_distance(rng, sky.shape), sky)
    if chance(rng, MAPPED_SKIES):
        sky = (2 - 2 * view.nearness / rng.uniform(*HORIZON_NEARNESS)).clip(0, 1) * (4 * heights(len(sky))).clip(0, 1)
    if chance(rng, 0.5):
        distance = nearest / (nearest + (1 - nearest) * view.nearness)
    else:
        distance = 1 - (1 - nearest) * view.nearness
    return Scene(view.stokes, distance, sky)


def with_rods(scene: Scene, rng: Generator) -> Scene:
    """Thin things before the sky, which stays as far between them as around them."""
    stokes, distance, sky = scene
    cover = rods(rng, len(sky)) * sky
    light = stokes[:, ::-1] * log_uniform(rng, *ROD_LIGHT)
    share = cover / (cover + 1 - sky + 1e-6)  # of what is not sky in a pixel
    distance = distance + share * (rng.uniform(*ROD_DISTANCE) - distance)
    return Scene(stokes + share * (light - stokes), distance, sky - cover)


def random_scene(draw: Draw, rng: Generator) -> Scene:
    scene = layered_scene(draw, rng) if chance(rng, LAYERED) else single_scene(draw("whole"), rng)
    return with_rods(scene, rng) if scene.sky.any() and chance(rng, RODS_BEFORE_SKY) else scene


def foggy_frame(draw: Draw, rng: Generator) -> FoggyFrame:
    stokes, distance, sky = random_scene(draw, rng)
    passed, airlight = random_scattering(stokes, distance, rng, sky)
    clear = stokes * (1 - sky)
    clear[0] += sky * airlight[0] / (1 - passed[0]).clip(1e-3)
    return FoggyFrame(clear * passed + airlight, clear, np.stack([-np.log(passed[0]), airlight[0]]))


def uniform_ratios(rng: Generator, deviation: float) -> np.ndarray:
    return rng.normal(0, deviation, (2, 1, 1)).clip(-0.6, 0.6).astype(np.float32)


def pale_surface(stokes: np.ndarray, rng: Generator) -> np.ndarray:
    """A faint copy of a view's texture, with one polarization all over. Unlike airlight's, it grows with S0."""
    s0 = stokes[0].clip(0) + 1e-3 * abs(stokes[0].mean()) + 1e-9
    pale = 1 + log_uniform(rng, *PALE_CONTRAST) * ((s0 / s0.mean()).clip(0, 3) - 1)
    pale *= 1 + MOST_SHADING * rng.random() ** 2 * (smooth_field(rng, s0.shape, int(rng.integers(2, 5))) - 0.5)
    ratios = (stokes[1:] / s0).clip(-1, 1) * log_uniform(rng, 0.1, 1) + uniform_ratios(
        rng, log_uniform(rng, *PALE_RATIO)
    )
    return np.concatenate([pale[None], pale * ratios])


def clear_frame(draw: Draw, rng: Generator) -> np.ndarray:
    """Stokes planes with no fog: a whole scene under a polarized sky, a small part of one, or a pale surface."""
    kind = rng.random()
    if kind < CLEAR_SCENES:
        stokes, _, sky = random_scene(draw, rng)
        glow = highlights(stokes) * log_uniform(rng, *SKY_BRIGHTNESS) * (0.7 + 0.6 * smooth_field(rng, sky.shape, 3))
        return stokes + sky * (np.concatenate([glow[None], glow * uniform_ratios(rng, SKY_RATIO)]) - stokes)
    stokes = draw("close").stokes
    return stokes if kind < CLEAR_SCENES + CLEAR_CLOSE else pale_surface(stokes, rng)
