"""Maps of fog: what stage 2 predicts, and how they are brought to full size and applied."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.polar.normalized import frame_mean, soft_log

FOG_MAP_SIZES = (3, 1, 1)  # the airlight's Stokes vector, the gain of S0 (1 / transmission), and that of S1 and S2
FOG_MAPS = sum(FOG_MAP_SIZES)
GUIDE_SCALE = 8  # pixels of the guide to one of the maps, along a side
RADIUS, SPATIAL_DEVIATION = 2, 1.0  # of the joint bilateral filter, in pixels of the maps
INTENSITY_RANGE, POLARIZATION_RANGE = 0.06, 0.03  # of log S0, and of S1 and S2 over the mean S0


class Fog(NamedTuple):
    """Maps (N, 1, h, w) of fog in planes with a mean S0 of 1."""

    optical_depth: Tensor  # -log of the transmission
    airlight: Tensor  # its S0


class Estimate(NamedTuple):
    maps: Tensor  # (N, FOG_MAPS, h, w), for `remove_fog`
    logit: Tensor  # (N,): that there is fog at all
    fogs: tuple[Fog, ...] = ()  # the estimates on the way to the maps, which training compares with the truth


class Stage2(nn.Module):
    """A thumbnail of Stokes planes (N, 3, S, S) gives maps of the fog, and a logit that there is any."""

    caution = 0.0  # taken from that logit in use but not in training, where the detector would learn to make up for it

    def estimate(self, thumbnail: Tensor, mapped: int | None = None) -> Estimate:
        """With maps for only the first `mapped` frames, if that is given."""
        raise NotImplementedError

    def forward(self, thumbnail: Tensor) -> tuple[Tensor, Tensor]:
        maps, logit, _ = self.estimate(thumbnail)
        return maps, logit - self.caution


def guided_maps(maps: Tensor, guide: Tensor) -> Tensor:
    """Joint bilateral upsampling (Kopf et al., 2007) of square maps to the size of the Stokes planes `guide`.

    Each pixel takes the fog of the nearby map pixels that look as it does, so the fog ends at an object's outline and
    leaves no halo. The guide is GUIDE_SCALE times as large as the maps.
    """
    side, span = maps.shape[2], 2 * RADIUS + 1

    def appearance(stokes: Tensor) -> Tensor:
        return torch.cat([soft_log(stokes[:, :1], 0.1) / INTENSITY_RANGE, stokes[:, 1:] / POLARIZATION_RANGE], 1)

    def transmissions(x: Tensor) -> Tensor:  # and back; these mix linearly, and gains do not
        return torch.cat([x[:, :3], 1 / x[:, 3:]], 1)

    def by_place(x: Tensor, values: int) -> Tensor:
        return x.reshape(-1, values, side * side).permute(2, 0, 1)

    guide = guide / frame_mean(guide[:, :1]).clamp(min=1e-9)
    coarse = torch.cat([appearance(F.avg_pool2d(guide, GUIDE_SCALE)), transmissions(maps)], 1)
    coarse = F.pad(coarse, (RADIUS,) * 4, mode="replicate")
    shifted = [coarse[:, :, y : y + side, x : x + side] for y in range(span) for x in range(span)]
    theirs, values = by_place(torch.cat(shifted, 1), 3 + FOG_MAPS).split([3, FOG_MAPS], 2)  # (places, neighbours, C)
    own = by_place(F.pixel_unshuffle(appearance(guide), GUIDE_SCALE), GUIDE_SCALE**2)  # (places, 3, pixels)
    centre = theirs[:, span * span // 2, None]  # near values subtract without loss of precision
    theirs, own = theirs - centre, own - centre.mT
    distance = 1 + theirs.square().sum(2, True) + own.square().sum(1, True) - 2 * theirs @ own
    offsets = (torch.arange(GUIDE_SCALE, device=maps.device) + 0.5) / GUIDE_SCALE - 0.5
    taps = torch.exp(
        -(((torch.arange(span, device=maps.device)[:, None] - RADIUS - offsets) / SPATIAL_DEVIATION) ** 2) / 2
    )
    weights = (taps[:, None, :, None] * taps[:, None]).reshape(span * span, -1) / (distance * distance)
    mixed = values.mT @ weights / weights.sum(1, True)
    return transmissions(F.pixel_shuffle(mixed.permute(1, 2, 0).reshape(1, -1, side, side), GUIDE_SCALE))


def remove_fog(stokes: Tensor, maps: Tensor) -> Tensor:
    """Take the airlight from Stokes planes, and undo the attenuation and depolarization of what is left."""
    airlight, gain, polarization_gain = maps.split(FOG_MAP_SIZES, 1)
    s0, linear = (stokes - airlight).split([1, 2], 1)
    least = 0.02 * stokes[:, :1]  # S0 stays positive, by a soft maximum, where the airlight was overestimated
    s0 = (s0 + (s0.square() + 4 * least.square()).clamp(min=1e-24).sqrt()) / 2
    return torch.cat([s0 * gain, linear * polarization_gain], 1)
