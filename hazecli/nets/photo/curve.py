"""The per-pixel curve of the bundled photo model, which inverts Eq. 1, and the maps that steer it."""

import torch
from torch import Tensor

# airlight, gain, 1 / transmission, its slope over brightness, exponent - 1, shoulder, saturation
MAP_SIZES = (3, 3, 1, 1, 1, 1, 1)
MAPS = sum(MAP_SIZES)
BLACK = 0.006  # keeps the power of a black pixel finite
KNEE, CEILING = 0.88, 0.985  # where highlights begin to bend, and what they then approach; white is 1


def luma(image: Tensor) -> Tensor:
    """The mean (N, 1, H, W) of the three colours."""
    red, green, blue = image.split(1, 1)
    return (red + green + blue) * (1 / 3)


def bounded(raw: Tensor, brightness: Tensor, tint: Tensor | None = None) -> Tensor:
    """Network outputs (N, MAPS, h, w) as maps in their physical ranges; zeros change nothing.

    `brightness` is each cell's luma. `tint`, from 0 to 1, scales the colour of the airlight and of the gain.
    """
    airlight, gain, inverse_transmission, slope, exponent, shoulder, saturation = raw.split(MAP_SIZES, 1)

    def factor(x: Tensor, limit: float) -> Tensor:
        return torch.exp(limit * torch.tanh(x / limit))

    inverse_transmission = factor(2 * inverse_transmission, 3)
    slope = 2 * inverse_transmission * torch.tanh(slope)
    grey_airlight, grey_gain = luma(airlight), luma(gain)
    if tint is not None:
        airlight, gain = (grey + tint * (x - grey) for x, grey in ((airlight, grey_airlight), (gain, grey_gain)))
    airlight = 1.2 * torch.sigmoid(0.5 + 0.5 * airlight + 2 * grey_airlight)
    gain = factor(0.5 * gain + grey_gain, 3)
    curve = [factor(exponent, 1.5) - 1, factor(2 * shoulder, 4) - 1, factor(saturation, 1.2)]
    return torch.cat([airlight, gain, inverse_transmission - slope * brightness, slope, *curve], 1)


def apply_maps(image: Tensor, maps: Tensor) -> Tensor:
    """Take the airlight out of `image` (N, 3, H, W), then undo the illumination. The result is not clipped.

    The transmission and the illumination both depend on the pixel's own brightness, so they follow edges that the
    maps (N, MAPS, H, W) were too coarse to hold.
    """
    airlight, gain, inverse_transmission, slope, exponent, shoulder, saturation = maps.split(MAP_SIZES, 1)
    clear = (image - airlight) * (inverse_transmission + slope * luma(image)).clamp(min=0.3) + airlight
    grey = luma(clear)
    light = grey.clamp(0, 1)
    lift = torch.exp(exponent * torch.log(light + BLACK))
    lift = lift * (1 + shoulder) / (1 + shoulder * (lift * light).clamp(max=1))
    return (clear * (saturation * lift) + grey * (1 - saturation) * lift) * gain


def protect_highlights(image: Tensor, restored: Tensor) -> Tensor:
    """Bend `restored` above KNEE towards CEILING, which a value passes only as far as it did in `image`.

    No value is raised, and one that the maps left as it was stays so.
    """
    room = CEILING - KNEE
    bent = CEILING - torch.div(room**2, restored.clamp(min=KNEE) + (room - KNEE))
    return torch.minimum(restored, torch.maximum(image, bent))
