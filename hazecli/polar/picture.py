"""The picture of a frame: its S0 as it is shown."""

import numpy as np

from hazecli.imaging.pixels import Window, converted
from hazecli.polar.tone import ToneCurve
from hazecli.runtime.tiles import Tiling

TILING = Tiling(side=256)


def shown_colour(s0: np.ndarray, curve: ToneCurve, balance: np.ndarray, saturated: np.ndarray | None) -> np.ndarray:
    """RGB (H, W, 3) with the curve as one gain a pixel. Saturated places are neutral, since their colour is lost."""
    balanced = s0 * balance
    grey, balanced_grey = ((x[..., 0] + x[..., 1] + x[..., 2]) / 3 for x in (s0, balanced))
    shown = curve(grey)
    colour = balanced * (shown / np.maximum(balanced_grey, 1e-20))[..., None]
    return colour if saturated is None else np.where(saturated[..., None], shown[..., None], colour)


def picture_of(s0: np.ndarray, curve: ToneCurve, balance: np.ndarray, saturated: np.ndarray | None) -> np.ndarray:
    """uint16, of the shape of `s0`."""
    picture = np.empty(s0.shape, np.uint16)

    def work(tile: Window) -> None:
        lost = None if saturated is None else saturated[tile]
        shown = curve(s0[tile]) if s0.ndim == 2 else shown_colour(s0[tile], curve, balance, lost)
        picture[tile] = converted(shown, np.uint16)

    TILING.work_through(work, s0.shape)
    return picture
