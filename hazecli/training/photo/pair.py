"""A degraded photo with its target, and the paper's Eq. 1, by which every degradation is made."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.pixels import from_planes
from hazecli.training.photo.camera import record, sensor_noise
from hazecli.training.randoms import Range, smooth_field

COLD = np.array([-1, 0, 1], np.float32)[:, None, None]  # the direction from red to blue
NOISE_LEFT = Range(0, 0.4)  # share of a photo's noise that its thumbnail has
NEAREST = Range(0, 0.6)  # the distance of the nearest thing is 1.8 times the square of this, with the farthest at 1
DISTANCE_EXPONENT = Range(0.7, 2, log=True)  # depth maps only tell the order of things
FARTHEST = Range(0.6, 1.2)  # relative distance beyond which the haze grows no thicker
FOREGROUND = Range(0.05, 0.55)  # share of a scene that stands in front of a distant haze
SHADOW_BLUR = Range(1, 5, log=True)  # pixels over which the light is even

Field = np.ndarray | float
Choice = str | tuple[str, ...] | None  # what `auto` should pick: this, one of these, or whichever it likes


@dataclass(frozen=True)
class Pair:
    """8-bit (H, W, 3) photos, and what `auto` should pick for the degraded one."""

    degraded: np.ndarray
    target: np.ndarray | None
    choice: Choice
    reduced: np.ndarray | None = None  # `degraded` with as little noise as reducing a larger photo would leave


def photographed(
    rng: Generator, light: np.ndarray, target: np.ndarray, choice: Choice, *, noise: float, jpeg_share: float
) -> Pair:
    """The pair of `light` and `target`, both (3, H, W), with a deviation of up to `noise`, and perhaps JPEG."""
    error = sensor_noise(rng, light, noise) if noise else 0
    reduced = from_planes(light + NOISE_LEFT(rng) * error, np.uint8)
    return Pair(record(rng, light + error, jpeg_share), from_planes(target, np.uint8), choice, reduced)


def observe(radiance: np.ndarray, light: Field = 1.0, t: Field = 1.0, airlight: Field = 0.0) -> np.ndarray:
    """Eq. 1 before its noise: J L t + A (1 - t)."""
    return radiance * (light * t) + airlight * (1 - t)


def observe_linearly(radiance: np.ndarray, gamma: float, t: Field, airlight: np.ndarray) -> np.ndarray:
    """Eq. 1 in light, of which the pixels are the power 1 / `gamma`. Haze then flattens the shadows most."""
    linear, glow = (np.exp(gamma * np.log(x + 1e-4)) for x in (radiance, airlight))
    return np.exp(np.log(observe(linear, t=t, airlight=glow)) / gamma)


def transmission(rng: Generator, distance: np.ndarray, beta: float, patchy: bool = False) -> np.ndarray:
    """t = exp(-beta d), with the relative distances given a random near plane, curve and far limit."""
    near = NEAREST(rng) ** 2 * 1.8
    depth = near + (1 - near) * np.minimum(distance ** DISTANCE_EXPONENT(rng), FARTHEST(rng))
    if patchy:
        depth = depth * (0.25 + 1.5 * smooth_field(rng, depth.shape, int(rng.integers(3, 7))).clip(0, 1))
    return np.exp(-beta * depth)


def beyond_foreground(distance: np.ndarray, rng: Generator) -> np.ndarray:
    """Depth from 0 to 1 of a haze that the nearest things stand in front of."""
    start = float(np.quantile(distance[::8, ::8], FOREGROUND(rng)))
    return ((distance - start) / (1.05 - start)).clip(0)


def shadow_light(rng: Generator, radiance: np.ndarray, gamma: float) -> np.ndarray:
    """L that deepens the scene's own shadows and spares its highlights (Retinex)."""
    window = int(SHADOW_BLUR(rng)) | 1
    grey = cv2.blur(radiance.mean(0), (window, window))
    return np.exp((gamma - 1) * np.log(grey.clip(0) + 1e-3))


def sparing_lamps(radiance: np.ndarray, dim: Field) -> np.ndarray:
    """L that is `dim`, but leaves alone what is too bright for the sensor in any colour."""
    return dim + (1 - dim) * radiance.max(0) ** 4
