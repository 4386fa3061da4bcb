"""Made-up polarization for ordinary photos, of which there are far more than of polarization scenes."""

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.training.randoms import chance, log_uniform, smooth_field

MOST_DEGREE = 0.95
HIDDEN = 8


def rims(grey: np.ndarray, rng: Generator) -> np.ndarray:
    """Polarization that follows the edges, where a surface turns away from the camera."""
    level = np.log(grey + 0.05)
    slope = cv2.Sobel(level, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(level, cv2.CV_32F, 0, 1)
    doubled = slope**2 / (np.abs(slope) ** 2 + rng.uniform(0.2, 1.5)) * np.exp(2j * np.pi * rng.random())
    return log_uniform(rng, 0.04, 0.25) * np.stack([doubled.real, doubled.imag])


def invent_polarization(photo: np.ndarray, rng: Generator, extent: float = 1.0) -> np.ndarray:
    """(S1/S0, S2/S0) for planes (3, H, W): a random function of colour and place, so it changes at the photo's edges.

    As in real scenes, most of it is weak, dark surfaces and rims are more polarized, and a few shapes (glass, screens)
    show in nothing but their polarization. `extent` is how much of a frame's width the photo stands for.
    """
    shape = photo.shape[1:]
    blur = rng.uniform(0.6, 2.5)
    colours = np.stack([cv2.GaussianBlur(plane, (0, 0), blur) for plane in photo])
    grey = colours.mean(0)
    places = [extent * (2 * smooth_field(rng, shape, int(rng.integers(2, 7))) - 1) for _ in range(3)]
    inputs = np.stack([*(5 * (colours - grey)), 3 * (grey - grey.mean()), *places]).reshape(7, -1)
    hidden = np.tanh(rng.standard_normal((HIDDEN, 7), np.float32) @ inputs * log_uniform(rng, 0.4, 2))
    *vector, strength = (rng.standard_normal((3, HIDDEN), np.float32) @ hidden / HIDDEN**0.5).reshape(3, *shape)
    ratios = np.stack(vector) + rng.uniform(0, 0.8) * rng.standard_normal((2, 1, 1), np.float32)
    ratios *= log_uniform(rng, 0.015, 0.13) * np.exp(1.2 * strength - rng.uniform(0, 3) * (grey - grey.mean()))
    if chance(rng, 0.35):  # one material is glossy, and seen at a slant
        glossy = (6 * (strength - np.quantile(strength[::4, ::4], rng.uniform(0.6, 0.95)))).clip(0, 1)
        ratios += glossy * rng.normal(0, 0.25, (2, 1, 1)).astype(np.float32)
    if chance(rng, 0.2):  # water, a wet road or a table fills the bottom
        height = np.linspace(0, 1, shape[0], dtype=np.float32)[:, None] + 0.1 * strength - rng.uniform(0.45, 0.85)
        ratios += (log_uniform(rng, 3, 30) * height).clip(0, 1) * rng.normal(0, 0.22, (2, 1, 1)).astype(np.float32)
    if chance(rng, 0.6):
        ratios += rims(grey, rng) * np.exp(0.7 * strength)
    for _ in range(rng.integers(1, 4) if chance(rng, 0.35) else 0):
        corners = (rng.random(2) + rng.normal(0, 0.2, (4, 2))) * shape[::-1]
        mask = np.zeros(shape, np.uint8)
        cv2.fillConvexPoly(mask, cv2.convexHull(corners.astype(np.int32)), (255,), cv2.LINE_AA)
        ratios += cv2.blur(mask / np.float32(255), (2, 2)) * rng.normal(0, 0.25, (2, 1, 1)).astype(np.float32)
    length = np.hypot(*ratios) + 1e-6
    return ratios * (MOST_DEGREE * np.tanh(length / MOST_DEGREE) / length)
