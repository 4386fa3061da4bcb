"""Measures that need no model, all as fractions of white. Images are (H, W, C) of any depth."""

import numpy as np

from hazecli.imaging.channels import rgb_planes, thumbnail_of
from hazecli.imaging.filters import dark_channel
from hazecli.imaging.noise import PATCH, noise_levels
from hazecli.quality.undefined import UndefinedScoreError

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
SAMPLES = 200_000
HAZE_SIDE, HAZE_WINDOW = 256, 7
HALF_LEVEL = 0.5 / 255


def sampled(image: np.ndarray) -> np.ndarray:
    """Planes of an even grid of the pixels."""
    step = max(1, int((image.shape[0] * image.shape[1] / SAMPLES) ** 0.5))
    return rgb_planes(image[::step, ::step])


def lumas(image: np.ndarray) -> np.ndarray:
    return np.einsum("c,chw->hw", LUMA, sampled(image))


def brightness(image: np.ndarray) -> float:
    return float(lumas(image).mean())


def contrast(image: np.ndarray) -> float:
    """The deviation of the luma."""
    return float(lumas(image).std())


def clipping(image: np.ndarray) -> float:
    """The share of pixels that are black in every channel, or white in any."""
    brightest = sampled(image).max(0)
    return float(((brightest < HALF_LEVEL) | (brightest > 1 - HALF_LEVEL)).mean())


def noise(image: np.ndarray) -> float:
    """The deviation of the finest noise in the smoothest patches."""
    if min(image.shape[:2]) < PATCH:
        raise UndefinedScoreError(f"too small: noise is measured on patches of {PATCH}x{PATCH} pixels")
    return float(noise_levels(image)[0])


def haze(image: np.ndarray) -> float:
    """The mean dark channel, at a fixed size."""
    return float(dark_channel(np.dstack(list(thumbnail_of(image, HAZE_SIDE))), HAZE_WINDOW).mean())
