"""Stage 2, the low-light polarization dehazing module: a thumbnail of the Stokes planes gives maps of the fog."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.graph import in_float32
from hazecli.nets.layers import perceptron
from hazecli.nets.polar.attention import MSFEM
from hazecli.nets.polar.features import (
    FRAME_FEATURES,
    INTENSITY_FEATURES,
    POLARIZATION_FEATURES,
    TEXTURE_FEATURES,
    Features,
)
from hazecli.nets.polar.fog_maps import Estimate, Stage2
from hazecli.nets.polar.mrm import BRANCH_WIDTH, MRM, branch
from hazecli.nets.polar.normalized import Normalized, frame_mean

HIDDEN = 64


class DehazingModule(Stage2):
    """The MSFEM and the PFEM work at a quarter of the thumbnail's side, and the MRM's maps have half of it."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        joined, pixel_features = widths[0] + BRANCH_WIDTH, INTENSITY_FEATURES + POLARIZATION_FEATURES
        self.stem = nn.Conv2d(pixel_features, BRANCH_WIDTH, 3, padding=1)
        self.fine_head = nn.Conv2d(BRANCH_WIDTH, widths[0], 2, stride=2)
        self.cell_head = nn.Conv2d(pixel_features + TEXTURE_FEATURES, widths[0], 1)
        self.whole_head = perceptron(FRAME_FEATURES, widths[0], HIDDEN)
        self.scales = MSFEM(widths, whole_frame=True)
        self.pfem = branch(POLARIZATION_FEATURES + TEXTURE_FEATURES)
        self.evidence = nn.Conv2d(joined, HIDDEN, 1)
        self.overview = perceptron(HIDDEN + FRAME_FEATURES, joined + 2, HIDDEN)
        self.detector = perceptron(HIDDEN + FRAME_FEATURES, 1, HIDDEN)
        self.mrm = MRM(joined)

    def estimate(self, thumbnail: Tensor, mapped: int | None = None) -> Estimate:
        with in_float32(thumbnail):
            normalized = Normalized.of(thumbnail)
            seen = Features.of(normalized.stokes)
        pixels, texture = (
            x.contiguous(memory_format=torch.channels_last)
            for x in (torch.cat([seen.intensity, seen.polarization], 1), seen.texture)
        )
        fine, cells = self.stem(pixels), torch.cat([F.avg_pool2d(pixels, 2), texture], 1)
        multi_scale = self.scales(self.fine_head(F.relu(fine)) + self.cell_head(cells) + self.whole_head(seen.frame))
        features = torch.cat([multi_scale, self.pfem(cells[:, INTENSITY_FEATURES:])], 1)
        evidence = frame_mean(F.relu(self.evidence(features)))
        summary = torch.cat([evidence, seen.frame.to(evidence.dtype)], 1)
        context, overall = self.overview(summary[:mapped]).split([features.shape[1], 2], 1)
        maps, *fogs = self.mrm(features[:mapped] + context, fine[:mapped], seen.stokes[:mapped], overall.float())
        maps = torch.cat([normalized.restored(maps[:, :3]), maps[:, 3:]], 1)
        return Estimate(maps, 3 * self.detector(summary).float().flatten(), tuple(fogs))
