"""A DoFP sensor's noise, and frame integration to take it out of a still burst."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from hazecli.polar.mosaic import sample
from hazecli.training.randoms import chance, log_uniform, normal_noise

FULL_WELL = 10_500  # electrons, of Sony's IMX250
MOST_GAIN = 10 ** (48 / 20)
NIGHTS, NIGHT_ELECTRONS, DAY_ELECTRONS = 0.62, (2.5, 80), (80, 5000)  # share of frames, and the mean of a pixel
READ_NOISE = (1.5, 3.5)  # electrons
UNEVEN_RESPONSE, IMBALANCE = (0, 0.006), (0, 0.025)  # deviation of a pixel's gain; difference between the diagonals
HOT_FRAMES, HOT_PIXELS, HOT_ELECTRONS = 0.1, 3e-4, (10, 60)  # two shares, and what such a pixel adds
HEADROOM = (1.1, 6)  # full scale over the highlights
EIGHT_BITS, CLIPPED_BLACK = 0.3, 0.8  # shares of frames


def random_electrons(rng: Generator) -> float:
    """A mean signal a pixel: mostly night, sometimes day."""
    return log_uniform(rng, *(NIGHT_ELECTRONS if chance(rng, NIGHTS) else DAY_ELECTRONS))


def expose(angles: np.ndarray, electrons: float, rng: Generator) -> tuple[np.ndarray, float]:
    """The mosaic read from full-size angle planes, as fractions of full scale, and the scale from `angles` to it.

    It has shot and read noise, the pixels' uneven response, the imbalance of the two diagonals, a few hot pixels,
    rounding to 8 or 12 bits, and usually a black level of zero that cuts off negative noise.
    """
    light = sample(angles).clip(0)
    exposure = electrons / max(float(light.mean()), 1e-9)
    response = 1 + rng.uniform(*UNEVEN_RESPONSE) * normal_noise(rng, light.shape)
    imbalance = rng.uniform(*IMBALANCE) * chance(rng, 0.5)
    for corner in (0, 1):
        response[corner::2, corner::2] -= imbalance / 2
        response[corner::2, 1 - corner :: 2] += imbalance / 2
    signal = rng.poisson(light * exposure * response) + rng.uniform(*READ_NOISE) * normal_noise(rng, light.shape)
    if chance(rng, HOT_FRAMES):
        signal[rng.random(light.shape) < HOT_PIXELS] += rng.uniform(*HOT_ELECTRONS)
    highlights = np.percentile(light[::3, ::3], 99) * exposure + 3 * electrons**0.5
    full_scale = max(highlights * log_uniform(rng, *HEADROOM), FULL_WELL / MOST_GAIN)
    codes = 255 if chance(rng, EIGHT_BITS) else 4095
    mosaic = (np.rint(signal / full_scale * codes) / codes).clip(0 if chance(rng, CLIPPED_BLACK) else -1, 1)
    return mosaic.astype(np.float32), float(exposure / full_scale)


def integrate(frames: Iterable[np.ndarray]) -> np.ndarray:
    """Frame integration (Section 4.1): the mean of a still burst, one frame in memory at a time."""
    total, count = np.zeros(()), 0
    for frame in frames:
        total, count = total + frame, count + 1
    return (total / count).astype(np.float32)
