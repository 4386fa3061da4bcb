"""A quick stand-in for the sensor and stage 1, at the size of stage 2's thumbnail."""

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.pixels import resized
from hazecli.training.randoms import chance, log_uniform, normal_noise

DARK_FRAMES = 0.55  # share
DARK_NOISE, BRIGHT_NOISE = (0.025, 0.14), (0.002, 0.025)  # deviation of a thumbnail pixel's S0, over the mean
STOKES_NOISE = np.array([1, 2, 2], np.float32)  # of S0, S1 and S2, relative
BAND_VARIANCES = (1.0, 0.06, 0.012, 0.002)  # the share of white noise in each band of a Laplacian pyramid
SMOOTHING = (0.7, 2.5)  # the noise variance that the filter assumes, over the true one
FINE_NOISE = (0.03, 0.125)  # of a full-size pixel after stage 1, over the root of the thumbnail's noise
FINE_STOKES_NOISE = np.array([1, 0.35, 0.35], np.float32)[:, None, None]


def halved(planes: np.ndarray) -> np.ndarray:
    return np.stack([resized(plane, len(plane) // 2, len(plane) // 2) for plane in planes])


def wiener_filtered(image: np.ndarray, noise: np.ndarray, variance: np.ndarray, bands: tuple[float, ...]) -> np.ndarray:
    """`image` + `noise` (H, W, C), with each band kept as far as the image rises above the `variance` (C,) in it."""
    if not bands:
        return image + noise
    size, low, low_noise = image.shape[1::-1], cv2.pyrDown(image), cv2.pyrDown(noise)
    band, limit = image - cv2.pyrUp(low, dstsize=size), variance * bands[0]
    energy = cv2.blur(band * band, (3, 3)) + limit * (0.015 / bands[0] ** 0.7)  # coarse noise is never all removed
    noisy = band + noise - cv2.pyrUp(low_noise, dstsize=size)
    rest = cv2.pyrUp(wiener_filtered(low, low_noise, variance, bands[1:]), dstsize=size)
    return rest + noisy * (energy / (energy + limit))


def after_stage_1(stokes: np.ndarray, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """The thumbnail with faint detail lost and blotches left, and at half its size with a full-size pixel's noise."""
    level = log_uniform(rng, *(DARK_NOISE if chance(rng, DARK_FRAMES) else BRIGHT_NOISE))
    mean = max(float(stokes[0].mean()), 1e-9)
    image, deviations = cv2.merge(list((stokes / mean).astype(np.float32))), level * STOKES_NOISE
    noise = normal_noise(rng, image.shape) * deviations * np.sqrt(0.7 * image[..., :1].clip(0) + 0.3)
    filtered = wiener_filtered(image, noise, deviations**2 * log_uniform(rng, *SMOOTHING), BAND_VARIANCES)
    half = halved(thumbnail := np.stack(cv2.split(filtered)) * mean)
    deviation = level**0.5 * log_uniform(rng, *FINE_NOISE) * np.sqrt(half[0].clip(0) * mean) * FINE_STOKES_NOISE
    return thumbnail, half + deviation * normal_noise(rng, half.shape)
