"""Stage 1 with half the work: its MSFEM starts at a quarter of the mosaic's side, and its RAMs are lean."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.graph import in_float32
from hazecli.nets.layers import doubled
from hazecli.nets.polar.attention import MSFEM, RAM
from hazecli.nets.polar.enhance import full_size_stokes, mosaic_kernel, padded, smoothed

FINE_FEATURES, COARSE_FEATURES, FEATURE_LIMIT = 8, 16, 12
OUTPUTS = (4, 8, 1, 1, 1, 1)  # as `reconstruct` names them
DARK = 0.06  # added to S0, in units of the mosaic's mean, before anything is divided by it


class Scales(NamedTuple):
    """What is typical at each place, given its brightness."""

    base: Tensor  # that S0
    noise: Tensor  # its deviation in a cell, over itself
    unit: Tensor  # an error of (S1, S2) / S0
    step: Tensor  # and of S0
    floor: Tensor  # the S0 under which such a ratio means nothing

    @classmethod
    def of(cls, s0: Tensor, variance: Tensor) -> Scales:
        base = s0.clamp(min=0) + DARK
        squared = 2 * variance / base
        noise, unit = squared.sqrt(), (squared + 0.15**2).sqrt()
        return cls(base, noise, unit, base * unit, 0.002 + 0.35 * noise * base)

    def ratios(self, stokes: Tensor) -> Tensor:
        return stokes[:, 1:] / torch.maximum(stokes[:, :1], self.floor)


class Coarse(NamedTuple):
    """Fixed arithmetic at a quarter of the mosaic's side."""

    features: Tensor
    levels: list[Tensor]  # S0, S1 / S0 and S2 / S0, ever more smoothed

    @classmethod
    def of(cls, stokes: Tensor, check: Tensor, variance: Tensor) -> Coarse:
        pooled = F.avg_pool2d(torch.cat([stokes, check.abs()], 1), 2)
        sharp, (wide, check) = pooled[:, :3], smoothed(pooled, 2).split([3, 1], 1)
        levels = [sharp, smoothed(sharp, 1), wide, smoothed(sharp, 4)]
        s0 = [level[:, :1] for level in levels]
        typical = Scales.of(s0[1], variance)
        ratios = [typical.ratios(level) for level in levels]
        finer, coarser = ((ratios[n] - ratios[n + 1]) * (2 ** (n + 1) / typical.unit) for n in (0, 1))
        features = [(s0[0] - s0[1]) / typical.step, (s0[2] - s0[1]) / typical.step, finer, coarser, coarser.abs()]
        features += [4 * ratios[1], 4 * ratios[2]]
        features += [0.6 * torch.log(x + 0.005) + 1.5 for x in (typical.noise, check / typical.base)]
        inputs = torch.cat([*features, 0.5 * typical.base.log(), typical.unit], 1).clamp(-FEATURE_LIMIT, FEATURE_LIMIT)
        return cls(inputs, [torch.cat(level, 1) for level in zip(s0, ratios, strict=True)])

    def blended(self, choices: Tensor) -> Tensor:
        """From the widest smoothing, as far towards each sharper level as the three channels of `choices` say."""
        shares = [0.5 * choices[:, :1], *torch.sigmoid(2 * choices[:, 1:]).split(1, 1)]
        *sharper, blend = self.levels
        for level, share in zip(sharper[::-1], shares[::-1], strict=True):
            blend = blend + share * (level - blend)
        return blend


class Fine(NamedTuple):
    """And at half its side."""

    features: Tensor
    s0: Tensor  # interpolated, with a channel for each pixel of a cell
    blurred_s0: Tensor
    ratios: Tensor  # slightly blurred
    detail: Tensor  # what that blur took from them
    typical: Scales

    @classmethod
    def of(cls, angles: Tensor, interpolated: Tensor, stokes: Tensor, around: Tensor, variance: Tensor) -> Fine:
        """`around` is a level of `Coarse`."""
        s0, smooth = doubled(around).split([1, 2], 1)
        typical, blurred = Scales.of(s0, variance), smoothed(stokes, 1)
        ratios = typical.ratios(blurred)
        detail = typical.ratios(stokes) - ratios
        features = [(2 * angles - s0) / typical.step, detail / typical.unit, (ratios - smooth) * (2 / typical.unit)]
        inputs = torch.cat(features, 1).clamp(-FEATURE_LIMIT, FEATURE_LIMIT)
        return cls(inputs, interpolated, blurred[:, :1], ratios, detail, typical)


