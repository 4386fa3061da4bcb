"""How bright and how noisy a mosaic is."""

import numpy as np

from hazecli.imaging.pixels import resized
from hazecli.imaging.statistics import masked_quantile

BLOCK = 8  # cells a side
FLAT_SHARE = 0.3
LEAST_MEAN = 1e-9


def measure_exposure(mosaic: np.ndarray) -> np.ndarray:
    """The mean, and the noise variance per unit of signal, of a float32 mosaic with orthogonal diagonals.

    The two diagonals of a cell both sum to S0, so their difference is noise, with some texture and a small steady
    imbalance. Its variance in the smoother blocks is taken as the noise.
    """
    first, second = mosaic[::2, ::2] + mosaic[1::2, 1::2], mosaic[::2, 1::2] + mosaic[1::2, ::2]
    blocks = tuple(max(1, side // BLOCK) for side in first.shape[::-1])

    def block_means(plane: np.ndarray) -> np.ndarray:
        return resized(plane, *blocks)

    check, signal = first - second, block_means(first) / 2
    mean = np.maximum(mosaic.mean(), LEAST_MEAN)
    variance = (block_means(check * check) - block_means(check) ** 2) / 4
    usable = (signal > 0.1 * mean) & (variance > 1e-9 * mean**2)  # neither black nor clipped
    per_signal = masked_quantile(variance / np.maximum(signal, 0.1 * mean), usable, FLAT_SHARE)
    return np.stack([mean, per_signal]).astype(np.float32)
