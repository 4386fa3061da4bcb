"""Fixed filters, and the two of He, Sun and Tang."""

from functools import reduce, singledispatch

import cv2
import numpy as np


@singledispatch
def blurred(plane: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """A float plane (H, W) under an odd number of `taps` along both axes, mirrored at its edges."""
    return cv2.sepFilter2D(plane, -1, taps, taps)


@singledispatch
def dilated(mask: np.ndarray, side: int) -> np.ndarray:
    """A boolean mask (H, W) grown by a square of an odd `side`."""
    return cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8)).view(bool)


def dark_channel(image: np.ndarray, window: int) -> np.ndarray:
    """The least value of any channel of (H, W, C) in a window: near 0 in a clear photo, and raised by haze."""
    return cv2.erode(reduce(cv2.min, cv2.split(image)), np.ones((window, window), np.uint8))


def guided_filter(field: np.ndarray, guide: np.ndarray, window: int, regularizer: float) -> np.ndarray:
    """`field` smoothed, but with the edges of `guide`. Both are float (H, W)."""

    def mean(plane: np.ndarray) -> np.ndarray:
        return cv2.blur(plane, (window, window))

    guide_mean, field_mean = mean(guide), mean(field)
    slope = (mean(guide * field) - guide_mean * field_mean) / (mean(guide * guide) - guide_mean**2 + regularizer)
    return mean(slope) * guide + mean(field_mean - slope * guide_mean)
