"""Stage 2 of the models of releases 0.1 to 0.3, whose maps are smooth. Their weights and checkpoints need it."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.graph import in_float32
from hazecli.nets.layers import perceptron
from hazecli.nets.polar.attention import MSFEM, three_rams
from hazecli.nets.polar.fog_maps import Estimate, Stage2
from hazecli.nets.polar.normalized import Normalized, frame_mean, soft_log

CELL = 8  # pixels of the thumbnail to one cell of the maps
ANGLE_FEATURES, POLARIZATION_FEATURES, FRAME_FEATURES = 12, 8, 12
BRANCH_WIDTH, HIDDEN = 16, 64
POOL_DEVIATIONS = (1.2, 2.5, 5)  # in cells
REFINER_WIDTHS = (32, 48, 64)

Fog = tuple[Tensor, Tensor, Tensor]  # the airlight's S0, its (S1, S2), and the two gains


def blurred(x: Tensor, deviation: float) -> Tensor:
    """Weighted sums over the neighbours in a square plane. The weights have long tails, and do not add up to 1."""
    places = torch.arange(x.shape[2], device=x.device, dtype=x.dtype)
    weights = (1 + ((places[:, None] - places) / deviation).square() / 4) ** -3
    return weights @ x @ weights


def describe(s0: Tensor, linear: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Cell statistics of the four angles and of S0, DoLP and AoP, and statistics of the frame. S0 has a mean of 1."""
    mean, least, most = F.avg_pool2d(s0, CELL), -F.max_pool2d(-s0, CELL), F.max_pool2d(s0, CELL)
    polarized = F.avg_pool2d(linear, CELL)
    length = polarized.square().sum(1, True).clamp(min=1e-8).sqrt()  # the exporter would drop so small a sum
    overall, floor = frame_mean(polarized)[:, :1], least.amin((2, 3), True)
    contrast = F.avg_pool2d((s0 - F.interpolate(mean, scale_factor=CELL)).abs(), CELL)
    height = torch.linspace(-1, 1, mean.shape[2], device=s0.device)[:, None].expand_as(mean)

    angles = [
        soft_log(mean + polarized),
        soft_log(mean - polarized),
        soft_log(least),
        soft_log(most),
        soft_log(contrast) + 2.5,
        height,
    ]
    angles += [soft_log(least - floor) + 1.5, 2 * least.clamp(max=2) - 1.5, 2 * mean.clamp(max=3) - 2]
    angles += [2 * (-F.max_pool2d(-least, 3, 1, 1)).clamp(max=2) - 1]
    varying = (polarized - frame_mean(polarized)) / (overall + 0.02)
    stokes = [soft_log(mean), 6 * length / (mean + 0.02) - 1, polarized / length, 2 * varying, 6 * polarized]
    spread, trend = frame_mean((mean - 1).square()), frame_mean((mean - 1) * polarized)
    frame = [3 * floor - 1, soft_log(floor) + 1, soft_log(most.amax((2, 3), True)) - 1, 3 * frame_mean(least) - 2]
    frame += [
        soft_log(spread.sqrt()) + 1,
        soft_log(frame_mean(contrast)) + 2.5,
        10 * overall - 1,
        soft_log(overall) + 2.5,
    ]
    frame += [8 * trend / (spread + 0.01), 2 * frame_mean(varying.abs()) - 1]
    return tuple(torch.cat(group, 1).clamp(-6, 6) for group in (angles, stokes, frame))  # type: ignore[return-value]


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
        airlight, airlight_linear, gains = first
        weights = torch.exp(6 * torch.tanh(trust + 0.2 * self.trust(features)))
        sums = weights * torch.cat([airlight, polarized], 1)
        pools = [frame_mean(sums), *(blurred(sums, deviation) for deviation in POOL_DEVIATIONS)]
        guesses = [airlight * pool[:, 1:] / pool[:, :1] - airlight_linear for pool in pools] + [
            polarized - airlight_linear
        ]
        mean, least = F.avg_pool2d(s0, CELL) - airlight, -F.max_pool2d(-s0, CELL) - airlight
        scene = mean.clamp(min=0) + 0.03
        seen = [torch.log(scene) + 1, 6 * least, 4 * (airlight - frame_mean(airlight)), gains.log() - 1]
        seen += [15 * guesses[-1] / scene, *(60 * guess for guess in guesses)]
        raw = self.output(self.msfem(self.head(torch.cat([features, 2 * torch.tanh(torch.cat(seen, 1) / 2)], 1))))
        *shares, corrections = raw.split([2] * self.GUESSES + [3], 1)
        airlight_linear = sum(
            (0.3 * share * guess for share, guess in zip(shares, guesses, strict=True)), airlight_linear
        )
        more_airlight, more_gains = torch.exp(0.3 * torch.tanh(0.2 * corrections)).split([1, 2], 1)
        return airlight * more_airlight, airlight_linear, gains * more_gains


