"""Random numbers and fields that the simulators share."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

NORMALS = np.random.default_rng(0).standard_normal(2**16, np.float32)


def chance(rng: Generator, probability: float) -> bool:
    return rng.random() < probability


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


@dataclass(frozen=True)
class Range:
    """Call it for a random number from `low` to `high`; with `log`, each factor of two is as likely as another."""

    low: float
    high: float
    log: bool = False

    def __call__(self, rng: Generator) -> float:
        return log_uniform(rng, self.low, self.high) if self.log else rng.uniform(self.low, self.high)


def normal_noise(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Standard normal float32 values, drawn from a table: four times as fast as computing them."""
    return NORMALS.take(rng.integers(0, len(NORMALS), shape, np.uint16))


def smooth_field(rng: Generator, shape: tuple[int, ...], knots: int) -> np.ndarray:
    """An (H, W) field of about 0 to 1 that varies over 1/knots of the frame."""
    return cv2.resize(rng.random((knots, knots), np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def colour_cast(rng: Generator, deviation: float) -> np.ndarray:
    """(3, 1, 1) gains around 1, mostly along the warm-to-cold axis."""
    warm, green = rng.normal(0, deviation), rng.normal(0, 0.35 * deviation)
    return np.exp(np.array([warm, green, -warm], np.float32))[:, None, None]


def random_window(rng: Generator, shape: tuple[int, ...], height: int, width: int) -> tuple[slice, slice]:
    top, left = rng.integers(shape[0] - height + 1), rng.integers(shape[1] - width + 1)
    return slice(top, top + height), slice(left, left + width)
