"""Stage 2, the low-light polarization dehazing module: a fixed-size copy of the Stokes planes gives maps of the fog."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.attention import MSFEM, three_rams

CELL = 8  # pixels of the copy to one cell of the maps
FOG_MAP_SIZES = (3, 1, 1)  # the airlight's Stokes vector, 1/t, and the gain of S1 and S2
FOG_MAPS = sum(FOG_MAP_SIZES)
ANGLE_FEATURES, POLARIZATION_FEATURES, FRAME_FEATURES = 12, 8, 12
BRANCH_WIDTH, HIDDEN = 16, 64


def frame_mean(x: Tensor) -> Tensor:
    return x.mean((2, 3), True)


def turned(vectors: Tensor, direction: Tensor) -> Tensor:
    """(S1, S2) multiplied as complex numbers by the unit vector `direction`."""
    (a, b), (c, d) = vectors.split(1, 1), direction.split(1, 1)
    return torch.cat([a * c - b * d, a * d + b * c], 1)


def describe(s0: Tensor, linear: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Cell statistics of the four angles and of S0, DoLP and AoP, and statistics of the frame. S0 has a mean of 1."""
    mean, least, most = F.avg_pool2d(s0, CELL), -F.max_pool2d(-s0, CELL), F.max_pool2d(s0, CELL)
    polarized = F.avg_pool2d(linear, CELL)
    length = polarized.square().sum(1, True).clamp(min=1e-8).sqrt()  # the exporter would drop so small a sum
    overall, floor = frame_mean(polarized)[:, :1], least.amin((2, 3), True)
    contrast = F.avg_pool2d((s0 - F.interpolate(mean, scale_factor=CELL)).abs(), CELL)
    height = torch.linspace(-1, 1, mean.shape[2], device=s0.device)[:, None].expand_as(mean)

    def log(x: Tensor) -> Tensor:
        return torch.log(x.clamp(min=0) + 0.02)

    angles = [log(mean + polarized), log(mean - polarized), log(least), log(most), log(contrast) + 2.5, height]
    angles += [log(least - floor) + 1.5, 2 * least.clamp(max=2) - 1.5, 2 * mean.clamp(max=3) - 2]
    angles += [2 * (-F.max_pool2d(-least, 3, 1, 1)).clamp(max=2) - 1]
    varying = (polarized - frame_mean(polarized)) / (overall + 0.02)
    stokes = [log(mean), 6 * length / (mean + 0.02) - 1, polarized / length, 2 * varying, 6 * polarized]
    spread, trend = frame_mean((mean - 1).square()), frame_mean((mean - 1) * polarized)
    frame = [3 * floor - 1, log(floor) + 1, log(most.amax((2, 3), True)) - 1, 3 * frame_mean(least) - 2]
    frame += [log(spread.sqrt()) + 1, log(frame_mean(contrast)) + 2.5, 10 * overall - 1, log(overall) + 2.5]
    frame += [8 * trend / (spread + 0.01), 2 * frame_mean(varying.abs()) - 1]
    return tuple(torch.cat(group, 1).clamp(-6, 6) for group in (angles, stokes, frame))  # type: ignore[return-value]


def perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, HIDDEN, 1), nn.SiLU(), nn.Conv2d(HIDDEN, outputs, 1))


class PFEM(nn.Module):
    """Polarization feature extraction: three RAMs on S0, DoLP and AoP."""

    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Conv2d(POLARIZATION_FEATURES, BRANCH_WIDTH, 3, padding=1)
        self.rams = three_rams(BRANCH_WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        return self.rams(self.head(x))


class MRM(nn.Module):
    """Multi-modal reconstruction: branches of three RAMs for the intensity, the DoLP and the AoP."""

    OUTPUTS = (2, 2, 3)

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, BRANCH_WIDTH, 1), three_rams(BRANCH_WIDTH), nn.Conv2d(BRANCH_WIDTH, n, 1))
            for n in self.OUTPUTS
        )

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self.branches], 1)


