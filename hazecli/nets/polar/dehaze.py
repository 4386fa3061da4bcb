"""Stage 2, the low-light polarization dehazing module: a fixed-size copy of the Stokes planes gives maps of the fog."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.polar.attention import MSFEM, three_rams

CELL = 8  # pixels of the copy to one cell of the maps
FOG_MAP_SIZES = (3, 1, 1)  # the airlight's Stokes vector, 1/t, and the gain of S1 and S2
FOG_MAPS = sum(FOG_MAP_SIZES)
ANGLE_FEATURES, POLARIZATION_FEATURES, FRAME_FEATURES = 12, 8, 12
BRANCH_WIDTH, HIDDEN = 16, 64
POOL_DEVIATIONS = (1.2, 2.5, 5)  # in cells
REFINER_WIDTHS = (32, 48, 64)

Fog = tuple[Tensor, Tensor, Tensor]  # the airlight's S0, its (S1, S2), and the two gains


def frame_mean(x: Tensor) -> Tensor:
    return x.mean((2, 3), True)


def blurred(x: Tensor, deviation: float) -> Tensor:
    """Weighted sums over the neighbours in a square plane. The weights have long tails, and do not add up to 1."""
    places = torch.arange(x.shape[2], device=x.device, dtype=x.dtype)
    weights = (1 + ((places[:, None] - places) / deviation).square() / 4) ** -3
    return weights @ x @ weights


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


class Refiner(nn.Module):
    """A second look, at the scene that the first maps give and at other guesses of the airlight's polarization.

    Those guesses are means over ever wider regions of the cells that seem unpolarized. They carry the airlight across a
    polarized object, whose polarization a cell alone would take for the fog's.
    """

    GUESSES = len(POOL_DEVIATIONS) + 2

    def __init__(self, width: int) -> None:
        super().__init__()
        self.trust = nn.Conv2d(width, 1, 1)
        self.head = nn.Conv2d(width + 2 * self.GUESSES + 7, REFINER_WIDTHS[0], 1)
        self.msfem = MSFEM(REFINER_WIDTHS, whole_frame=True)
        self.output = nn.Conv2d(REFINER_WIDTHS[0], 2 * self.GUESSES + 3, 1)
        for layer in (self.trust, self.output):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    def forward(self, features: Tensor, s0: Tensor, polarized: Tensor, trust: Tensor, first: Fog) -> Fog:
        veil, linear_veil, gains = first
        weights = torch.exp(6 * torch.tanh(trust + 0.2 * self.trust(features)))
        sums = weights * torch.cat([veil, polarized], 1)
        pools = [frame_mean(sums), *(blurred(sums, deviation) for deviation in POOL_DEVIATIONS)]
        guesses = [veil * pool[:, 1:] / pool[:, :1] - linear_veil for pool in pools] + [polarized - linear_veil]
        mean, least = F.avg_pool2d(s0, CELL) - veil, -F.max_pool2d(-s0, CELL) - veil
        scene = mean.clamp(min=0) + 0.03
        seen = [torch.log(scene) + 1, 6 * least, 4 * (veil - frame_mean(veil)), gains.log() - 1]
        seen += [15 * guesses[-1] / scene, *(60 * guess for guess in guesses)]
        raw = self.output(self.msfem(self.head(torch.cat([features, 2 * torch.tanh(torch.cat(seen, 1) / 2)], 1))))
        *shares, corrections = raw.split([2] * self.GUESSES + [3], 1)
        linear_veil = sum((0.3 * share * guess for share, guess in zip(shares, guesses, strict=True)), linear_veil)
        more_veil, more_gains = torch.exp(0.3 * torch.tanh(0.2 * corrections)).split([1, 2], 1)
        return veil * more_veil, linear_veil, gains * more_gains


class DehazingModule(nn.Module):
    """Stokes planes (N, 3, S, S) give maps (N, FOG_MAPS, S/8, S/8) for `remove_fog`, and a logit that there is fog.

    The network sees the frame scaled to a mean of 1 and turned so that its mean polarization lies along S1. So neither
    the exposure nor the camera's roll matters.
    """

    def __init__(self, widths: Sequence[int], refining: bool = False) -> None:
        super().__init__()
        joined = widths[0] + BRANCH_WIDTH
        self.head = nn.Conv2d(ANGLE_FEATURES + POLARIZATION_FEATURES, widths[0], 1)
        self.frame_head = perceptron(FRAME_FEATURES, widths[0])
        self.msfem = MSFEM(widths, whole_frame=True)
        self.pfem = PFEM()
        self.context = perceptron(joined + FRAME_FEATURES, joined + sum(MRM.OUTPUTS) + 1)
        self.mrm = MRM(joined)
        self.refiner = Refiner(joined) if refining else None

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
        polarized = F.avg_pool2d(linear, CELL)
        first, trust = self.fog_maps(raw, s0, polarized)
        veil, linear_veil, gains = self.refiner(features, s0, polarized, trust, first) if self.refiner else first
        return torch.cat([veil * level, turned(linear_veil, direction) * level, gains], 1), 3 * fog.flatten()

    @staticmethod
    def fog_maps(raw: Tensor, s0: Tensor, polarized: Tensor) -> tuple[Fog, Tensor]:
        """The MRM's outputs in physical terms, and its trust that a cell of the scene is unpolarized."""
        veil, clearing, depolarization, local, trust, correction = raw.split([1, 1, 1, 1, 1, 2], 1)
        floor = (-F.max_pool2d(-s0, CELL)).amin((2, 3), True).clamp(min=0)
        veil = (0.8 * floor + 0.1) * torch.exp(2 * torch.tanh(veil / 2))
        clearing = 1 + torch.exp(2.5 * torch.tanh(clearing / 2))
        weights = torch.exp(6 * torch.tanh(trust))  # where the scene itself seems unpolarized
        degree = frame_mean(weights * polarized) / frame_mean(weights * veil) + 0.05 * frame_mean(correction)
        linear_veil = torch.lerp(veil * degree, polarized, torch.sigmoid(2 * local - 2))
        gains = torch.cat([clearing, clearing * torch.exp(0.2 + 0.7 * torch.tanh(depolarization))], 1)
        return (veil, linear_veil, gains), trust


def remove_fog(stokes: Tensor, maps: Tensor) -> Tensor:
    """Take the airlight from Stokes planes, and undo the attenuation and depolarization of what is left."""
    airlight, clearing, polarization_gain = maps.split(FOG_MAP_SIZES, 1)
    s0, linear = (stokes - airlight).split([1, 2], 1)
    least = 0.02 * stokes[:, :1]  # S0 stays positive, by a soft maximum, where the airlight was overestimated
    s0 = (s0 + (s0.square() + 4 * least.square()).clamp(min=1e-24).sqrt()) / 2
    return torch.cat([s0 * clearing, linear * polarization_gain], 1)
