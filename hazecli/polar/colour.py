"""A colour mosaic (RGGB, one colour a cell) as a grey mosaic for the networks, and a colour to put back afterwards."""

import cv2
import numpy as np

BAYER = np.array([[0, 1], [1, 2]])  # the channel of each cell of a 2x2 group
BINOMIAL = np.array([1, 4, 6, 4, 1], np.float32) / 16
MOST_GAIN = 3.0  # of a weak colour's detail, which is mostly noise


def cell_channels(height: int, width: int) -> np.ndarray:
    """The channel of each of height x width cells."""
    return np.tile(BAYER, (height // 2 + 1, width // 2 + 1))[:height, :width]


def separate(mosaic: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mosaic that a mono sensor would have taken, and the smooth colours (H/2, W/2, 3) of its cells.

    Hue changes more slowly than brightness, so each pixel's difference from its own colour's local mean is taken as
    detail of all three. The detail and the polarization keep the sensor's full resolution.
    """
    height, width = mosaic.shape
    cells = cv2.resize(mosaic, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    masks = (cell_channels(*cells.shape)[..., None] == np.arange(3)) * np.array([4, 2, 4], np.float32)
    colours = cv2.sepFilter2D(cells[..., None] * masks, -1, BINOMIAL, BINOMIAL)
    grey = cv2.resize(cv2.transform(colours, np.full((1, 3), 1 / 3)), (width, height))
    own = np.empty_like(mosaic)
    for channel, plane in enumerate(cv2.split(colours)):
        full = cv2.resize(plane, (width, height))
        for row, column in np.argwhere(channel == BAYER) * 2:
            for y, x in np.ndindex(2, 2):
                own[row + y :: 4, column + x :: 4] = full[row + y :: 4, column + x :: 4]
    floor = 0.02 * abs(float(cells.mean())) + 1e-9
    gain = np.minimum((grey.clip(0) + floor) / (own.clip(0) + floor), MOST_GAIN)
    return grey + (mosaic - own) * gain, colours
