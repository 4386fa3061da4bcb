"""What the denoiser is told about a photo."""

import numpy as np

from hazecli.runtime.noise import noise_levels


def measure_grain(image: np.ndarray, copy: np.ndarray) -> np.ndarray:
    """The mean colour of its small `copy` (3, S, S), and its noise at three scales."""
    return np.concatenate([copy.mean((1, 2)), noise_levels(image)])
