"""Pixels that do not measure: hot, dead and saturated ones."""

from collections.abc import Callable
from functools import reduce, singledispatch

import cv2
import numpy as np

from hazecli.imaging.filters import dilated
from hazecli.imaging.pixels import white_level
from hazecli.polar.exposure import measure_exposure

Neighbours = Callable[[int, int], np.ndarray]  # the values that lie so many rows and columns from some pixels
CROSS = ((-1, 0), (1, 0), (0, -1), (0, 1))
RING = (*CROSS, (-1, -1), (-1, 1), (1, -1), (1, 1))
DEVIATIONS, EXCESS = 5.0, 0.15  # how far a defect lies beyond all its neighbours: of the noise, plus of their value
MOST_SPILL = 0.12  # the share of its error that the adjacent pixels show; a lens spreads a point of light further
NOISE_WINDOW = 512  # pixels a side, in the middle
CLIPPING = 0.995  # of full scale; cameras stop a few codes short of it
LOW_ALIGNED_BITS = (10, 12, 14)  # in a 16-bit file


def surroundings(period: int) -> list[tuple[int, int]]:
    """The adjacent pixels, and the nearest ones under the same filters."""
    return [*RING, *((period * y, period * x) for y, x in CROSS)]


def tolerance(value: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    mean, variance = exposure[0], exposure[1]
    return DEVIATIONS * np.sqrt(variance * (np.abs(value) + mean + variance)) + EXCESS * (np.abs(value) + mean)


def mended_values(at: Neighbours, period: int, exposure: np.ndarray) -> np.ndarray:
    """The pixels, with each hot or dead one replaced by the mean of the nearest four under the same filters."""

    def expected(row: int, column: int) -> np.ndarray:
        return reduce(np.add, (at(row + period * y, column + period * x) for y, x in CROSS)) / 4

    own, usual, others = at(0, 0), expected(0, 0), [at(y, x) for y, x in surroundings(period)]
    highest, lowest = reduce(np.maximum, others), reduce(np.minimum, others)
    outlying = (own > highest + tolerance(highest, exposure)) | (own < lowest - tolerance(lowest, exposure))
    error, spill = own - usual, reduce(np.add, (at(y, x) - expected(y, x) for y, x in CROSS)) / 4
    return np.where(outlying & (spill * error < MOST_SPILL * error * error), usual, own)


def middle_exposure(mosaic: np.ndarray) -> np.ndarray:
    top, left = (max(0, side - NOISE_WINDOW) // 8 * 4 for side in mosaic.shape)
    return measure_exposure(mosaic[top : top + NOISE_WINDOW, left : left + NOISE_WINDOW])


@singledispatch
def mended(mosaic: np.ndarray, period: int) -> np.ndarray:
    """A float32 mosaic with even sides, without its isolated hot and dead pixels; the same array if it has none.

    `period` is that of its filters: 2, or 4 with colour. Only pixels beyond all their surroundings are examined.
    """
    exposure, kernel = middle_exposure(mosaic), np.zeros((2 * period + 1,) * 2, np.uint8)
    kernel[*(np.transpose(surroundings(period)) + period)] = 1
    least, gap = tolerance(np.zeros((), np.float32), exposure), cv2.dilate(mosaic, kernel)
    beyond = np.subtract(mosaic, gap, out=gap) > least
    suspects = np.flatnonzero(beyond | (np.subtract(cv2.erode(mosaic, kernel, gap), mosaic, out=gap) > least))
    rows, columns = np.divmod(suspects, mosaic.shape[1])
    down, across = (np.pad(np.arange(side), period + 1, "reflect")[:, None] for side in mosaic.shape)

    def at(y: int, x: int) -> np.ndarray:
        return mosaic[down[rows + y + period + 1, 0], across[columns + x + period + 1, 0]]

    values = mended_values(at, period, exposure)
    if np.array_equal(values, at(0, 0)):
        return mosaic
    mosaic = mosaic.copy()
    mosaic[rows, columns] = values
    return mosaic


def saturated(stored: np.ndarray) -> np.ndarray:
    """Which stored pixels are at the sensor's limit. Floats that pass 1 have no known limit."""
    top, limit = float(stored.max()), white_level(stored.dtype)
    if stored.dtype == np.uint16:
        limit = next((2**bits for bits in LOW_ALIGNED_BITS if CLIPPING * 2**bits <= top < 2**bits), limit)
    return stored >= CLIPPING * limit if CLIPPING * limit <= top <= limit else np.zeros(stored.shape, bool)


def spoilt_by(pixels: np.ndarray, coloured: bool) -> np.ndarray:
    """The places (H, W) whose bilinear interpolation takes from these pixels of a mosaic."""
    return dilated(pixels, 7 if coloured else 3)


def spread_saturation(pixels: np.ndarray, coloured: bool) -> np.ndarray | None:
    """From saturated pixels of a mosaic (H, W) or a stack (4, H, W, C), the places (H, W) that they spoil."""
    if not pixels.any():
        return None
    return np.asarray(pixels.any((0, 3))) if pixels.ndim == 4 else spoilt_by(pixels, coloured)
