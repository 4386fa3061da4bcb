"""Noisy crops with their noise-free twins, for the denoiser. Both have the same tone."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.filters import guided_filter
from hazecli.imaging.noise import noise_levels
from hazecli.imaging.pixels import from_planes, resized, to_planes
from hazecli.training.photo.camera import camera_noise, compressed, record, sensor_noise, with_white_noise
from hazecli.training.randoms import Range, chance, random_window, smooth_field

MEASURING_ERROR = Range(0.7, 1.1)  # factor from a crop's noise levels to those of its photo
BRIGHTNESS_ELSEWHERE = Range(0.6, 1.6, log=True)  # and from its mean colour


class SmallSensor:
    share = 0.4  # of the simulated crops
    brightening, gamma = Range(0.5, 1), Range(1.4, 3.2)  # exponents: of the clean scene, and of its darkness
    transmission, airlight = Range(0.2, 0.85), Range(0.5, 0.95)


class Processed:
    zoom = Range(1, 4.5, log=True)
    dark_gamma, dark_exposure = Range(1, 1.5), Range(0.1, 0.8, log=True)
    hazy_brightness, hazy_contrast = Range(0.4, 0.9), Range(0.15, 0.6)


@dataclass(frozen=True)
class NoisyCrop:
    noisy: np.ndarray  # (3, S, S), 0 to 1
    clean: np.ndarray
    gain: np.ndarray  # (1, S, S): about how much restoring will amplify an error, up to a factor
    statistics: np.ndarray  # what the denoiser is told: the mean colour and the noise levels


def described(rng: Generator, noisy: np.ndarray, clean: np.ndarray, gain: np.ndarray | None = None) -> NoisyCrop:
    """A whole photo has flatter places than a crop, and other brightnesses, so its levels are varied as much."""
    texture = rng.random() if chance(rng, 0.7) else 1
    levels = noise_levels((noisy - (1 - texture) * (clean - clean.mean())).transpose(1, 2, 0)) * MEASURING_ERROR(rng)
    colour = noisy.mean((1, 2)) * BRIGHTNESS_ELSEWHERE(rng)
    gain = (clean.mean(0, keepdims=True).clip(0) + 0.2) ** -0.5 if gain is None else gain
    return NoisyCrop(noisy, clean, gain, np.concatenate([colour.clip(0, 1), levels]).astype(np.float32))


def crop_of(rng: Generator, photo: np.ndarray, side: int, zoom: float) -> np.ndarray:
    """Planes (3, side, side) of a random window that is enlarged by `zoom`."""
    reach = min(round(side / zoom), *photo.shape[:2])
    window = photo[random_window(rng, photo.shape, reach, reach)].astype(np.float32) / 255
    window = window[:, ::-1] if chance(rng, 0.5) else window
    return to_planes(cv2.resize(window, (side, side), interpolation=cv2.INTER_CUBIC)).clip(0, 1)


def darkened(rng: Generator, planes: np.ndarray) -> np.ndarray:
    return planes * (cv2.blur(planes.mean(0), (5, 5)).clip(0) + 1e-3) ** (SmallSensor.gamma(rng) - 1)


def small_sensor(rng: Generator, photo: np.ndarray, side: int) -> NoisyCrop:
    """Strong white noise on a dark scene, half of the time behind haze."""
    dark = darkened(rng, crop_of(rng, photo, side, 1) ** SmallSensor.brightening(rng))
    noisy, clean = with_white_noise(rng, dark, left=0)
    gain = (cv2.blur(dark.mean(0), (3, 3))[None].clip(0) + 0.04) ** -0.6
    if chance(rng, 0.5):
        t = SmallSensor.transmission(rng) * (0.8 + 0.3 * smooth_field(rng, dark.shape[1:], 2))
        airlight = SmallSensor.airlight(rng) * (1 - t)
        noisy, clean = noisy * t + airlight, clean * t + airlight
    return described(rng, to_planes(record(rng, noisy, 0.08)), clean, gain)


def processed_photo(rng: Generator, photo: np.ndarray, side: int) -> NoisyCrop:
    """As a camera or a RAW developer leaves it. A sensor of many pixels shows a softer scene than a small photo."""
    clean = crop_of(rng, photo, side, Processed.zoom(rng) if chance(rng, 0.75) else 1)
    if chance(rng, 0.04):
        clean = clean[[1, 1, 1]]
    look = rng.choice(["normal", "dark", "hazy"], p=[0.55, 0.3, 0.15])
    if look == "dark":
        clean = clean ** Processed.dark_gamma(rng) * Processed.dark_exposure(rng)
    elif look == "hazy":
        clean = Processed.hazy_brightness(rng) + Processed.hazy_contrast(rng) * (clean - 0.7)
    clean = clean.clip(0, 1)
    noise = camera_noise(rng, clean) if chance(rng, 0.8) else sensor_noise(rng, clean, 0.04)
    noise = noise[[1, 1, 1]] if np.array_equal(clean[0], clean[2]) else noise
    noisy = from_planes(clean + noise * chance(rng, 0.96), np.uint8)
    return described(rng, to_planes(compressed(rng, noisy) if chance(rng, 0.7) else noisy), clean)


def simulated_crop(rng: Generator, photo: np.ndarray, side: int) -> NoisyCrop:
    """From a clean 8-bit photo."""
    return (small_sensor if chance(rng, SmallSensor.share) else processed_photo)(rng, photo, side)


def matching_crops(rng: Generator, side: int, *photos: np.ndarray) -> list[np.ndarray]:
    """The same random square of photos of one size, which are stretched if they are smaller."""
    if min(photos[0].shape[:2]) < side:
        photos = tuple(resized(x, max(side, x.shape[1]), max(side, x.shape[0])) for x in photos)
    window = random_window(rng, photos[0].shape, side, side)
    return [photo[window] for photo in photos]


def real_crop(rng: Generator, degraded: np.ndarray, target: np.ndarray, side: int) -> NoisyCrop:
    """From a real pair of 8-bit photos: the target, given the degraded photo's local tone, stands for the clean one."""
    noisy, guide = map(to_planes, matching_crops(rng, side, degraded, target))
    clean = np.stack([guided_filter(plane, sharp, 21, 1e-4) for plane, sharp in zip(noisy, guide, strict=True)])
    return described(rng, noisy, clean)