def reconstruct(fine: Fine, blend: Tensor, outputs: Tensor, mean: Tensor) -> Tensor:
    """Full-size Stokes planes, from the network's corrections and its choices of how far to smooth.

    A surface keeps its ratios (S1, S2) / S0 where its brightness changes, but airlight keeps S1 and S2 themselves.
    `airlight` says which of the two is smooth.
    """
    intensity, polarization, sharpness, detail, airlight, blur = outputs.split(OUTPUTS, 1)
    s0 = fine.s0 + intensity * (0.3 * fine.typical.step) + blur * (fine.blurred_s0 - fine.s0)
    around, ratios = doubled(blend).split([1, 2], 1)
    ratios = ratios * (1 + airlight * ((around + DARK) / (s0.mean(1, True).clamp(min=0) + DARK) - 1).clamp(-1, 2))
    ratios = ratios + torch.sigmoid(2 * sharpness - 1) * (fine.ratios + detail * fine.detail - ratios)
    return full_size_stokes(s0 * mean, ratios, polarization, fine.typical.unit)


class LeanEnhancement(nn.Module):
    """Head, MSFEM and reconstruction on a mosaic with Sony's cell. `widths` begin with that at half its side.

    Everything is relative to the local brightness, so the exposure does not matter. `exposure` is (N, 2): the mosaic's
    mean, and its noise variance per unit of signal.
    """

    kernel: Tensor

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        fine, coarse = widths[0], widths[1]
        self.register_buffer("kernel", mosaic_kernel(), persistent=False)
        self.fine_head = nn.Conv2d(FINE_FEATURES, fine, 3, padding=1)
        self.down = nn.Conv2d(fine, coarse, 2, stride=2)
        self.coarse_head = nn.Conv2d(COARSE_FEATURES, coarse, 1)
        self.scales = MSFEM(widths[1:], whole_frame=False, lean=True)
        self.up = nn.Conv2d(coarse, fine, 1)
        self.refine = RAM(fine, whole_frame=False, lean=True)
        self.fine_output = nn.Conv2d(fine, sum(OUTPUTS), 3, padding=1)
        self.coarse_output = nn.Conv2d(coarse, 3, 1)
        for parameter in (*self.fine_output.parameters(), *self.coarse_output.parameters()):
            nn.init.zeros_(parameter)
        self.multiple = 4 * max(4, self.scales.multiple)
        self.reach = 4 * (self.scales.reach + max(self.scales.multiple, 2) + 5)  # pixels; with features and output

    def forward(self, mosaic: Tensor, exposure: Tensor) -> Tensor:
        """(N, 1, H, W) gives (N, 3, H, W): S0, S1 and S2."""
        with in_float32(mosaic):
            mean, variance = exposure[:, :, None, None].split(1, 1)
            mosaic, variance = padded(mosaic / mean, "reflect"), variance / mean
            angles, s0, stokes, check = F.conv2d(mosaic, self.kernel, stride=2).split([4, 4, 3, 1], 1)
            coarse = Coarse.of(stokes, check, variance)
            fine = Fine.of(angles, s0, stokes, coarse.levels[1], variance)
        head = self.fine_head(fine.features.contiguous(memory_format=torch.channels_last))
        features = self.scales(self.down(head) + self.coarse_head(coarse.features))
        outputs = self.fine_output(self.refine(head + F.interpolate(self.up(features), scale_factor=2)))
        return reconstruct(fine, coarse.blended(self.coarse_output(features).float()), outputs.float(), mean)
