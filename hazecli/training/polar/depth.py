"""Made-up depth: smooth relief, and the outlines of layers that stand one before another."""

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.pixels import resized
from hazecli.training.randoms import chance, log_uniform, smooth_field

RELIEF_SPAN, LANDSCAPE_SPAN = (0.05, 0.7), (0.4, 0.95)  # share of the farthest distance by which the nearest is less
LANDSCAPES = 0.3  # share of reliefs
HORIZON = (0.3, 0.7)  # share of the frame's height
STEEPNESS = (0.8, 3.0)  # rise of a landscape's relief over that height
RIDGE_KNOTS, BOXES = (2, 30), (1, 8)  # counts
TILTED_BOXES = 0.25  # share
EDGE_BLUR = (0.3, 0.6)  # pixels
ROUGHNESS = (0.02, 0.3)  # of a ridge, as a share of the frame's height
BOX_SIDE = (0.04, 0.6)  # share of the frame's side
RODS, ROD_WIDTH, ROD_LENGTH = (4, 40), (0.003, 0.03), (0.1, 0.9)  # a count, and shares of the frame's side
ROD_FINENESS = 4  # they are drawn so many times as large, since some are thinner than a pixel


def heights(side: int) -> np.ndarray:
    """(side, 1): 1 at the top of a frame and 0 at the bottom."""
    return np.linspace(1, 0, side, dtype=np.float32)[:, None]


def smooth_distance(rng: Generator, shape: tuple[int, ...], extent: float = 1.0) -> np.ndarray:
    """(H, W) up to 1: uneven or receding ground. `extent` is how much of a frame's width it spans."""
    relief, span = smooth_field(rng, shape, int(rng.integers(2, 6))), rng.uniform(*RELIEF_SPAN)
    if chance(rng, LANDSCAPES):  # near things at the bottom, behind them a steep rise to the horizon
        height = heights(shape[0]) + 0.5 * (relief - 0.5)
        relief, span = 0.5 + rng.uniform(*STEEPNESS) * (height - rng.uniform(*HORIZON)), rng.uniform(*LANDSCAPE_SPAN)
    return 1 - extent * span * (1 - relief.clip(0, 1))


def ridge(rng: Generator, side: int, height: float) -> np.ndarray:
    """What lies under a line of hills or treetops."""
    knots = int(log_uniform(rng, *RIDGE_KNOTS))
    line = np.interp(np.linspace(0, knots, side), np.arange(knots + 1), rng.normal(0, 1, knots + 1))
    return heights(side) < height + log_uniform(rng, *ROUGHNESS) / knots**0.3 * line


def boxes(rng: Generator, side: int, height: float) -> np.ndarray:
    """Ground with things on it: walls, vehicles, poles and beams, most of them upright."""
    mask = np.zeros((side, side), np.uint8)
    mask[round(side * (1 - height * rng.random())) :] = 1
    for _ in range(rng.integers(*BOXES)):
        size = [side * log_uniform(rng, *BOX_SIDE), side * rng.uniform(*BOX_SIDE)]
        centre = side * rng.random(), side * (1 - height + rng.normal(0.15, 0.12))
        corners = cv2.boxPoints((centre, size, rng.uniform(0, 180) * chance(rng, TILTED_BOXES)))
        cv2.fillConvexPoly(mask, corners.astype(np.int32), (1,))
    return mask > 0


def blobs(rng: Generator, side: int, height: float) -> np.ndarray:
    """Rounded or ragged shapes anywhere, more of them low in the frame."""
    field = smooth_field(rng, (side, side), int(rng.integers(3, 7))) - rng.uniform(0, 1.5) * heights(side)
    field += rng.uniform(0, 0.35) * smooth_field(rng, (side, side), int(rng.integers(10, 40)))
    sample = np.sort(field[::8, ::8], None)
    return field > sample[int(len(sample) * (1 - height))]


def rods(rng: Generator, side: int) -> np.ndarray:
    """(side, side) from 0 to 1: poles, wires, railings and branches, upright, level or at any angle."""
    large = ROD_FINENESS * side
    mask, width = np.zeros((large, large), np.uint8), log_uniform(rng, *ROD_WIDTH)
    for _ in range(int(log_uniform(rng, *RODS))):
        size = large * width * log_uniform(rng, 0.5, 2), large * log_uniform(rng, *ROD_LENGTH)
        angle = (0, 90, rng.uniform(0, 180))[rng.integers(3)] + rng.normal(0, 3)
        corners = cv2.boxPoints(((large * rng.random(), large * rng.random()), size, angle))
        cv2.fillConvexPoly(mask, corners.astype(np.int32), (255,))
    return resized(mask, side, side) / np.float32(255)


def random_outline(rng: Generator, side: int, height: float) -> np.ndarray:
    """(side, side) from 0 to 1: where a layer covers what is behind it. It fills about `height` of the frame."""
    mask = (ridge, boxes, boxes, blobs)[rng.integers(4)](rng, side, height)
    return cv2.GaussianBlur(mask.astype(np.float32), (3, 3), rng.uniform(*EDGE_BLUR))
