"""What a camera adds: the noise N of Eq. 1, rounding and compression."""

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.pixels import from_planes
from hazecli.training.randoms import chance, log_uniform, normal_noise


def with_white_noise(rng: Generator, signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`signal` under strong, even noise, as from a small sensor; and the same as a larger photo looks when reduced.

    Reducing averages the noise away, but not the lift of the shadows that comes from clipping it at black.
    """
    deviation = rng.uniform(0.01, 0.09)
    noisy = (signal + deviation * normal_noise(rng, signal.shape)).clip(0, 1)
    softness = deviation / 1.73  # this softplus is close to the mean of a clipped Gaussian
    expected = signal + softness * np.log(1 + np.exp(np.maximum(-signal / softness, -20)))
    return noisy, expected + log_uniform(rng, 0.1, 1) * (noisy - expected)


def sensor_noise(rng: Generator, signal: np.ndarray, most: float) -> np.ndarray:
    """Shot and read noise of up to `most` at mid grey, often coarse and partly grey, as after a camera's processing."""
    _, height, width = signal.shape
    grain = rng.uniform(1, 2.6) if chance(rng, 0.6) else 1
    noise = normal_noise(rng, (3, int(height / grain) + 1, int(width / grain) + 1))
    grey = rng.random()
    noise = (1 - grey) * noise + 1.2 * grey * noise[1]
    if grain == 1:
        noise = noise[:, :height, :width]
    else:
        noise = np.stack([cv2.resize(plane, (width, height), interpolation=cv2.INTER_CUBIC) for plane in noise])
    read = rng.uniform(0.1, 1)
    return log_uniform(rng, most / 20, most) * np.sqrt(read + 2 * (1 - read) * signal.clip(0, 0.5)) * noise


def record(rng: Generator, planes: np.ndarray, jpeg_share: float) -> np.ndarray:
    """The 8-bit (H, W, 3) photo that is saved, through JPEG for a share of them."""
    photo = from_planes(planes, np.uint8)
    if not chance(rng, jpeg_share):
        return photo
    _, encoded = cv2.imencode(".jpg", photo[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 98))))
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
