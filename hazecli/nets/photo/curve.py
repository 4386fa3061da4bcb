"""The maps that steer the curve of `formulas`, and that curve on tensors."""

import torch
from torch import Tensor

from hazecli.nets.photo.formulas import MAP_SIZES, luma, restored_by, with_protected_highlights

MAPS = sum(MAP_SIZES)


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
    """`image` (N, 3, H, W) restored by `maps` (N, MAPS, H, W), and not clipped."""
    return restored_by(torch, image, maps.split(MAP_SIZES, 1).__getitem__)


def protect_highlights(image: Tensor, restored: Tensor) -> Tensor:
    return with_protected_highlights(torch, image, restored)
