"""Clean night scenes: photos taken at night, day photos relit by made-up lamps, and starry skies."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.training.photo.scenes import Scene, add_sky, exposed, vary_exposure
from hazecli.training.randoms import Range, chance, colour_cast, smooth_field

LAMP_COLOURS = np.array(
    [
        *((1, 0.4, 0.05), (1, 0.5, 0.12), (1, 0.65, 0.3), (1, 0.8, 0.55), (1, 0.9, 0.35)),  # sodium and tungsten
        *((1, 1, 1), (0.8, 1, 0.8), (0.55, 0.75, 1), (0.4, 0.8, 0.85), (0.8, 0.5, 0.9)),
    ],
    np.float32,
)[:, :, None, None]
GLOW_GRID = 64  # cells a side on which glow is computed
MURKY = 0.13  # the mean brightness under which a night photo needs light more than dehazing


class RealNight:
    brightness, contrast, way = Range(0.23, 0.34), Range(0.9, 1.1), Range(0.6, 1)  # as `exposed` takes them
    glow_width = Range(0.7, 2, log=True)  # cells
    glow_peak = Range(0.6, 1.8)


class Room:
    lamps_in_a_string = Range(4, 40, log=True)
    lamp_spacing = Range(0.015, 0.04)  # share of the side
    pool_width = Range(0.7, 1.4)  # factor on the width of the pools of light
    ambient = Range(0.05, 0.7)  # light, where the pools have a mean of 1
    tint, gamma, pool_exponent = Range(0, 0.5), Range(1.1, 1.7), Range(0.2, 0.5)  # exponents
    brightness = Range(0.2, 0.33)  # the mean


class Street:
    lamps = Range(1, 10, log=True)
    lamp_height, lamp_size = Range(0.05, 0.7), Range(0.3, 1.3, log=True)  # from the top as a share; a factor
    lamp_stretch = Range(0.6, 1.9)  # factor on its width or height
    glow_peak, glow_falloff = Range(0.6, 1.6), Range(0.6, 1.2)  # the falloff is an exponent of the squared distance
    ambient = Range(0.35, 0.75)  # light between the pools
    far_dimming = Range(0.5, 0.95)  # share of the light that does not reach the distance
    tint = Range(0.15, 0.75)  # exponent of the lamps' colour
    sky, sky_share = Range(0.01, 0.12, log=True), 0.45  # its brightness


class Stars:
    horizon_glow, clouds = Range(0, 1.5), Range(0, 0.6)  # as shares of the sky's brightness
    blueness = Range(-0.2, 0.8)  # logarithm of blue over green
    brightest, rarity = Range(0.02, 0.4, log=True), Range(10, 200, log=True)  # one pixel in so many is a star
    horizon = Range(0.65, 1.3)  # from the top, as a share of the height
    sky = Range(0.015, 0.1, log=True)  # its brightness


@dataclass(frozen=True)
class Night:
    scene: Scene
    glow: np.ndarray  # (3, H, W): what the lamps would scatter in a haze
    colour: np.ndarray  # (3, 1, 1) of most lamps


def starry_sky(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """(3, H, W): a night sky that pales towards the horizon, with stars, and at times the black outline of hills."""
    rows = np.linspace(0, 1, shape[0], dtype=np.float32)[:, None]
    glow = (1 + Stars.horizon_glow(rng) * rows**2) * (1 + Stars.clouds(rng) * smooth_field(rng, shape, 5))
    colour = np.exp(np.array([-1, 0, 1], np.float32)[:, None, None] * Stars.blueness(rng)) * colour_cast(rng, 0.1)
    stars = Stars.brightest(rng) * rng.random(shape, np.float32) ** Stars.rarity(rng)
    hills = Stars.horizon(rng) - 0.2 * smooth_field(rng, (1, shape[1]), 8)
    return ((Stars.sky(rng) * colour * glow + stars) * np.where(rows > hills, np.float32(0.15), 1)).clip(0, 1)


def real_night(scene: Scene, rng: Generator) -> Night:
    """A night photo with its middle tones opened, and the glow that its brightest spots would have."""
    radiance = exposed(scene.radiance, RealNight.brightness(rng), RealNight.contrast(rng), RealNight.way(rng), 3)
    height, width = scene.distance.shape
    lamps = np.dstack(list(scene.radiance**1.5 * scene.radiance.max(0) ** 6)) + 1e-6
    lamps = cv2.resize(lamps, (GLOW_GRID, GLOW_GRID), interpolation=cv2.INTER_AREA)
    lamps *= colour_cast(rng, 0.3).ravel() * (0.1 + smooth_field(rng, lamps.shape[:2], 6).clip(0)[..., None] ** 3)
    spread = RealNight.glow_width(rng)
    glow = sum(n**1.2 * cv2.GaussianBlur(lamps, (0, 0), spread * n) for n in (1, 2.5, 6))
    glow = np.asarray(glow) * RealNight.glow_peak(rng) / (np.max(glow) + 0.02)
    colour = glow.mean((0, 1))[:, None, None]
    glow = cv2.resize(glow, (width, height)).transpose(2, 0, 1)
    return Night(replace(scene, radiance=radiance), glow, colour / colour.max())


def strings_of_lamps(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """(H, W): ones where small lamps hang, along a few winding lines near one another."""
    lamps, centre = np.zeros(shape, np.uint8), rng.uniform(0.2, 0.8, 2)
    for _ in range(rng.integers(1, 5)):
        count = int(Room.lamps_in_a_string(rng))
        heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.5, count).cumsum()
        steps = Room.lamp_spacing(rng) * np.stack([np.cos(heading), np.sin(heading)], 1)
        places = rng.normal(centre, 0.17) + steps.cumsum(0) + rng.normal(0, 0.01, steps.shape)
        for x, y in (places % 1 * shape[::-1]).astype(int).tolist():
            cv2.circle(lamps, (x, y), int(rng.integers(2)), (1,), -1)
    return lamps.astype(np.float32)


def lamplit_room(scene: Scene, rng: Generator) -> Night:
    """The scene by the light of small lamps, with black shadows. The glow has a mean of 1."""
    size = scene.distance.shape[::-1]
    lamps = strings_of_lamps(rng, scene.distance.shape)
    coarse = cv2.resize(lamps, (GLOW_GRID, GLOW_GRID), interpolation=cv2.INTER_AREA)
    near, middle, far = (cv2.GaussianBlur(coarse, (0, 0), n * Room.pool_width(rng)) for n in (1.5, 5, 13))
    pools = 0.12 * near + 0.35 * middle + 0.5 * far
    pools = cv2.resize(pools / pools.mean(), size) + Room.ambient(rng)
    colour = LAMP_COLOURS[rng.integers(2, 8)] ** Room.tint(rng)
    lit = scene.radiance ** Room.gamma(rng) * pools ** Room.pool_exponent(rng) * colour**0.6
    lit *= Room.brightness(rng) / (float(lit.mean()) + 0.01)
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
    count = int(Street.lamps(rng))
    for _ in range(count):
        y, x, size = Street.lamp_height(rng), rng.random(), Street.lamp_size(rng) / count**0.3
        squared = (rows - y) ** 2 + (columns - x) ** 2
        tint = colour if chance(rng, 0.8) else LAMP_COLOURS[rng.integers(len(LAMP_COLOURS))]
        pools += np.exp(-(squared + 0.3 * (y - rows).clip(0) ** 2) / (0.2 * size))
        glow += tint * (Street.glow_peak(rng) / (1 + squared / (0.14 * size) ** 2) ** Street.glow_falloff(rng))
        radii = [max(1, round(0.022 * size * side * Street.lamp_stretch(rng))) for side in (width, height)]
        cv2.ellipse(lamps, (int(x * width), int(y * height)), radii, 0, 0, 360, (255,), -1, cv2.LINE_AA)
    light = cv2.resize(np.minimum(Street.ambient(rng) + 0.35 * pools, 1), (width, height))
    light *= 1 - Street.far_dimming(rng) * ((scene.distance - 0.5) / 0.35).clip(0, 1)
    tint = (colour / colour.max()) ** Street.tint(rng)
    scene = replace(scene, radiance=scene.radiance * light * tint)
    if chance(rng, Street.sky_share):
        scene = add_sky(scene, rng, Street.sky(rng) * tint * colour_cast(rng, 0.3))
    core = lamps.astype(np.float32) * (chance(rng, 0.85) / 255)  # at times, all lamps are hidden
    halo = cv2.GaussianBlur(core, (0, 0), 0.012 * max(height, width))
    radiance = np.minimum(scene.radiance + core + 1.2 * halo * colour, 1)
    return Night(replace(scene, radiance=radiance), np.stack([cv2.resize(g, (width, height)) for g in glow]), colour)
