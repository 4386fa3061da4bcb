"""Colour management: from a file's own encoding to the display-referred sRGB that the models take, and back.

What sRGB cannot hold goes round the model. Light above white is divided out of each pixel, which keeps its hue, and is
multiplied in again afterwards. Colour outside the gamut is clipped, and added again at the pixel's new brightness.
"""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from hazecli.imaging import colorimetry
from hazecli.imaging.colorimetry import BT709, LUMINANCE, XYZ_TO_SRGB, Transfer, rgb_to_xyz, srgb_to_linear
from hazecli.imaging.pixels import contiguous, converted
from hazecli.imaging.transfer_table import TransferTable

STRIP_PIXELS = 32_768  # converted at once, so that the floats stay in a core's cache
DARKEST_LIGHT = 1e-6  # keeps ratios finite at black
SRGB_TABLE = TransferTable(srgb_to_linear)
SAME_MATRIX, SAME_LEVELS = 0.01, 1 / 255  # how far a description of sRGB may be from the standard


def strips(pixels: np.ndarray) -> Iterator[slice]:
    rows = max(1, STRIP_PIXELS // pixels.shape[1])
    return (slice(top, top + rows) for top in range(0, len(pixels), rows))


def rgb_of(pixels: np.ndarray) -> np.ndarray:
    return contiguous(pixels[..., :3]) if pixels.shape[2] >= 3 else pixels[..., :1].repeat(3, 2)


def put_rgb(pixels: np.ndarray, rgb: np.ndarray) -> None:
    channels = 3 if pixels.shape[2] >= 3 else 1
    pixels[..., :channels] = rgb[..., :channels]


def weighted(light: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted sum of the channels, in all three."""
    return cv2.transform(light, np.tile(weights, (3, 1)))


class ColourSpace:
    """A transfer function, and the (3, 3) matrix from its linear RGB to XYZ under D65. Safe to share among threads.

    Pixels are (H, W, C) with 1 to 4 channels, of any depth; alpha passes through.
    """

    def __init__(self, transfer: Transfer, to_xyz: np.ndarray, system_gamma: float = 1.0) -> None:
        self.table, self.matrix, self.system_gamma = TransferTable(transfer), XYZ_TO_SRGB @ to_xyz, system_gamma
        self.inverse_matrix = np.linalg.inv(self.matrix)

    @property
    def bands_in_8_bits(self) -> bool:
        """Whether the curve spends too few values on the shadows for 8 bits, as linear light and PQ do."""
        return bool(self.table.transfer(np.array([0.5])).max() > 0.35)

    def to_srgb(self, pixels: np.ndarray) -> np.ndarray:
        """The picture in sRGB, as uint16. SRGB itself returns `pixels`."""
        if self is SRGB:
            return pixels
        result = np.empty(pixels.shape, np.uint16)
        for rows in strips(pixels):
            put_rgb(result[rows], SRGB_TABLE.from_linear(self.within_white(pixels[rows])[0], result.dtype))
        if pixels.shape[2] in (2, 4):
            result[..., -1] = converted(pixels[..., -1], result.dtype)
        return result

    def from_srgb(self, restored: np.ndarray, source: np.ndarray) -> np.ndarray:
        """Converts `restored`, which was made from `to_srgb(source)`, to this space in place, and returns it.

        It gets the headroom and the gamut of `source`. Pixels that were not changed get their old values exactly.
        """
        if self is SRGB:
            return restored
        for rows in strips(source):
            (before, headroom), rgb = self.within_white(source[rows]), rgb_of(restored[rows])
            unchanged = np.equal(rgb, converted(SRGB_TABLE.from_linear(before, np.dtype(np.uint16)), rgb.dtype))
            light = SRGB_TABLE.to_linear(rgb)
            if before.min() < 0:
                new, old = (weighted(np.maximum(x, 0), np.ones(3)) + DARKEST_LIGHT for x in (light, before))
                light += np.minimum(before, 0) * new / old
            rgb = self.encoded(light if headroom is None else light * headroom, rgb.dtype)
            mask = unchanged[..., 0] & (source.shape[2] < 3 or unchanged[..., 1] & unchanged[..., 2])
            put_rgb(restored[rows], cv2.copyTo(converted(rgb_of(source[rows]), rgb.dtype), mask.view(np.uint8), rgb))
        return restored

    def within_white(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Linear sRGB of at most 1, negative outside the gamut; and what it was divided by, if it had to be."""
        light = self.with_gamma(cv2.transform(self.table.to_linear(rgb_of(pixels)), self.matrix), self.system_gamma)
        if light.max() <= 1:
            return light, None
        red, green, blue = cv2.split(light)
        headroom = cv2.merge([np.maximum(cv2.max(cv2.max(red, green), blue), 1)] * 3)
        return light / headroom, headroom

    def encoded(self, light: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """Linear sRGB as pixels of this space."""
        own = cv2.transform(self.with_gamma(light, 1 / self.system_gamma), self.inverse_matrix)
        return self.table.from_linear(own, dtype)

    @staticmethod
    def with_gamma(light: np.ndarray, gamma: float) -> np.ndarray:
        """Raises the luminance to a power and keeps the chromaticity, as HLG's OOTF does."""
        if gamma == 1:
            return light
        luminance = np.maximum(cv2.transform(light, LUMINANCE[None]), DARKEST_LIGHT**2)
        return light * cv2.merge([luminance ** np.float32(gamma - 1)] * 3)


SRGB = ColourSpace(srgb_to_linear, rgb_to_xyz(BT709))


def colour_space(transfer: Transfer, to_xyz: np.ndarray) -> ColourSpace:
    """The space with this curve and matrix; SRGB itself if they describe it."""
    signals = np.linspace(0, 1, 64)
    light = transfer(signals).reshape(len(signals), -1).T
    low, high = (srgb_to_linear(signals + step) for step in (-SAME_LEVELS, SAME_LEVELS))
    same = np.allclose(XYZ_TO_SRGB @ to_xyz, np.eye(3), atol=SAME_MATRIX) and np.all((low < light) & (light < high))
    return SRGB if same else ColourSpace(transfer, to_xyz)


@cache
def from_cicp(primaries: int, transfer: int, full_range: bool = True) -> ColourSpace:
    """The space that two code points of ITU-T H.273 name. Unknown ones, and those of ordinary video, count as sRGB's.

    Without `full_range`, RGB has black at 16 and white at 235 of 255.
    """
    curve = colorimetry.TRANSFERS.get(transfer, srgb_to_linear)
    to_linear = curve if full_range else lambda signal: curve(np.maximum(signal * 255 - 16, 0) / 219)
    to_xyz = rgb_to_xyz(colorimetry.PRIMARIES.get(primaries, BT709))
    if transfer == colorimetry.HLG:
        return ColourSpace(to_linear, to_xyz, colorimetry.HLG_SYSTEM_GAMMA)
    return colour_space(to_linear, to_xyz)
