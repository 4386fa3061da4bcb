"""A colour mosaic (RGGB, one colour a cell) as a grey mosaic for the networks, and a colour to put back afterwards."""

import cv2
import numpy as np

from hazecli.imaging.filters import blurred
from hazecli.imaging.pixels import STRIP, resized

BAYER = np.array([[0, 1], [1, 2]])  # the channel of each cell of a 2x2 group
BINOMIAL = np.array([1, 4, 6, 4, 1], np.float32) / 16
MOST_GAIN = 3.0  # of a weak colour's detail, which is mostly noise
CHROMA_SMOOTHING = 5.0  # cells of blur for each unit of relative noise
SAMPLE_SIDE = 96  # of the thumbnail on which a frame's colours are judged
AIRLIGHT_SELECTIVITY = 8  # exponent of a place's share of airlight, in its weight for the airlight's colour
BALANCE_NORM, MOST_BALANCE = 3, 3.0  # the exponent of Shades of Grey, and the most gain over green or under it


def cell_channels(height: int, width: int) -> np.ndarray:
    """The channel of each of height x width cells."""
    return np.tile(BAYER, (height // 2 + 1, width // 2 + 1))[:height, :width]


def separate(mosaic: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mosaic that a mono sensor would have taken, and the smooth colours (H/2, W/2, 3) of its cells.

    Hue changes more slowly than brightness, so each pixel's difference from its own colour's local mean is taken as
    detail of all three. The detail and the polarization keep the sensor's full resolution.
    """
    height, width = mosaic.shape
    cells = resized(mosaic, width // 2, height // 2)
    lower, right = (np.arange(side, dtype=np.float32) % 2 for side in cells.shape)
    upper_cells, lower_cells = cells * (1 - lower[:, None]), cells * lower[:, None]
    sparse = (
        upper_cells * (4 - 4 * right),
        upper_cells * (2 * right) + lower_cells * (2 - 2 * right),
        lower_cells * (4 * right),
    )
    colours = [blurred(plane, BINOMIAL) for plane in sparse]
    grey = resized((colours[0] + colours[1] + colours[2]) / 3, width, height)
    del upper_cells, lower_cells, sparse
    in_lower, in_right = lower.repeat(2)[:, None] > 0, right.repeat(2) > 0
    own = np.where(in_lower, resized(colours[2], width, height), resized(colours[0], width, height))
    own = np.where(in_lower == in_right, own, resized(colours[1], width, height))
    floor = 0.02 * np.abs(cells.mean()) + 1e-9
    gain = ((grey.clip(0) + floor) / (own.clip(0) + floor)).clip(None, MOST_GAIN)
    return (mosaic - own) * gain + grey, np.stack(colours, -1)


def smooth_hue(colours: np.ndarray, noise: float, maps: np.ndarray | None) -> np.ndarray:
    """Each channel's share (h, w, 3) of S0, with a mean of 1: without the fog of `maps`, and smoothed to suit `noise`.

    `noise` is a pixel's deviation over the mean. The airlight is given the colour of the parts that are nearly all
    airlight.
    """
    height, width = colours.shape[:2]
    radius = noise * CHROMA_SMOOTHING * (1 if maps is None else float(maps[3].mean()))
    shrink = max(1, int(radius / 1.5))
    size = (max(1, width // shrink), max(1, height // shrink))
    light = 2 * cv2.resize(colours, size, interpolation=cv2.INTER_AREA)
    light = cv2.GaussianBlur(light, (0, 0), max(radius / shrink, 0.3))
    floor = 0.01 * abs(float(light.mean())) + 1e-12
    if maps is not None:
        airlight = resized(maps[0], *size)[..., None]
        small = [resized(image, SAMPLE_SIDE, SAMPLE_SIDE).reshape(SAMPLE_SIDE**2, -1) for image in (light, airlight)]
        weights = (small[1] / small[0].mean(1, keepdims=True).clip(floor)).clip(0.01, 1) ** AIRLIGHT_SELECTIVITY
        colour = (small[0] * weights / weights.sum()).sum(0).clip(floor)
        light -= airlight * (colour / colour.mean())
        light += (10 * floor - as_grey(light)).clip(0, np.inf)  # where little is left, its colour is noise
    light = light.clip(0, np.inf) + floor
    return light / as_grey(light)


def as_grey(colours: np.ndarray) -> np.ndarray:
    """(H, W, 3) with their mean in each channel. NumPy is slow over so short a last axis."""
    return cv2.transform(colours, np.full((3, 3), 1 / 3))


def coloured(grey: np.ndarray, hue: np.ndarray) -> np.ndarray:
    """S0 in RGB (H, W, 3), from its mean (H, W) and the shares of `smooth_hue`."""
    s0 = resized(hue, *grey.shape[::-1])
    for top in range(0, len(s0), STRIP):
        s0[top : top + STRIP] *= cv2.merge([grey[top : top + STRIP]] * 3)
    return s0


def white_balance(colours: np.ndarray, saturated: np.ndarray | None) -> np.ndarray:
    """Three gains, 1 for green, by Shades of Grey (Finlayson and Trezzi, 2004) over what is not saturated."""
    small = resized(colours, SAMPLE_SIDE, SAMPLE_SIDE).clip(0)
    if saturated is not None:
        small *= resized(saturated.view(np.uint8) * np.uint8(255), SAMPLE_SIDE, SAMPLE_SIDE)[..., None] == 0
    light = ((small / (small.mean() + 1e-12)) ** BALANCE_NORM).mean((0, 1)) ** (1 / BALANCE_NORM) + 1e-6
    return (light[1] / light).clip(1 / MOST_BALANCE, MOST_BALANCE)
