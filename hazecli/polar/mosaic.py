"""The geometry of a division-of-focal-plane (DoFP) mosaic."""

import cv2
import numpy as np

from hazecli.options.polar import ANGLES, SONY, AngleOrder

SITES = ((0, 0), (0, 1), (1, 0), (1, 1))  # (row, column) in the cell, row by row


def site(layout: AngleOrder, angle: int) -> tuple[int, int]:
    return SITES[layout.index(angle)]


def split(mosaic: np.ndarray, layout: AngleOrder = SONY) -> np.ndarray:
    """The four half-size angle planes of a mosaic with even sides."""
    return np.stack([mosaic[row::2, column::2] for row, column in (site(layout, angle) for angle in ANGLES)])


def interleave(planes: np.ndarray, layout: AngleOrder = SONY) -> np.ndarray:
    """The inverse of `split`."""
    mosaic = np.empty((2 * planes.shape[1], 2 * planes.shape[2], *planes.shape[3:]), planes.dtype)
    for angle, plane in zip(ANGLES, planes, strict=True):
        row, column = site(layout, angle)
        mosaic[row::2, column::2] = plane
    return mosaic


def sample(angles: np.ndarray, layout: AngleOrder = SONY) -> np.ndarray:
    """The mosaic that a sensor takes of four full-size angle planes with even sides."""
    sites = (site(layout, angle) for angle in ANGLES)
    return interleave(np.stack([plane[r::2, c::2] for plane, (r, c) in zip(angles, sites, strict=True)]), layout)


def interpolate(mosaic: np.ndarray, layout: AngleOrder = SONY) -> np.ndarray:
    """Four full-size angle planes by bilinear interpolation, with no network."""
    taps = np.array([0.5, 1, 0.5], np.float32)
    sparse = np.zeros((len(ANGLES), *mosaic.shape), np.float32)
    for plane, angle in zip(sparse, ANGLES, strict=True):
        row, column = site(layout, angle)
        plane[row::2, column::2] = mosaic[row::2, column::2]
    return np.stack([cv2.sepFilter2D(plane, -1, taps, taps) for plane in sparse])
