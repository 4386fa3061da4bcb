"""Weights that enlarge a coarse map smoothly, so that any tile of the result can be computed alone."""

from functools import lru_cache

import numpy as np

SMALL_PRODUCT = 2**18  # multiplications; for more, OpenBLAS wakes threads that then spin while other work waits


@lru_cache(4)
def spline_weights(pixels: int, cells: int) -> np.ndarray:
    """(pixels, cells) of a quadratic B-spline along one axis. Each row has at most three weights, and sums to 1.

    Bilinear weights would leave creases that show as bands in a smooth sky. Frames of one size share the array.
    """
    position = (np.arange(pixels) + 0.5) * (cells / pixels) - 0.5
    nearest = np.rint(position).astype(int)
    offset = position - nearest
    weights = np.zeros((pixels, cells), np.float32)
    for step, weight in ((-1, (0.5 - offset) ** 2 / 2), (0, 0.75 - offset**2), (1, (0.5 + offset) ** 2 / 2)):
        weights[np.arange(pixels), (nearest + step).clip(0, cells - 1)] += weight
    weights.flags.writeable = False
    return weights


def reached_cells(weights: np.ndarray) -> slice:
    """The cells that have a weight in these consecutive rows of `spline_weights`."""
    return slice(weights[0].nonzero()[0][0], weights[-1].nonzero()[0][-1] + 1)


def product_in_one_thread(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left @ right` for float32 matrices, of which one may be a stack."""
    height, (inner, width) = left.shape[-2], right.shape[-2:]
    result = np.empty((*left.shape[:-2], *right.shape[:-2], height, width), np.float32)
    step = max(1, SMALL_PRODUCT // (inner * width))
    for top in range(0, height, step):
        np.matmul(left[..., top : top + step, :], right, out=result[..., top : top + step, :])
    return result


class SpreadMaps:
    """Coarse maps (C, h, w) that stand for maps of a whole image of `shape`."""

    def __init__(self, maps: np.ndarray, shape: tuple[int, ...]) -> None:
        self.maps = maps
        self.weights = [spline_weights(pixels, cells) for pixels, cells in zip(shape[:2], maps.shape[1:], strict=True)]

    def within(self, window: tuple[slice, slice]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Just the cells that reach the window, with their row and column weights: the inputs of a mapped graph."""
        rows, columns = (weights[part] for weights, part in zip(self.weights, window, strict=True))
        down, across = reached_cells(rows), reached_cells(columns)
        return self.maps[:, down, across], rows[:, down], columns[:, across]