class DehazingModule(nn.Module):
    """Stokes planes (N, 3, S, S) give maps (N, FOG_MAPS, S/8, S/8) for `remove_fog`, and a logit that there is fog.

    The network sees the frame scaled to a mean of 1 and turned so that its mean polarization lies along S1. So neither
    the exposure nor the camera's roll matters.
    """

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        joined = widths[0] + BRANCH_WIDTH
        self.head = nn.Conv2d(ANGLE_FEATURES + POLARIZATION_FEATURES, widths[0], 1)
        self.frame_head = perceptron(FRAME_FEATURES, widths[0])
        self.msfem = MSFEM(widths, whole_frame=True)
        self.pfem = PFEM()
        self.context = perceptron(joined + FRAME_FEATURES, joined + sum(MRM.OUTPUTS) + 1)
        self.mrm = MRM(joined)

    def forward(self, copy: Tensor) -> tuple[Tensor, Tensor]:
        level = frame_mean(copy[:, :1]).clamp(min=1e-9)
        s0, linear = (copy / level).split([1, 2], 1)
        overall = frame_mean(linear) + copy.new_tensor([1e-6, 0])[:, None, None]
        direction = overall / overall.square().sum(1, True).sqrt()
        linear = turned(linear, direction * copy.new_tensor([1, -1])[:, None, None])
        angles, stokes, frame = describe(s0, linear)
        multi_scale = self.msfem(self.head(torch.cat([angles, stokes], 1)) + self.frame_head(frame))
        features = torch.cat([multi_scale, self.pfem(stokes)], 1)
        context = self.context(torch.cat([frame_mean(features), frame], 1))
        context, shared, fog = context.split([features.shape[1], sum(MRM.OUTPUTS), 1], 1)
        raw = 0.2 * self.mrm(features + context) + 0.5 * shared
        veil, linear_veil, gains = self.fog_maps(raw, s0, F.avg_pool2d(linear, CELL))
        return torch.cat([veil * level, turned(linear_veil, direction) * level, gains], 1), 3 * fog.flatten()

    @staticmethod
    def fog_maps(raw: Tensor, s0: Tensor, polarized: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The MRM's outputs in physical terms: the airlight's S0, its (S1, S2), and the two gains."""
        veil, clearing, depolarization, local, trust, correction = raw.split([1, 1, 1, 1, 1, 2], 1)
        floor = (-F.max_pool2d(-s0, CELL)).amin((2, 3), True).clamp(min=0)
        veil = (0.8 * floor + 0.1) * torch.exp(2 * torch.tanh(veil / 2))
        clearing = 1 + torch.exp(2.5 * torch.tanh(clearing / 2))
        weights = torch.exp(6 * torch.tanh(trust))  # where the scene itself seems unpolarized
        degree = frame_mean(weights * polarized) / frame_mean(weights * veil) + 0.05 * frame_mean(correction)
        linear_veil = torch.lerp(veil * degree, polarized, torch.sigmoid(2 * local - 2))
        return veil, linear_veil, torch.cat([clearing, clearing * torch.exp(0.2 + 0.7 * torch.tanh(depolarization))], 1)


def remove_fog(stokes: Tensor, maps: Tensor) -> Tensor:
    """Take the airlight from Stokes planes, and undo the attenuation and depolarization of what is left."""
    airlight, clearing, polarization_gain = maps.split(FOG_MAP_SIZES, 1)
    s0, linear = (stokes - airlight).split([1, 2], 1)
    least = 0.02 * stokes[:, :1]  # S0 stays positive, by a soft maximum, where the airlight was overestimated
    s0 = (s0 + (s0.square() + 4 * least.square()).clamp(min=1e-24).sqrt()) / 2
    return torch.cat([s0 * clearing, linear * polarization_gain], 1)
