"""The multi-modal reconstruction module (MRM) of stage 2: features give maps of the fog."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.graph import in_float32
from hazecli.nets.layers import doubled
from hazecli.nets.polar.attention import three_rams
from hazecli.nets.polar.fog_maps import Fog
from hazecli.nets.polar.normalized import soft_log

BRANCH_WIDTH, KEY_WIDTH, RESIDUAL_FEATURES = 16, 16, 6
MOST_OPTICAL_DEPTH = 3.2


def branch(inputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, BRANCH_WIDTH, 1), three_rams(BRANCH_WIDTH))


def bounded_fog(raw: Tensor) -> Fog:
    """From two unbounded channels: the optical depth, and the brightness of the airlight at the horizon."""
    depth = MOST_OPTICAL_DEPTH * torch.sigmoid(raw[:, :1] - 0.7)
    return Fog(depth, 1.3 * torch.exp(1.5 * torch.tanh(raw[:, 1:] / 4)) * (1 - torch.exp(-depth)))


def residuals(stokes: Tensor, fog: Fog, airlight_ratios: Tensor) -> Tensor:
    """Features of the scene that `fog` leaves. `excess` is the airlight that Schechner's method would still find."""
    s0, linear = stokes[:, :1] - fog.airlight, stokes[:, 1:] - fog.airlight * airlight_ratios
    excess = (linear * airlight_ratios).sum(1, True) / (airlight_ratios.square().sum(1, True) + 2e-3)
    seen = [6 * s0 - 1, soft_log(s0 * torch.exp(fog.optical_depth), 0.05), 6 * excess]
    seen += [12 * linear / (s0.clamp(min=0) + 0.05), fog.optical_depth - 1]
    return 2 * torch.tanh(torch.cat(seen, 1) / 2)


class MRM(nn.Module):
    """Three branches of three RAMs, each of which sees what those before it leave.

    The AoP branch finds the airlight's polarization, by attention to places that seem unpolarized themselves.
    The intensity branch corrects the depth with it. The DoLP branch decides how much of the rest is the scene's.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, 2, 1)
        self.aop = branch(width)
        self.intensity, self.dolp = branch(width + RESIDUAL_FEATURES), branch(width + RESIDUAL_FEATURES)
        self.attention = nn.Conv2d(BRANCH_WIDTH, 2 * KEY_WIDTH + 1, 1)
        self.fine = nn.Conv2d(BRANCH_WIDTH, BRANCH_WIDTH, 3, padding=1)
        self.fine_output = nn.Conv2d(BRANCH_WIDTH, 3, 1)
        self.dolp_output = nn.Conv2d(BRANCH_WIDTH, 3, 1)

    def airlight_ratios(self, features: Tensor, cells: Tensor, airlight: Tensor) -> Tensor:
        """(S1, S2) / S0 of the airlight at each cell."""
        query, key, trust = self.attention(self.aop(features)).float().split([KEY_WIDTH, KEY_WIDTH, 1], 1)
        with in_float32(cells):
            weights = torch.exp(5 * torch.tanh(trust / 2))
            values = F.avg_pool2d(weights * torch.cat([airlight + 1e-3, cells[:, 1:]], 1), 2).flatten(2)
            shares = torch.softmax(query.flatten(2).mT @ F.avg_pool2d(key, 2).flatten(2) / KEY_WIDTH**0.5, -1)
            pooled = (values @ shares.mT).reshape(cells.shape)
            return (pooled[:, 1:] / pooled[:, :1]).clamp(-1, 1)

    def forward(self, features: Tensor, fine: Tensor, stokes: Tensor, overall: Tensor) -> tuple[Tensor, Fog, Fog]:
        """The maps in normalized units, with the first and the corrected estimate of the fog.

        The maps have the size of `stokes` and of the features `fine`, and `features` half of it. `overall` is
        (N, 2, 1, 1): the whole frame's part of the fog.
        """
        cells = F.avg_pool2d(stokes, 2)
        raw = 0.5 * self.first(features).float() + overall
        first = bounded_fog(raw)
        ratios = self.airlight_ratios(features, cells, first.airlight)

        def with_residuals(fog: Fog) -> Tensor:
            return torch.cat([features, residuals(cells, fog, ratios).to(features.dtype)], 1)

        hidden = F.interpolate(self.intensity(with_residuals(first)), scale_factor=2) + fine
        correction, amount = self.fine_output(F.relu(self.fine(hidden))).float().split([2, 1], 1)
        fog = bounded_fog(doubled(raw) + 0.5 * correction)
        hidden = self.dolp(with_residuals(Fog(*(F.avg_pool2d(plane, 2) for plane in fog))))
        local, depolarization = doubled(self.dolp_output(hidden).float()).split([2, 1], 1)
        linear = torch.lerp(fog.airlight * doubled(ratios), stokes[:, 1:], torch.sigmoid(local - 1))
        amount = torch.sigmoid(amount + 3 - fog.optical_depth)  # less where only noise would come out, as in a sky
        whole_gain = torch.exp(fog.optical_depth)
        gain = 1 + amount * (whole_gain - 1)
        polarization_gain = gain * torch.exp(0.1 + torch.tanh(depolarization / 2))
        return torch.cat([fog.airlight * amount * whole_gain / gain, linear, gain, polarization_gain], 1), first, fog
