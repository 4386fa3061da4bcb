"""What the denoiser is told about a photo, and whether it is needed."""

import numpy as np

from hazecli.imaging.noise import noise_levels

VISIBLE = 0.005  # deviation in the result from which the denoiser fades in; it works in full at twice this
TEXTURE_GROWTH = 2.5  # texture is at least this much stronger at two pixels than at one, where white noise is the same


def measure_noise(image: np.ndarray, copy: np.ndarray) -> np.ndarray:
    """The mean colour of its small `copy` (3, S, S), and its noise at three scales."""
    return np.concatenate([copy.mean((1, 2)), noise_levels(image)])


def denoising(task: str, noise: np.ndarray, amplification: float) -> float:
    """How much of the denoiser's work to keep, from 0 to 1.

    In the dark, any grain that the maps make stronger is taken for noise. By day most grain is texture, which the
    denoiser would only harm, so just the part counts that does not grow with the scale.
    """
    if task == "id":
        visible = max(noise[0] ** 2 - (noise[1] / TEXTURE_GROWTH) ** 2, 0) ** 0.5 * amplification
    else:
        visible = noise.max() * (amplification - 1)
    return float(np.clip(visible / VISIBLE - 1, 0, 1))
