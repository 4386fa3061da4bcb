"""Stage 1, the polarization-based image enhancement module: a noisy mosaic in, clean full-size Stokes planes out."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.graph import in_float32
from hazecli.nets.layers import conv3x3, doubled, shuffled
from hazecli.nets.polar.attention import MSFEM

LEVELS = 4  # of smoothing, among which the network chooses for the polarization
RECONSTRUCTION_WIDTH = 24


def cell_kernel() -> Tensor:
    """(4, 4, 3, 3): the planes 90, 45, 135, 0, each moved to its cell's centre, give S0, S1, S2 and a check.

    The check, I0 + I90 - I45 - I135, is zero for any real light, so it shows the noise.
    """
    taps = torch.tensor([[0, 0.75, 0.25], [0.25, 0.75, 0]])
    centred = torch.stack([torch.outer(taps[row], taps[column]) for row in (0, 1) for column in (0, 1)])
    mixing = torch.tensor([[0.5, 0.5, 0.5, 0.5], [-1, 0, 0, 1], [0, 1, -1, 0], [1, -1, -1, 1]])
    return mixing[:, :, None, None] * centred


def mosaic_kernel() -> Tensor:
    """(12, 1, 4, 4), over a cell and the pixels around it: its four pixels, S0 at each, and those of `cell_kernel`."""
    taps = torch.tensor([[0.0, 1, 0, 0], [0, 0, 1, 0], [0.25, 0.5, 0.25, 0], [0, 0.25, 0.5, 0.25]])
    pixels, s0 = (torch.stack([torch.outer(y, x) for y in pair for x in pair]) for pair in taps.split(2))
    return torch.cat([pixels[:, None], 2 * s0[:, None], shuffled(cell_kernel())[:, :, 1:-1, 1:-1]])


def padded(x: Tensor, mode: str = "replicate") -> Tensor:
    return F.pad(x, (1, 1, 1, 1), mode=mode)


def in_fours(*parts: Tensor) -> Tensor:
    """Their channels, and zeros up to a multiple of four, which ONNX Runtime's fast convolutions need."""
    missing = -sum(part.shape[1] for part in parts) % 4
    return torch.cat([*parts, torch.zeros_like(parts[0][:, :missing])] if missing else parts, 1)


def convolved_in_fours(x: Tensor, convolution: nn.Module) -> Tensor:
    """A `conv3x3` of planes that went through `in_fours`."""
    first, *rest = (layer for layer in convolution.modules() if isinstance(layer, nn.Conv2d))
    x = F.conv2d(x, in_fours(first.weight), first.bias, padding=first.padding)
    return rest[0](x) if rest else x


def smoothed(x: Tensor, reduction: int) -> Tensor:
    """A binomial blur at 1/`reduction` of the size, brought back to the size of `x`."""
    taps = 0.5 - 0.25 * torch.arange(-1, 2, dtype=x.dtype, device=x.device).abs()  # with no copy from the host
    kernel = torch.outer(taps, taps).expand(x.shape[1], 1, 3, 3)
    blurred = F.conv2d(padded(F.avg_pool2d(x, reduction) if reduction > 1 else x), kernel, groups=x.shape[1])
    return F.interpolate(blurred, scale_factor=reduction, mode="bilinear") if reduction > 1 else blurred


def blend(weights: Sequence[Tensor], levels: Sequence[Tensor]) -> Tensor:
    first, *rest = (weight * level for weight, level in zip(weights, levels, strict=True))
    return sum(rest, first)


def full_size_stokes(s0: Tensor, ratios: Tensor, correction: Tensor, unit: Tensor) -> Tensor:
    """From half-size planes. `s0` and the `correction` of the ratios, in `unit`s, have each pixel of a cell."""
    s0 = shuffled(s0)
    return torch.cat([s0, s0 * (doubled(ratios) + shuffled(correction * (0.1 * unit)))], 1)


class Measured(NamedTuple):
    """What fixed arithmetic makes of a mosaic. All is at half its size, and relative to its `mean`."""

    features: Tensor
    s0: Tensor  # interpolated, with a channel for each pixel of a cell
    intensities: list[Tensor]  # S0 at each degree of smoothing
    ratios: list[Tensor]  # and (S1, S2) / S0
    mean: Tensor
    step: Tensor  # a typical error of S0
    unit: Tensor  # and of a ratio


