"""What the denoiser is told about a photo, and whether it is needed."""

import numpy as np

from hazecli.imaging.noise import SCALES, noise_levels

VISIBLE = 0.005  # deviation in the result from which the denoiser fades in; it works in full at twice this
TEXTURE_GROWTH = 2.5  # texture is at least this much stronger at two pixels than at one, where white noise is the same


def measure_noise(image: np.ndarray, thumbnail: np.ndarray) -> np.ndarray:
    """Nine numbers: the mean colour of the photo's `thumbnail` (3, S, S), and then its `noise_levels`."""
    return np.concatenate([thumbnail.mean((1, 2)), noise_levels(image)])


def denoising(task: str, noise: np.ndarray, amplification: np.ndarray | float) -> np.ndarray:
    """How much of the denoiser's correction to keep, from 0 to 1. `noise` is from `measure_noise`.

    Fine detail that does not grow with the scale is white noise, which every restoration removes. The rest is mostly
    texture by day, which the denoiser would only harm. In the dark it is taken for noise too, as far as it is lifted.
    """
    levels = noise[3 : 3 + SCALES]
    white = np.sqrt(np.maximum(levels[0] ** 2 - (levels[1] / TEXTURE_GROWTH) ** 2, 0)) * amplification
    lifted = levels.max() * (amplification - 1)
    visible = {"id": white, "none": lifted}.get(task, np.maximum(white, lifted))
    return np.clip(visible / VISIBLE - 1, 0, 1)
