"""Making a restored photo brighter or darker."""

from hazecli.imaging.pixels import Planes

GAMMA = 2.2
CEILING = 0.985  # no value is raised beyond this, so that none turns white


def exposed(planes: Planes, stops: float) -> Planes:
    """Planes (3, H, W) from 0 to 1 with 2 ** `stops` times the light.

    Brightening follows a curve that ends at white: shadows get all of the gain, and highlights less and less.
    """
    gain = 2 ** (stops / GAMMA)
    if stops < 0:
        return planes * gain
    below = planes.clip(0, CEILING)
    return planes - below + below * gain / (1 + (gain**2 - 1) * (below / CEILING) ** 2) ** 0.5
