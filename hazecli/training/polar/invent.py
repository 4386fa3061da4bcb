"""Made-up polarization for ordinary photos, of which there are far more than of polarization scenes."""

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.training.randoms import chance, log_uniform, smooth_field

MOST_DEGREE = 0.95
HIDDEN = 8  # units of the random function
COLOUR_BLUR = (0.6, 2.5)  # pixels
STEEPNESS = (0.4, 2)  # of that function
TYPICAL_RATIO, COMMON_PART = (0.015, 0.13), (0, 0.8)  # S1/S0 of a scene, and how much of it all surfaces share
DARK_EXCESS = (0, 3)  # how fast the logarithm of the DoLP grows as a surface gets darker
GLOSSY, MATT_AREA, GLOSS_RATIO = 0.35, (0.6, 0.95), 0.25  # share of photos, share of the frame, deviation of S1/S0
FLOORS, FLOOR_TOP, FLOOR_SHARPNESS, FLOOR_RATIO = 0.2, (0.45, 0.85), (3, 30), 0.22  # likewise; sharpness per height
RIMS, RIM_RATIO, RIM_SLOPE = 0.6, (0.04, 0.25), (0.2, 1.5)  # the last is the squared slope that gives half of it
PANES, PANE_COUNT, PANE_RATIO = 0.35, (1, 4), 0.25  # shapes that show only in their polarization


def rims(grey: np.ndarray, rng: Generator) -> np.ndarray:
    """Polarization that follows the edges, where a surface turns away from the camera."""
    level = np.log(grey + 0.05)
    slope = cv2.Sobel(level, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(level, cv2.CV_32F, 0, 1)
    doubled = slope**2 / (np.abs(slope) ** 2 + rng.uniform(*RIM_SLOPE)) * np.exp(2j * np.pi * rng.random())
    return log_uniform(rng, *RIM_RATIO) * np.stack([doubled.real, doubled.imag])


def invent_polarization(photo: np.ndarray, rng: Generator, extent: float = 1.0) -> np.ndarray:
    """(S1/S0, S2/S0) for planes (3, H, W): a random function of colour and place, so it changes at the photo's edges.

    As in real scenes, most of it is weak, dark surfaces and rims are more polarized, and a few shapes (glass, screens)
    show in nothing but their polarization. `extent` is how much of a frame's width the photo stands for.
    """
    shape = photo.shape[1:]
    blur = rng.uniform(*COLOUR_BLUR)
    colours = np.stack([cv2.GaussianBlur(plane, (0, 0), blur) for plane in photo])
    grey = colours.mean(0)
    places = [extent * (2 * smooth_field(rng, shape, int(rng.integers(2, 7))) - 1) for _ in range(3)]
    inputs = np.stack([*(5 * (colours - grey)), 3 * (grey - grey.mean()), *places]).reshape(7, -1)
    hidden = np.tanh(rng.standard_normal((HIDDEN, 7), np.float32) @ inputs * log_uniform(rng, *STEEPNESS))
    *vector, strength = (rng.standard_normal((3, HIDDEN), np.float32) @ hidden / HIDDEN**0.5).reshape(3, *shape)
    ratios = np.stack(vector) + rng.uniform(*COMMON_PART) * rng.standard_normal((2, 1, 1), np.float32)
    ratios *= log_uniform(rng, *TYPICAL_RATIO) * np.exp(
        1.2 * strength - rng.uniform(*DARK_EXCESS) * (grey - grey.mean())
    )
    if chance(rng, GLOSSY):  # one material is glossy, and seen at a slant
        glossy = (6 * (strength - np.quantile(strength[::4, ::4], rng.uniform(*MATT_AREA)))).clip(0, 1)
        ratios += glossy * rng.normal(0, GLOSS_RATIO, (2, 1, 1)).astype(np.float32)
    if chance(rng, FLOORS):  # water, a wet road or a table fills the bottom
        height = np.linspace(0, 1, shape[0], dtype=np.float32)[:, None] + 0.1 * strength - rng.uniform(*FLOOR_TOP)
        ratios += (log_uniform(rng, *FLOOR_SHARPNESS) * height).clip(0, 1) * rng.normal(
            0, FLOOR_RATIO, (2, 1, 1)
        ).astype(np.float32)
    if chance(rng, RIMS):
        ratios += rims(grey, rng) * np.exp(0.7 * strength)
    for _ in range(rng.integers(*PANE_COUNT) if chance(rng, PANES) else 0):
        corners = (rng.random(2) + rng.normal(0, 0.2, (4, 2))) * shape[::-1]
        mask = np.zeros(shape, np.uint8)
        cv2.fillConvexPoly(mask, cv2.convexHull(corners.astype(np.int32)), (255,), cv2.LINE_AA)
        ratios += cv2.blur(mask / np.float32(255), (2, 2)) * rng.normal(0, PANE_RATIO, (2, 1, 1)).astype(np.float32)
    length = np.hypot(*ratios) + 1e-6
    return ratios * (MOST_DEGREE * np.tanh(length / MOST_DEGREE) / length)