class EnhancementModule(nn.Module):
    """Head, MSFEM and two reconstruction layers, on the four half-size angles of a mosaic with Sony's cell.

    Everything is relative to the local brightness, so the exposure does not matter. The reconstruction corrects an
    interpolated S0, and blends the measured polarization at several degrees of smoothing: a bright frame keeps what
    was measured. `exposure` is (N, 2): the mosaic's mean, and its noise variance per unit of signal.

    A surface keeps its ratios (S1, S2) / S0 where its brightness changes, but airlight keeps S1 and S2 themselves. With
    `airlight_gate` the network chooses at each place which of the two to smooth, and has one wider degree of smoothing.
    `ranks` are the MSFEM's, and the first also factors the head and the reconstruction.
    """

    kernel: Tensor

    def __init__(self, widths: Sequence[int], airlight_gate: bool = False, ranks: Sequence[int] | None = None) -> None:
        super().__init__()
        self.levels = LEVELS + airlight_gate
        self.outputs = [4, 8, self.levels] + [1] * airlight_gate
        features = 3 * self.levels + 7
        self.register_buffer("kernel", mosaic_kernel(), persistent=False)
        rank = ranks[0] if ranks else 0
        self.head = conv3x3(features, widths[0], rank)
        self.msfem = MSFEM(widths, whole_frame=False, ranks=ranks)
        self.reconstruct = conv3x3(widths[0], RECONSTRUCTION_WIDTH, rank)
        self.output = nn.Conv2d(RECONSTRUCTION_WIDTH + features, sum(self.outputs), 1)
        nn.init.zeros_(self.output.weight)
        widest = 8 if airlight_gate else 4  # cells that the widest smoothing pools; it reaches twice as far
        self.multiple = 2 * max(8, self.msfem.multiple)
        self.reach = 2 * (2 * widest + self.msfem.reach + 5)  # pixels; with head, reconstruction and interpolation

    def measure(self, mosaic: Tensor, exposure: Tensor) -> Measured:
        mean, variance = exposure[:, :, None, None].split(1, 1)
        mosaic, (of_angles, of_s0, of_stokes) = mosaic / mean, self.kernel.split(4)
        cells = F.conv2d(padded(mosaic, "reflect"), torch.cat([of_angles, of_stokes]), stride=2)
        angles, stokes, check = cells.split([4, 3, 1], 1)
        wide, check = smoothed(torch.cat([stokes, check.abs()], 1), 4).split([3, 1], 1)
        levels = [stokes, smoothed(stokes, 1), smoothed(stokes, 2), wide]
        if self.levels > LEVELS:
            levels.append(smoothed(stokes, 8))
        intensities = [level[:, :1] for level in levels]
        base = intensities[2].clamp(min=0) + 0.06
        noise = (2 * variance / mean / base).sqrt()
        unit = (noise.square() + 0.15**2).sqrt()
        floor, step = 0.002 + 0.35 * noise * base, base * unit
        ratios = [level[:, 1:] / torch.maximum(level[:, :1], floor) for level in levels]
        features = [(2 * angles - intensities[2]) / step]
        features += [(intensity - intensities[2]) / step for intensity in (*intensities[:2], *intensities[3:])]
        features += [(fine - coarse) * (2**n / unit) for n, (fine, coarse) in enumerate(pairwise(ratios))]
        features += [4 * ratios[2], *(0.6 * torch.log(x + 0.005) + 1.5 for x in (noise, check / base))]
        inputs = in_fours(*features, 0.5 * torch.log(base), unit).clamp(-12, 12)
        return Measured(inputs, F.conv2d(padded(mosaic), of_s0, stride=2), intensities, ratios, mean, step, unit)

    def forward(self, mosaic: Tensor, exposure: Tensor) -> Tensor:
        """(N, 1, H, W) gives (N, 3, H, W): S0, S1 and S2."""
        with in_float32(mosaic):
            seen = self.measure(mosaic, exposure)
        features = seen.features.to(self.output.weight.dtype)  # which is half on some GPUs
        hidden = F.relu(self.reconstruct(self.msfem(convolved_in_fours(features, self.head))))
        of_hidden, of_features = (
            self.output.weight[:, :RECONSTRUCTION_WIDTH],
            self.output.weight[:, RECONSTRUCTION_WIDTH:],
        )
        outputs = (F.conv2d(hidden, of_hidden, self.output.bias) + F.conv2d(features, in_fours(of_features))).float()
        intensity, polarization, logits, *gate = outputs.split(self.outputs, 1)
        shares = torch.exp(2 * (logits - logits.amax(1, True)))  # ONNX Runtime's softmax over channels is slow
        weights = (shares / shares.sum(1, True)).split(1, 1)
        s0 = seen.s0 + intensity * (0.3 * seen.step)
        ratio = blend(weights, seen.ratios)
        if gate:
            here = s0.mean(1, True).clamp(min=0) + 0.06
            ratio = ratio * (1 + gate[0] * ((blend(weights, seen.intensities) + 0.06) / here - 1).clamp(-1, 2))
        return full_size_stokes(s0 * seen.mean, ratio, polarization, seen.unit)
