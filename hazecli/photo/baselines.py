"""Classical methods to compare with. Each takes and gives 8-bit (H, W, 3) RGB."""

import cv2
import numpy as np

from hazecli.imaging.filters import dark_channel, guided_filter


def dark_channel_prior(photo: np.ndarray) -> np.ndarray:
    """He, Sun and Tang (2009), with the transmission refined by their guided filter."""
    image = photo.astype(np.float32) / 255
    dark = dark_channel(image, 15)
    haziest = dark >= np.quantile(dark[::2, ::2], 0.999)
    airlight = np.maximum(image[haziest].mean(0), 0.05)
    rough = 1 - 0.95 * dark_channel(image / airlight, 15)
    t = guided_filter(rough, cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 61, 1e-3).clip(0.1, 1)
    return cv2.convertScaleAbs(((image - airlight) / t[..., None] + airlight).clip(0), alpha=255)


def clahe(photo: np.ndarray) -> np.ndarray:
    """Contrast-limited adaptive histogram equalization of the lightness (Zuiderveld, 1994)."""
    lightness, *colour = cv2.split(cv2.cvtColor(photo, cv2.COLOR_RGB2LAB))
    return cv2.cvtColor(cv2.merge([cv2.createCLAHE(3.0, (8, 8)).apply(lightness), *colour]), cv2.COLOR_LAB2RGB)


BASELINES = {"dark channel prior": dark_channel_prior, "CLAHE": clahe}
