"""A transfer function as look-up tables, in both directions."""

from functools import cached_property

import cv2
import numpy as np

from hazecli.imaging.colorimetry import Transfer

SIGNALS = np.linspace(0, 1, 2**16)


class TransferTable:
    """Converts (H, W, 3) pixels to float32 linear light and back. Float pixels go on past 0 and 1 in a straight line.

    `transfer` gives one curve (N,), or one for each channel (N, 3). It must not fall.
    """

    def __init__(self, transfer: Transfer) -> None:
        self.transfer = transfer

    @cached_property
    def light(self) -> np.ndarray:
        """(65536, 1 or 3): the light of each 16-bit value."""
        return self.transfer(SIGNALS).reshape(len(SIGNALS), -1).astype(np.float32)

    @cached_property
    def inverse(self) -> dict[np.dtype, np.ndarray]:
        """The pixel value for each of 65536 steps in the fourth root of the light, which are fine enough in shadows."""
        signals = np.empty(self.light.shape, np.float32)
        for channel, curve in enumerate(self.light.T):
            light, first = np.unique(curve, return_index=True)
            signals[:, channel] = np.interp(SIGNALS**4 * self.peak, light, SIGNALS[first])
        tables = [np.rint(signals * np.iinfo(dtype).max).astype(dtype) for dtype in (np.uint8, np.uint16)]
        return {table.dtype: table[:, None] for table in (signals, *tables)}

    @cached_property
    def peak(self) -> float:
        """The light of the highest value."""
        return float(self.light[-1].max())

    def to_linear(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.dtype.kind == "f":
            pixels = pixels.astype(np.float32)
            inside = pixels.clip(0, 1)
            return self.to_linear(np.rint(inside * 65535).astype(np.uint16)) + (pixels - inside) * self.peak
        return cv2.LUT(pixels, np.ascontiguousarray(self.light[:: 257 if pixels.dtype == np.uint8 else 1, None]))

    def from_linear(self, light: np.ndarray, dtype: np.dtype) -> np.ndarray:
        inside = light.clip(0, self.peak)
        root = cv2.sqrt(cv2.sqrt(inside))
        steps = cv2.addWeighted(root, 65535 / self.peak**0.25, root, 0, 0, dtype=cv2.CV_16U)
        if dtype.kind == "f":
            return cv2.LUT(steps, self.inverse[np.dtype(np.float32)]) + (light - inside) / self.peak
        return cv2.LUT(steps, self.inverse[dtype])
