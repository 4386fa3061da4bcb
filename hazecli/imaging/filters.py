"""Two classical filters of He, Sun and Tang."""

from functools import reduce

import cv2
import numpy as np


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
