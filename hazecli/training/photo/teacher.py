"""Targets for real hazy photos, from the dark channel prior.

Clean training photos have some real haze, so a model that sees only simulated pairs learns to leave real haze alone.
"""

import cv2
import numpy as np

from hazecli.imaging.filters import dark_channel, guided_filter
from hazecli.imaging.pixels import converted, resized

SIDE, WINDOW = 128, 5  # of the copy that the haze is estimated on
CLEARED, LEAST_TRANSMISSION = 0.87, 0.25
SMOOTH = 0.004  # roughness up to which a region may be sky
GRAIN = 9  # levels, summed over the colours, that are smoothed away before they are amplified
TOE = 0.04  # shadows are eased into black from about here


def smoothness(copy: np.ndarray) -> np.ndarray:
    """(H, W): 1 where there is nothing to see, and 0 near any detail."""
    grey = copy.mean(2)
    return np.exp(-cv2.dilate(np.abs(grey - cv2.blur(grey, (3, 3))), np.ones((WINDOW, WINDOW), np.uint8)) / SMOOTH)


def local_airlight(copy: np.ndarray, smooth: np.ndarray) -> np.ndarray:
    """(H, W, 3): the colour of the nearest smooth, pale region. A sky is thus its own airlight, and stays as it is."""
    dark = dark_channel(copy, WINDOW) + 1e-3
    sky = ((dark / dark.max()) ** 6 * smooth)[..., None]
    sums = np.dstack([copy * sky, sky])
    palest = np.append(copy[dark >= np.quantile(dark, 0.98)].mean(0), np.float32(1))
    pooled = cv2.GaussianBlur(sums, (0, 0), 5) + 0.03 * cv2.GaussianBlur(sums, (0, 0), 18) + 5e-4 * palest
    return np.maximum(pooled[..., :3] / pooled[..., 3:], 0.05)


def brightened(image: np.ndarray, mean: float) -> np.ndarray:
    """With its middle tones lifted towards `mean`, if it is darker."""
    grey, gain = image.mean(2, keepdims=True), 1.0
    few = grey[::8, ::8] + 1e-3
    for _ in range(6):
        gain = float(np.clip(gain * (mean / np.mean(gain * few / (1 + (gain - 1) * few))) ** 1.3, 1, 2.5))
    return image * (gain / (1 + (gain - 1) * grey))


def cleared(photo: np.ndarray) -> np.ndarray:
    """The 8-bit (H, W, 3) photo with most of its haze removed, and about as bright as before."""
    image, size = converted(cv2.bilateralFilter(photo, 7, GRAIN, 3), np.float32), photo.shape[1::-1]
    copy, grey = resized(image, SIDE, SIDE), image.mean(2, keepdims=True)
    smooth = smoothness(copy)
    airlight = local_airlight(copy, smooth)
    haze = cv2.dilate(dark_channel(copy / airlight, WINDOW), np.ones((WINDOW, WINDOW), np.uint8))
    haze *= 1 - 0.6 * smooth**2 * haze.clip(0, 1) ** 8  # clearing a sky brings out only its noise
    haze = guided_filter(cv2.resize(haze, size), grey[..., 0], max(size) // 10 | 1, 1e-3).clip(0, 1)
    airlight = cv2.resize(airlight, size)
    clear = (image - airlight) / np.maximum(1 - CLEARED * haze, LEAST_TRANSMISSION)[..., None] + airlight
    toe = np.minimum(image, TOE)
    clear = ((clear + np.sqrt(clear**2 + toe**2)) / 2).clip(0, 1)
    in_old_colours = image * (clear.mean(2, keepdims=True) / (grey + 1e-3))  # the prior alone oversaturates
    return converted(brightened(0.6 * clear + 0.4 * in_old_colours, min(0.95 * float(grey.mean()), 0.5)), np.uint8)
