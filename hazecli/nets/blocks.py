"""MKoIE's building blocks, under the names and equation numbers of the paper."""

import torch
from torch import Tensor, nn

DILATIONS = (1, 3, 5)
NORM_GROUPS = 8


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
