"""Clean scenes to degrade: a photo with its distances, varied in exposure, given a sky or a foreground."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.filters import guided_filter
from hazecli.training.randoms import Range, chance, smooth_field


class Finish:
    grey_share = 0.03
    brightness, way = Range(0.5, 0.71), Range(0.45, 1)  # as `exposed` takes them


class Sky:
    share = 0.1  # of scenes by day
    skyline, roofs = Range(0.15, 0.5), Range(0.02, 0.15)  # its mean and deviation from the top, as shares of the height
    paling = Range(0, 0.3)  # share of its brightness that it gains towards the bottom
    brightness = Range(0.7, 0.98)


class Foreground:
    raggedness, lowness = (
        Range(0, 0.5),
        Range(0, 1),
    )  # weights of a fine outline and of the height, against a coarse one
    uncovered = Range(0.5, 0.85)  # share of the far scene


@dataclass(frozen=True)
class Scene:
    radiance: np.ndarray  # J of Eq. 1: (3, H, W)
    distance: np.ndarray  # d of Eq. 1: (H, W), 0 is near and 1 is far
    may_add_sky: bool = False  # a made-up sky may be painted over its top
    at_night: bool = False  # the photo was taken at night, and has its own lamps


def shadow_level(radiance: np.ndarray, share: float = 1 / 3) -> float:
    """The brightness that this share of the photo lies below."""
    return float(np.quantile(radiance[:, ::4, ::4].mean(0), share))


def has_deep_shadows(radiance: np.ndarray) -> bool:
    return shadow_level(radiance, 1 / 5) < 0.16


def well_lit(radiance: np.ndarray) -> bool:
    return shadow_level(radiance) > 0.27


def follow_edges(field: np.ndarray, grey: np.ndarray) -> np.ndarray:
    """A coarse field at the size of `grey`, with its edges moved onto the photo's."""
    return guided_filter(cv2.resize(field, grey.shape[::-1]), grey, max(grey.shape) // 14 | 1, 4e-3).clip(0, 1)


def stand_in_distance(grey: np.ndarray) -> np.ndarray:
    """A guess for a photo with no depth map: far is what lies high in the frame, and is bright and smooth."""
    small = cv2.resize(grey, (48, 48), interpolation=cv2.INTER_AREA)
    smooth = np.exp(-25 * cv2.blur(np.abs(cv2.Laplacian(small, cv2.CV_32F)), (5, 5)))
    height = np.linspace(1, 0, 48, dtype=np.float32)[:, None]
    return height * (0.7 + 0.3 * smooth * small) + 0.1 * small


def exposed(radiance: np.ndarray, mean: float, contrast: float, way: float, most: float) -> np.ndarray:
    """Under a camera's S-curve, of slope `contrast`, whose gain goes the share `way` towards the wanted `mean`."""
    odds = np.exp(contrast * np.log((radiance + 1e-3) / (1.001 - radiance)))
    few, gain = odds[:, ::8, ::8], 1.0
    for _ in range(3):
        now = float(np.mean(gain * few / (1 + gain * few)))
        gain = float(np.clip(gain * (mean / (1 - mean) * (1 - now) / now) ** 1.3, 0.8, most))
    odds *= gain**way
    return odds / (1 + odds)


def with_saturation(radiance: np.ndarray, gain: float) -> np.ndarray:
    """Each pixel `gain` times as far from its grey."""
    grey = radiance.mean(0)
    return grey + gain * (radiance - grey)


def vary_exposure(scene: Scene, rng: Generator) -> Scene:
    """Move the photo part of the way to a bright, crisp and colourful finish; a few become grey."""
    saturation = 0 if chance(rng, Finish.grey_share) else 1 + 0.3 * rng.random() ** 2
    white = float(np.quantile(scene.radiance[:, ::4, ::4], 0.995 - 0.12 * rng.random() ** 3))
    radiance = (with_saturation(scene.radiance, saturation) / max(white, 0.7)).clip(0, 1)
    way = Finish.way(rng)
    return replace(scene, radiance=exposed(radiance, Finish.brightness(rng), 1 + 0.45 * way * rng.random(), way, 9))


def add_sky(scene: Scene, rng: Generator, colour: np.ndarray) -> Scene:
    """Put a smooth sky behind a random skyline: a sharp edge in depth, where halos would show."""
    if not scene.may_add_sky:
        return scene
    height, width = scene.distance.shape
    steps = Sky.skyline(rng) + rng.normal(0, Sky.roofs(rng), (1, rng.integers(3, 24)))
    skyline = cv2.resize(steps, (width, 1), interpolation=cv2.INTER_NEAREST if chance(rng, 0.6) else cv2.INTER_LINEAR)
    rows = np.arange(height, dtype=np.float32)[:, None]
    mask = (skyline.astype(np.float32) * height - rows).clip(0, 1)
    shade = 1 + Sky.paling(rng) * (rows / height - 0.3) + 0.1 * rng.random() * (smooth_field(rng, mask.shape, 4) - 0.5)
    sky = (colour * shade).clip(0, 1)
    return Scene(scene.radiance + mask * (sky - scene.radiance), np.maximum(0.9 * scene.distance, mask))


def in_front_of(near: Scene, far: Scene, rng: Generator) -> Scene:
    """A random cut-out of `near` before `far`, which moves away: sharp edges in depth, with texture on both sides."""
    shape = far.distance.shape
    outline = smooth_field(rng, shape, 4) + Foreground.raggedness(rng) * smooth_field(rng, shape, 12)
    outline += Foreground.lowness(rng) * np.linspace(0, 1, shape[0], dtype=np.float32)[:, None]
    mask = (40 * (outline - float(np.quantile(outline[::4, ::4], Foreground.uncovered(rng))))).clip(0, 1)
    behind = 0.5 + 0.5 * far.distance
    return Scene(far.radiance + mask * (near.radiance - far.radiance), behind + mask * (0.15 * near.distance - behind))


def daylight(scene: Scene, rng: Generator) -> Scene:
    """A well-exposed scene, sometimes under a blue or overcast sky."""
    scene = vary_exposure(scene, rng)
    if not chance(rng, Sky.share):
        return scene
    blue = np.array([0.55, 0.27, 0.0], np.float32)[:, None, None] * rng.random() ** 2
    return add_sky(scene, rng, Sky.brightness(rng) * (1 - blue))
