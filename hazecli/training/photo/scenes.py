"""Clean scenes to degrade: a photo with its distances, varied in exposure, given a sky, or turned to night."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.filters import guided_filter
from hazecli.training.randoms import chance, colour_cast, log_uniform, smooth_field

LAMP_COLOURS = np.array(
    [
        *((1, 0.4, 0.05), (1, 0.5, 0.12), (1, 0.65, 0.3), (1, 0.8, 0.55), (1, 0.9, 0.35)),  # sodium and tungsten
        *((1, 1, 1), (0.8, 1, 0.8), (0.55, 0.75, 1), (0.4, 0.8, 0.85), (0.8, 0.5, 0.9)),
    ],
    np.float32,
)[:, :, None, None]
GLOW_GRID = 64


@dataclass(frozen=True)
class Scene:
    radiance: np.ndarray  # J of Eq. 1: (3, H, W)
    distance: np.ndarray  # d of Eq. 1: (H, W), 0 is near and 1 is far
    may_add_sky: bool = False  # a made-up sky may be painted over its top
    at_night: bool = False  # the photo was taken at night, and has its own lamps


@dataclass(frozen=True)
class Night:
    scene: Scene
    glow: np.ndarray  # (3, H, W): what the lamps would scatter in a haze
    colour: np.ndarray  # (3, 1, 1) of most lamps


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


def vary_exposure(scene: Scene, rng: Generator) -> Scene:
    """Move the photo part of the way to a bright, crisp and colourful finish; a few become grey."""
    grey, saturation = scene.radiance.mean(0), 0 if chance(rng, 0.03) else 1 + 0.3 * rng.random() ** 2
    white = float(np.quantile(scene.radiance[:, ::4, ::4], 0.995 - 0.12 * rng.random() ** 3))
    radiance = ((grey + saturation * (scene.radiance - grey)) / max(white, 0.7)).clip(0, 1)
    way = rng.uniform(0.45, 1)
    return replace(scene, radiance=exposed(radiance, rng.uniform(0.5, 0.71), 1 + 0.45 * way * rng.random(), way, 9))


def add_sky(scene: Scene, rng: Generator, colour: np.ndarray) -> Scene:
    """Put a smooth sky behind a random skyline: a sharp edge in depth, where halos would show."""
    if not scene.may_add_sky:
        return scene
    height, width = scene.distance.shape
    steps = rng.uniform(0.15, 0.5) + rng.normal(0, rng.uniform(0.02, 0.15), (1, rng.integers(3, 24)))
    skyline = cv2.resize(steps, (width, 1), interpolation=cv2.INTER_NEAREST if chance(rng, 0.6) else cv2.INTER_LINEAR)
    rows = np.arange(height, dtype=np.float32)[:, None]
    mask = (skyline.astype(np.float32) * height - rows).clip(0, 1)
    shade = (
        1 + rng.uniform(0, 0.3) * (rows / height - 0.3) + 0.1 * rng.random() * (smooth_field(rng, mask.shape, 4) - 0.5)
    )
    sky = (colour * shade).clip(0, 1)
    return Scene(scene.radiance + mask * (sky - scene.radiance), np.maximum(0.9 * scene.distance, mask))


def daylight(scene: Scene, rng: Generator) -> Scene:
    """A well-exposed scene, sometimes under a blue or overcast sky."""
    scene = vary_exposure(scene, rng)
    if not chance(rng, 0.1):
        return scene
    blue = np.array([0.55, 0.27, 0.0], np.float32)[:, None, None] * rng.random() ** 2
    return add_sky(scene, rng, rng.uniform(0.7, 0.98) * (1 - blue))


def real_night(scene: Scene, rng: Generator) -> Night:
    """A night photo with its middle tones opened, and the glow that its brightest spots would have."""
    radiance = exposed(scene.radiance, rng.uniform(0.23, 0.34), rng.uniform(0.9, 1.1), rng.uniform(0.6, 1), 3)
    height, width = scene.distance.shape
    lamps = np.dstack(list(scene.radiance**1.5 * scene.radiance.max(0) ** 6)) + 1e-6
    lamps = cv2.resize(lamps, (GLOW_GRID, GLOW_GRID), interpolation=cv2.INTER_AREA)
    lamps *= colour_cast(rng, 0.3).ravel() * (0.1 + smooth_field(rng, lamps.shape[:2], 6).clip(0)[..., None] ** 3)
    spread = log_uniform(rng, 0.7, 2)
    glow = sum(n**1.2 * cv2.GaussianBlur(lamps, (0, 0), spread * n) for n in (1, 2.5, 6))
    glow = np.asarray(glow) * rng.uniform(0.6, 1.8) / (np.max(glow) + 0.02)
    colour = glow.mean((0, 1))[:, None, None]
    glow = cv2.resize(glow, (width, height)).transpose(2, 0, 1)
    return Night(replace(scene, radiance=radiance), glow, colour / colour.max())


def strings_of_lamps(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """(H, W): ones where small lamps hang, along a few winding lines near one another."""
    lamps, centre = np.zeros(shape, np.uint8), rng.uniform(0.2, 0.8, 2)
    for _ in range(rng.integers(1, 5)):
        count = int(log_uniform(rng, 4, 40))
        heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.5, count).cumsum()
        steps = rng.uniform(0.015, 0.04) * np.stack([np.cos(heading), np.sin(heading)], 1)
        places = rng.normal(centre, 0.17) + steps.cumsum(0) + rng.normal(0, 0.01, steps.shape)
        for x, y in (places % 1 * shape[::-1]).astype(int).tolist():
            cv2.circle(lamps, (x, y), int(rng.integers(2)), (1,), -1)
    return lamps.astype(np.float32)


def lamplit_room(scene: Scene, rng: Generator) -> Night:
    """The scene by the light of small lamps, with black shadows. The glow has a mean of 1."""
    size = scene.distance.shape[::-1]
    lamps = strings_of_lamps(rng, scene.distance.shape)
    coarse = cv2.resize(lamps, (GLOW_GRID, GLOW_GRID), interpolation=cv2.INTER_AREA)
    near, middle, far = (cv2.GaussianBlur(coarse, (0, 0), n * rng.uniform(0.7, 1.4)) for n in (1.5, 5, 13))
    pools = 0.12 * near + 0.35 * middle + 0.5 * far
    pools = cv2.resize(pools / pools.mean(), size) + rng.uniform(0.05, 0.7)
    colour = LAMP_COLOURS[rng.integers(2, 8)] ** rng.uniform(0, 0.5)
    lit = scene.radiance ** rng.uniform(1.1, 1.7) * pools ** rng.uniform(0.2, 0.5) * colour**0.6
    lit *= rng.uniform(0.2, 0.33) / (float(lit.mean()) + 0.01)
    radiance = np.minimum(np.tanh(1.1 * lit) + lamps + 1.5 * cv2.GaussianBlur(lamps, (0, 0), 1.5) * colour, 1)
    return Night(replace(scene, radiance=radiance), pools / pools.mean() * colour / colour.mean(), colour)


def night(scene: Scene, rng: Generator) -> Night:
    """The scene as a good night photo: pools of lamp light, the lamps themselves, and a dark distance and sky."""
    if scene.at_night:
        return real_night(scene, rng)
    scene = vary_exposure(scene, rng)
    height, width = scene.distance.shape
    colour = LAMP_COLOURS[rng.integers(len(LAMP_COLOURS))] * colour_cast(rng, 0.1)
    rows, columns = np.ogrid[0 : 1 : GLOW_GRID * 1j, 0 : 1 : GLOW_GRID * 1j]  # type: ignore[misc]
    pools, glow = np.zeros((GLOW_GRID,) * 2, np.float32), np.zeros((3, GLOW_GRID, GLOW_GRID), np.float32)
    lamps = np.zeros((height, width), np.uint8)
    count = int(log_uniform(rng, 1, 10))
    for _ in range(count):
        y, x, size = rng.uniform(0.05, 0.7), rng.random(), log_uniform(rng, 0.3, 1.3) / count**0.3
        squared = (rows - y) ** 2 + (columns - x) ** 2
        tint = colour if chance(rng, 0.8) else LAMP_COLOURS[rng.integers(len(LAMP_COLOURS))]
        pools += np.exp(-(squared + 0.3 * (y - rows).clip(0) ** 2) / (0.2 * size))
        glow += tint * (rng.uniform(0.6, 1.6) / (1 + squared / (0.14 * size) ** 2) ** rng.uniform(0.6, 1.2))
        radii = [max(1, round(0.022 * size * side * rng.uniform(0.6, 1.9))) for side in (width, height)]
        cv2.ellipse(lamps, (int(x * width), int(y * height)), radii, 0, 0, 360, (255,), -1, cv2.LINE_AA)
    light = cv2.resize(np.minimum(rng.uniform(0.35, 0.75) + 0.35 * pools, 1), (width, height))
    light *= 1 - rng.uniform(0.5, 0.95) * ((scene.distance - 0.5) / 0.35).clip(0, 1)
    tint = (colour / colour.max()) ** rng.uniform(0.15, 0.75)
    scene = replace(scene, radiance=scene.radiance * light * tint)
    if chance(rng, 0.45):
        scene = add_sky(scene, rng, log_uniform(rng, 0.01, 0.12) * tint * colour_cast(rng, 0.3))
    core = lamps.astype(np.float32) * (chance(rng, 0.85) / 255)  # at times, all lamps are hidden
    halo = cv2.GaussianBlur(core, (0, 0), 0.012 * max(height, width))
    radiance = np.minimum(scene.radiance + core + 1.2 * halo * colour, 1)
    return Night(replace(scene, radiance=radiance), np.stack([cv2.resize(g, (width, height)) for g in glow]), colour)