class SmoothDehazing(Stage2):
    """Its maps have an eighth of the thumbnail's side."""

    def __init__(self, widths: Sequence[int], refining: bool = False) -> None:
        super().__init__()
        joined = widths[0] + BRANCH_WIDTH
        self.head = nn.Conv2d(ANGLE_FEATURES + POLARIZATION_FEATURES, widths[0], 1)
        self.frame_head = perceptron(FRAME_FEATURES, widths[0], HIDDEN)
        self.msfem = MSFEM(widths, whole_frame=True)
        self.pfem = PFEM()
        self.context = perceptron(joined + FRAME_FEATURES, joined + sum(MRM.OUTPUTS) + 1, HIDDEN)
        self.mrm = MRM(joined)
        self.refiner = Refiner(joined) if refining else None

    def estimate(self, thumbnail: Tensor, mapped: int | None = None) -> Estimate:
        with in_float32(thumbnail):
            maps, logit = self.all_maps(Normalized.of(thumbnail))
        return Estimate(maps[:mapped], logit)

    def all_maps(self, normalized: Normalized) -> tuple[Tensor, Tensor]:
        s0, linear = normalized.stokes.split([1, 2], 1)
        angles, stokes, frame = describe(s0, linear)
        multi_scale = self.msfem(self.head(torch.cat([angles, stokes], 1)) + self.frame_head(frame))
        features = torch.cat([multi_scale, self.pfem(stokes)], 1)
        context = self.context(torch.cat([frame_mean(features), frame], 1))
        context, shared, fog = context.split([features.shape[1], sum(MRM.OUTPUTS), 1], 1)
        raw = 0.2 * self.mrm(features + context) + 0.5 * shared
        polarized = F.avg_pool2d(linear, CELL)
        first, trust = self.fog_maps(raw, s0, polarized)
        airlight, airlight_linear, gains = (
            self.refiner(features, s0, polarized, trust, first) if self.refiner else first
        )
        return torch.cat([normalized.restored(torch.cat([airlight, airlight_linear], 1)), gains], 1), 3 * fog.flatten()

    @staticmethod
    def fog_maps(raw: Tensor, s0: Tensor, polarized: Tensor) -> tuple[Fog, Tensor]:
        """The MRM's outputs in physical terms, and its trust that a cell of the scene is unpolarized."""
        airlight, gain, depolarization, local, trust, correction = raw.split([1, 1, 1, 1, 1, 2], 1)
        floor = (-F.max_pool2d(-s0, CELL)).amin((2, 3), True).clamp(min=0)
        airlight = (0.8 * floor + 0.1) * torch.exp(2 * torch.tanh(airlight / 2))
        gain = 1 + torch.exp(2.5 * torch.tanh(gain / 2))
        weights = torch.exp(6 * torch.tanh(trust))  # where the scene itself seems unpolarized
        degree = frame_mean(weights * polarized) / frame_mean(weights * airlight) + 0.05 * frame_mean(correction)
        airlight_linear = torch.lerp(airlight * degree, polarized, torch.sigmoid(2 * local - 2))
        gains = torch.cat([gain, gain * torch.exp(0.2 + 0.7 * torch.tanh(depolarization))], 1)
        return (airlight, airlight_linear, gains), trust
