"""The blocks that both polarization stages share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.layers import conv3x3


class RAM(nn.Module):
    """Residual attention module: two convolutions, weighted by an attention block, and a skip connection.

    With `whole_frame` the attention weighs channels by their mean over the frame. Otherwise it looks at each place
    alone, so that tiles equal the whole. A `lean` one's second convolution is 1x1, which nearly halves the work. A
    `rank` factors the 3x3 convolutions.
    """

    def __init__(self, width: int, whole_frame: bool, lean: bool = False, rank: int = 0) -> None:
        super().__init__()
        self.first = conv3x3(width, width, rank)
        self.second = nn.Conv2d(width, width, 1) if lean else conv3x3(width, width, rank)
        self.attention = nn.Conv2d(width, width, 1)
        self.whole_frame = whole_frame

    def forward(self, x: Tensor) -> Tensor:
        features = self.second(F.relu(self.first(x)))
        return x + features * torch.sigmoid(
            self.attention(features.mean((2, 3), True) if self.whole_frame else features)
        )


def three_rams(width: int, whole_frame: bool = True) -> nn.Sequential:
    return nn.Sequential(*(RAM(width, whole_frame) for _ in range(3)))


class MSFEM(nn.Module):
    """Multi-scale feature extraction: parallel branches of RAMs, each at half the size of the last.

    Features cross the scales twice: from fine to coarse after each branch's first RAM, and back before its second.
    `ranks`, one for each width, factor the RAMs' convolutions.
    """

    def __init__(
        self, widths: Sequence[int], whole_frame: bool, lean: bool = False, ranks: Sequence[int] | None = None
    ) -> None:
        super().__init__()
        self.multiple = 2 ** (len(widths) - 1)  # of the sides that it takes
        self.reach = (3 * self.multiple - 2) * (1 if lean else 2)  # pixels beyond an edge that lies at a whole multiple
        sizes = list(zip(widths, ranks or [0] * len(widths), strict=True))
        self.firsts = nn.ModuleList(RAM(width, whole_frame, lean, rank) for width, rank in sizes)
        self.seconds = nn.ModuleList(RAM(width, whole_frame, lean, rank) for width, rank in sizes[:-1])
        self.downs = nn.ModuleList(nn.Conv2d(fine, coarse, 2, stride=2) for fine, coarse in pairwise(widths))
        self.ups = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))

    def forward(self, x: Tensor) -> Tensor:
        branches = [self.firsts[0](x)]
        for n, down in enumerate(self.downs):
            branches.append(self.firsts[n + 1](down(branches[-1])))
        x = branches.pop()
        for n in reversed(range(len(branches))):
            x = self.seconds[n](branches[n] + F.interpolate(self.ups[n](x), scale_factor=2))
        return x
