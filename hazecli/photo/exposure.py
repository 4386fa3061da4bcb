"""Making a restored photo brighter or darker."""

from hazecli.imaging.pixels import Planes
from hazecli.nets.photo.formulas import CEILING

GAMMA = 2.2


def exposed(planes: Planes, stops: float) -> Planes:
    """Planes (3, H, W) from 0 to 1 with 2 ** `stops` times the light.

    Brightening follows a curve that ends below white: shadows get all of the gain, and highlights less and less.
    """
    gain = 2 ** (stops / GAMMA)
    if stops < 0:
        return planes * gain
    below = planes.clip(0, CEILING)
    return planes - below + below * gain / (1 + (gain**2 - 1) * (below / CEILING) ** 2) ** 0.5
