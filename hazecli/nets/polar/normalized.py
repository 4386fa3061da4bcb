"""Stokes planes (N, 3, H, W) in a form that depends neither on the exposure nor on the camera's roll."""

from typing import NamedTuple

import torch
from torch import Tensor


def frame_mean(x: Tensor) -> Tensor:
    return x.mean((2, 3), True)


def length(vectors: Tensor) -> Tensor:
    """Of (N, 2, H, W); at least 1e-4."""
    return vectors.square().sum(1, True).clamp(min=1e-8).sqrt()  # the exporter would drop so small an addend


def soft_log(x: Tensor, floor: float = 0.02) -> Tensor:
    return torch.log(x.clamp(min=0) + floor)


def rotated(vectors: Tensor, direction: Tensor) -> Tensor:
    """(S1, S2) multiplied as complex numbers by the unit vector `direction`."""
    (a, b), (c, d) = vectors.split(1, 1), direction.split(1, 1)
    return torch.cat([a * c - b * d, a * d + b * c], 1)


class Normalized(NamedTuple):
    """Planes scaled to a mean S0 of 1, and rotated so that their mean polarization lies along S1."""

    stokes: Tensor
    level: Tensor  # (N, 1, 1, 1): the mean S0 before
    direction: Tensor  # (N, 2, 1, 1): the unit vector of the mean (S1, S2) before

    @classmethod
    def of(cls, stokes: Tensor) -> Normalized:
        level = frame_mean(stokes[:, :1]).clamp(min=1e-9)
        s0, linear = (stokes / level).split([1, 2], 1)
        overall = torch.cat([frame_mean(linear[:, :1]) + 1e-6, frame_mean(linear[:, 1:])], 1)
        direction = overall / overall.square().sum(1, True).sqrt()
        linear = rotated(linear, torch.cat([direction[:, :1], -direction[:, 1:]], 1))
        return cls(torch.cat([s0, linear], 1), level, direction)

    def restored(self, stokes: Tensor) -> Tensor:
        """Normalized planes of the first frames, in the units and orientation of the input."""
        count = stokes.shape[0]
        return torch.cat([stokes[:, :1], rotated(stokes[:, 1:], self.direction[:count])], 1) * self.level[:count]
