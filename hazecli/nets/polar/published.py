"""Stage 2 as the paper's Section 2.2 describes it: images in, and intensity, DoLP and AoP images out."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.polar.attention import MSFEM, three_rams
from hazecli.nets.polar.normalized import length

BRANCH_REACH = 8  # pixels: three RAMs, and a convolution before and after them


def branch(inputs: int, width: int, outputs: int) -> nn.Sequential:
    rams = three_rams(width, whole_frame=False)
    return nn.Sequential(nn.Conv2d(inputs, width, 3, padding=1), rams, nn.Conv2d(width, outputs, 3, padding=1))


class PublishedDehazing(nn.Module):
    """The MSFEM reads the four angles and the PFEM reads S0, DoLP and AoP. Each branch of the MRM gives one image.

    An AoP goes in and out as the cosine and sine of its double, so that it wraps.
    """

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        width = widths[0]
        self.head = nn.Conv2d(4, width, 3, padding=1)
        self.msfem = MSFEM(widths, whole_frame=False)
        self.pfem = nn.Sequential(nn.Conv2d(4, width, 3, padding=1), three_rams(width, whole_frame=False))
        self.mrm = nn.ModuleList(branch(2 * width, width, outputs) for outputs in (1, 1, 2))
        self.multiple = self.msfem.multiple
        self.reach = max(self.msfem.reach + self.multiple, BRANCH_REACH) + BRANCH_REACH

    def forward(self, stokes: Tensor, exposure: Tensor) -> Tensor:
        """Stokes planes (N, 3, H, W) without their fog. `exposure` is as for stage 1."""
        level = 2 * exposure[:, :1, None, None]
        s0, linear = (stokes / level).split([1, 2], 1)
        angles = torch.cat([s0 + linear, s0 - linear], 1) - 1
        polarization = torch.cat(
            [s0 - 1, (length(linear) / s0.clamp(min=1e-3)).clamp(max=1), linear / length(linear)], 1
        )
        features = torch.cat([self.msfem(self.head(angles)), self.pfem(polarization)], 1)
        intensity, dolp, aop = (part(features).float() for part in self.mrm)
        s0 = F.softplus(intensity) * level
        return torch.cat([s0, s0 * torch.sigmoid(dolp - 2) * aop / length(aop)], 1)
