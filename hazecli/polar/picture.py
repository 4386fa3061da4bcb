"""The picture of a frame: its S0 as it is shown."""

import numpy as np

from hazecli.imaging.pixels import Window, from_planes, to_planes
from hazecli.nets.photo.formulas import luma
from hazecli.polar.tone import ToneCurve
from hazecli.runtime.tiles import Tiling

TILING = Tiling(side=256)


def shown_colour(s0: np.ndarray, curve: ToneCurve, balance: np.ndarray, saturated: np.ndarray | None) -> np.ndarray:
    """Planes (3, H, W) with the curve as one gain a pixel. Saturated places are neutral, since their colour is lost."""
    shown = curve(luma(s0)[0])
    colour = s0 * balance[:, None, None]
    colour *= shown / luma(colour).clip(1e-20, np.inf)
    if saturated is not None:
        np.copyto(colour, shown, where=saturated)
    return colour


def picture_of(s0: np.ndarray, curve: ToneCurve, balance: np.ndarray, saturated: np.ndarray | None) -> np.ndarray:
    """uint16, of the shape of `s0`."""
    picture = np.empty(s0.shape, np.uint16)

    def work(tile: Window) -> None:
        lost = None if saturated is None else saturated[tile]
        shown = curve(s0[tile])[None] if s0.ndim == 2 else shown_colour(to_planes(s0[tile]), curve, balance, lost)
        np.atleast_3d(picture)[tile] = from_planes(shown, np.uint16)

    TILING.work_through(work, s0.shape)
    return picture
