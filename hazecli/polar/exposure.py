"""How bright and how noisy a mosaic is."""

import cv2
import numpy as np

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
        return cv2.resize(plane, blocks, interpolation=cv2.INTER_AREA)

    check, signal = first - second, block_means(first) / 2
    mean = max(float(mosaic.mean()), LEAST_MEAN)
    variance = (block_means(check * check) - block_means(check) ** 2) / 4
    usable = (signal > 0.1 * mean) & (variance > 1e-9 * mean**2)  # neither black nor clipped
    per_signal = np.quantile(variance[usable] / signal[usable], FLAT_SHARE) if usable.any() else 0
    return np.array([mean, per_signal], np.float32)
