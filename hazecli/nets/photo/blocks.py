"""MKoIE's building blocks, under the names and equation numbers of the paper."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

DILATIONS = (1, 3, 5)
NORM_GROUPS = 8
SMALL_PLANE = 64  # places


class ConvLayer(nn.Module):
    """Eq. 2: PReLU(LN(W * x + b)), with layer normalization over channels and positions."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - 1) // 2)
        self.norm = nn.GroupNorm(1, outputs)
        self.activation = nn.PReLU()

    def forward(self, x: Tensor) -> Tensor:
        return self.activation(self.norm(self.conv(x)))


class ResidualLearningBlock(nn.Module):
    """RLB (Section 4.2): convolutional layers with a skip connection around them."""

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(*(ConvLayer(width, width) for _ in range(layers)))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.layers(x)


@cache
def tap_matrices(height: int, width: int, device: torch.device) -> Tensor:
    """(dilations, 9, places * places): for each tap of each dilated kernel, which place feeds which."""
    places = torch.eye(height * width, device=device).reshape(-1, 1, height, width)
    taps = [F.unfold(places, 3, dilation=rate, padding=rate) for rate in DILATIONS]
    return torch.stack(taps).transpose(1, 2).flatten(2)


def depthwise_by_matrices(x: Tensor, kernels: Tensor) -> Tensor:
    """The dilated convolutions with `kernels` (dilations, C, 9), concatenated.

    On small planes and in bfloat16, a CPU trains this several times as fast as the convolutions themselves.
    """
    count, channels, height, width = x.shape
    matrices = (kernels @ tap_matrices(height, width, x.device)).reshape(len(kernels), channels, height * width, -1)
    fields = x.flatten(2).transpose(0, 1).contiguous() @ matrices
    return fields.permute(2, 3, 0, 1).reshape(count, height, width, -1).permute(0, 3, 1, 2)


class MRFE(nn.Module):
    """Eq. 7: x + PReLU(GN(Wp * [D1(x), D3(x), D5(x)])).

    The pointwise half of each separable branch is folded into Wp, which follows it with nothing in between.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Conv2d(width, width, 3, padding=rate, dilation=rate, groups=width, bias=False) for rate in DILATIONS
        )
        self.pointwise = nn.Conv2d(len(DILATIONS) * width, width, 1)
        self.norm = nn.GroupNorm(NORM_GROUPS, width)
        self.activation = nn.PReLU()

    def forward(self, x: Tensor) -> Tensor:
        if torch.is_autocast_enabled("cpu") and x.shape[2] * x.shape[3] <= SMALL_PLANE:
            fields = depthwise_by_matrices(x, torch.stack([kernel.flatten(1) for kernel in self.branches.parameters()]))
        else:
            fields = torch.cat([branch(x) for branch in self.branches], 1)
        return x + self.activation(self.norm(self.pointwise(fields)))


class SelfAttention(nn.Module):
    """Eq. 8: gamma softmax(Q K' / sqrt(d)) V + F, with Q and V from a node's output F and K from the reference."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Conv2d(width, width // 8, 1)
        self.key = nn.Conv2d(width, width // 8, 1)
        self.value = nn.Conv2d(width, width, 1)
        self.gamma = nn.Parameter(torch.zeros(1))

    def forward(self, features: Tensor, reference: Tensor) -> Tensor:
        query, key, value = (t.flatten(2) for t in (self.query(features), self.key(reference), self.value(features)))
        weights = torch.softmax(query.mT @ key / self.key.out_channels**0.5, dim=-1)
        return self.gamma * (value @ weights.mT).reshape(features.shape) + features


def enlarging(inputs: int, outputs: int) -> nn.Module:
    """Twice the size and another width. Bilinear, because a transposed convolution leaves a chequered pattern."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1), nn.Upsample(scale_factor=2, mode="bilinear"))
