"""Stage 1, the polarization-based image enhancement module: a noisy mosaic in, clean full-size Stokes planes out."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.attention import MSFEM

LEVELS = 4  # of smoothing, among which the network chooses for the polarization
FEATURES = 4 + 3 * LEVELS + 3
RECONSTRUCTION_WIDTH = 24


def cell_kernel() -> Tensor:
    """(4, 4, 3, 3): the planes 90, 45, 135, 0, each moved to its cell's centre, give S0, S1, S2 and a check.

    The check, I0 + I90 - I45 - I135, is zero for any real light, so it shows the noise.
    """
    taps = torch.tensor([[0, 0.75, 0.25], [0.25, 0.75, 0]])
    centred = torch.stack([torch.outer(taps[row], taps[column]) for row in (0, 1) for column in (0, 1)])
    mixing = torch.tensor([[0.5, 0.5, 0.5, 0.5], [-1, 0, 0, 1], [0, 1, -1, 0], [1, -1, -1, 1]])
    return mixing[:, :, None, None] * centred


def padded(x: Tensor) -> Tensor:
    return F.pad(x, (1, 1, 1, 1), mode="replicate")


def smoothed(x: Tensor, reduction: int) -> Tensor:
    """A binomial blur at 1/`reduction` of the size, brought back to the size of `x`."""
    taps = x.new_tensor([0.25, 0.5, 0.25])
    kernel = torch.outer(taps, taps).expand(x.shape[1], 1, 3, 3)
    blurred = F.conv2d(padded(F.avg_pool2d(x, reduction) if reduction > 1 else x), kernel, groups=x.shape[1])
    return F.interpolate(blurred, scale_factor=reduction, mode="bilinear") if reduction > 1 else blurred


class EnhancementModule(nn.Module):
    """Head, MSFEM and two reconstruction layers, on the four half-size angles of a mosaic with Sony's cell.

    Everything is relative to the local brightness, so the exposure does not matter. The reconstruction corrects an
    interpolated S0, and blends the measured polarization at several degrees of smoothing: a bright frame keeps what
    was measured. `exposure` is (N, 2): the mosaic's mean, and its noise variance per unit of signal.
    """

    kernel: Tensor

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.register_buffer("kernel", cell_kernel(), persistent=False)
        self.head = nn.Conv2d(FEATURES, widths[0], 3, padding=1)
        self.msfem = MSFEM(widths, whole_frame=False)
        self.reconstruct = nn.Conv2d(widths[0], RECONSTRUCTION_WIDTH, 3, padding=1)
        self.output = nn.Conv2d(RECONSTRUCTION_WIDTH + FEATURES, 3 * 4 + LEVELS, 1)
        nn.init.zeros_(self.output.weight)

    def forward(self, mosaic: Tensor, exposure: Tensor) -> Tensor:
        """(N, 1, H, W) gives (N, 3, H, W): S0, S1 and S2."""
        mean, variance = exposure[:, :, None, None].split(1, 1)
        angles = F.pixel_unshuffle(mosaic / mean, 2)
        stokes, check = F.conv2d(padded(angles), self.kernel).split([3, 1], 1)
        levels = [stokes, *(smoothed(x, n) for x, n in ((stokes, 1), (stokes, 2)))]
        widest, check = smoothed(torch.cat([stokes, check.abs()], 1), 4).split([3, 1], 1)
        levels.append(widest)
        base = levels[2][:, :1].clamp(min=0) + 0.06
        noise = (2 * variance / mean / base).sqrt()
        unit = (noise.square() + 0.15**2).sqrt()
        floor = 0.002 + 0.05 * noise * base
        ratios = [level[:, 1:] / torch.maximum(level[:, :1], floor + 0.3 * noise * base) for level in levels]
        features = [(2 * angles - levels[2][:, :1]) / (base * unit)]
        features += [(level[:, :1] - levels[2][:, :1]) / (base * unit) for level in (*levels[:2], widest)]
        features += [(ratios[n] - ratios[n + 1]) * (2**n / unit) for n in range(LEVELS - 1)] + [4 * ratios[2]]
        features += [0.6 * torch.log(x + 0.005) + 1.5 for x in (noise, check / base)]
        features += [0.5 * torch.log(base), unit]
        inputs = torch.cat(features, 1).clamp(-12, 12)
        hidden = F.relu(self.reconstruct(self.msfem(self.head(inputs))))
        intensity, polarization, logits = self.output(torch.cat([hidden, inputs], 1)).split([4, 8, LEVELS], 1)
        weights = torch.softmax(2 * logits, 1).split(1, 1)
        blended = sum((w * ratio for w, ratio in zip(weights[1:], ratios[1:], strict=True)), weights[0] * ratios[0])
        ratio = F.interpolate(blended, scale_factor=2, mode="bilinear") + F.pixel_shuffle(
            polarization * (0.1 * unit), 2
        )
        s0 = 2 * smoothed(mosaic, 1) + F.pixel_shuffle(intensity * (0.3 * mean * base * unit), 2)
        return torch.cat([s0, s0 * ratio], 1)
