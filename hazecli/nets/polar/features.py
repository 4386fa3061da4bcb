"""What stage 2 reads of a thumbnail: fixed arithmetic on normalized Stokes planes."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from hazecli.nets.polar.normalized import frame_mean, length, soft_log

INTENSITY_FEATURES, POLARIZATION_FEATURES, TEXTURE_FEATURES, FRAME_FEATURES = 8, 8, 8, 12
FEATURE_LIMIT = 6


class Features(NamedTuple):
    """Of normalized planes of S pixels a side. Each feature is scaled to a range of a few units."""

    stokes: Tensor  # (N, 3, S/2, S/2): the planes at the size of the maps
    intensity: Tensor  # (N, 8, S/2, S/2)
    polarization: Tensor  # (N, 8, S/2, S/2): DoLP, AoP, and (S1, S2) along and across the frame's mean
    texture: Tensor  # (N, 8, S/4, S/4): the darkest pixel, the contrast, and how polarization follows the texture
    frame: Tensor  # (N, 12, 1, 1)

    @classmethod
    def of(cls, stokes: Tensor) -> Features:
        """Airlight adds the same (S1, S2) to a texture's bright and dark parts, while a surface's own grows with S0.

        The slope of S1 over S0 within a cell tells the two apart.
        """
        half = F.avg_pool2d(stokes, 2)
        cells = F.avg_pool2d(half, 2)
        s0, linear = half.split([1, 2], 1)
        degree = frame_mean(cells[:, 1:2])
        spread = frame_mean((s0 - 1).square()).clamp(min=1e-8).sqrt()
        pixels = (F.pixel_unshuffle(stokes[:, :1], 2) - s0) * (4 / (spread + 0.03))
        height = torch.linspace(-1, 1, s0.shape[2], device=s0.device)[:, None].expand_as(s0)
        intensity = [1.5 * soft_log(s0), 2 * (s0.clamp(max=3) - 1), (s0 - 1) / (spread + 0.03), pixels.tanh(), height]

        ratios = linear / (s0.clamp(min=0) + 0.02)
        varying = (linear - frame_mean(linear)) / (degree + 0.02)
        dolp = length(ratios)
        polarization = [6 * dolp - 1, ratios / (dolp + 0.02), 2 * varying, 6 * linear, 6 * (ratios[:, :1] - degree)]

        detail = stokes - F.interpolate(cells, scale_factor=4)
        variance, covariance = F.avg_pool2d(detail * detail[:, :1], 4).split([1, 2], 1)
        roughness = F.avg_pool2d(detail[:, 1:].abs(), 4)
        least = -F.max_pool2d(-stokes[:, :1], 4)
        floor = least.amin((2, 3), True)
        slope = covariance / (variance + 2e-4) / (degree + 0.02)
        contrast = 0.4 * soft_log(variance, 1e-5) + 2.2
        texture = [2 * least.clamp(max=2) - 1.5, soft_log(least) + 0.7, soft_log(least - floor) + 1.5, contrast]
        texture += [2 * torch.tanh(slope / 2), 0.7 * soft_log(roughness, 3e-4) + 3.5]

        trend = frame_mean((s0 - 1) * varying[:, :1]) / (spread.square() + 1e-3)
        weights = variance / (variance + 2e-3)
        frame = [3 * floor - 1, soft_log(floor) + 1, soft_log(s0.amax((2, 3), True)) - 1, soft_log(spread, 0.005) + 1]
        frame += [frame_mean(contrast), 10 * degree - 1, soft_log(degree, 0.005) + 2.5, 2 * torch.tanh(trend / 2)]
        frame += [3 * frame_mean(weights * slope[:, :1].tanh()) / (frame_mean(weights) + 1e-3)]
        frame += [3 * frame_mean(least) - 2, soft_log(frame_mean(varying.abs())) + 1]
        groups = (intensity, polarization, texture, frame)
        return cls(half, *(torch.cat(group, 1).clamp(-FEATURE_LIMIT, FEATURE_LIMIT) for group in groups))
