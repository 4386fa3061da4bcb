"""The losses of the paper's Eq. 1 to 3, on Stokes planes (N, 3, H, W).

Intensities are compared under the tone curve of Eq. 5, which `curve` (N, 2, 1, 1) gives as L_w and L_wmax.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from hazecli.nets.polar.fog_maps import Estimate

STRONG_DEGREE = 0.1  # the DoLP from which a pixel's angle counts in full
FEW_STRONG = 0.15  # polarized pixels count together as much as a whole frame, until their share nears this
CROP_WEIGHT = 5  # of a polarized pixel in a crop, which does not show that share
OPAQUE = 3.0  # the optical depth beyond which all fog is alike
FALSE_FOG_COST = 4.0  # over that of a missed fog


def shown(s0: Tensor, curve: Tensor) -> Tensor:
    """Eq. 5, continued as a straight line below black."""
    world, white = curve.split(1, 1)
    return (torch.log1p(s0.clamp(min=0) / world) + s0.clamp(max=0) / world) / torch.log1p(white / world)


def ratios(stokes: Tensor, curve: Tensor) -> Tensor:
    return stokes[:, 1:] / torch.maximum(stokes[:, :1], 0.05 * curve[:, :1])


def length(vectors: Tensor) -> Tensor:
    return (vectors.square().sum(1, True) + 1e-6).sqrt()


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / (weights.sum() + 1e-6)


def intensity_loss(result: Tensor, truth: Tensor, curve: Tensor) -> Tensor:
    """Eq. 1: L1 over the four angles, all under the true S0's gain."""
    lit = torch.maximum(truth[:, :1], 1e-3 * curve[:, :1])
    s0, linear = ((result - truth) * (shown(lit, curve) / lit)).split([1, 2], 1)
    return ((s0 + linear).abs() + (s0 - linear).abs()).sum(1).mean() / 2


def polarization_losses(result: Tensor, truth: Tensor, curve: Tensor, crops: bool = False) -> dict[str, Tensor]:
    """The DoLP and AoP terms of Eq. 2 and 3, and the distance of the vectors (S1, S2) / S0, which joins the two.

    Most pixels are barely polarized, and a plain mean would reward a DoLP of zero; so polarized pixels weigh more, and
    black ones less. The AoP's error is the shorter way round the circle, and counts only where there is polarization.
    """
    ours, theirs = ratios(result, curve), ratios(truth, curve)
    our_degree, degree = length(ours), length(theirs)
    lit = (2 * truth[:, :1] / curve[:, :1]).clamp(0, 1)
    strong = lit * (degree / STRONG_DEGREE - 0.3).clamp(0, 1).square()
    strong = strong * CROP_WEIGHT if crops else strong / (strong.mean((2, 3), True) + FEW_STRONG)
    weights = lit + strong
    (a, b), (c, d) = ours.split(1, 1), theirs.split(1, 1)
    turn = torch.atan2(a * d - b * c, a * c + b * d + 1e-4).abs() / 2
    return {
        "dolp": weighted_mean((our_degree.clamp(max=1.5) - degree).abs(), weights),
        "aop": weighted_mean(turn, strong),
        "vector": weighted_mean(length(ours - theirs).clamp(max=1.5), weights),
    }


def s0_error(result: Tensor, truth: Tensor, curve: Tensor) -> Tensor:
    return shown(result[:, :1], curve) - shown(truth[:, :1], curve)


def mean_rms(error: Tensor) -> Tensor:
    """The mean of each image's root mean square. Unlike L1, it minds a small patch that is far off."""
    return (error.square().mean((1, 2, 3)) + 1e-8).sqrt().mean()


def mean_gradient(error: Tensor) -> Tensor:
    return error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()


def gradient_loss(result: Tensor, truth: Tensor, curve: Tensor) -> Tensor:
    """L_grad of Eq. 3: L1 of the gradients of S0 and of DoLP."""
    dolp = length(ratios(result, curve)).clamp(max=1) - length(ratios(truth, curve)).clamp(max=1)
    return mean_gradient(torch.cat([s0_error(result, truth, curve), dolp], 1))


def fog_losses(estimate: Estimate, fog: Tensor) -> dict[str, Tensor]:
    """Cross-entropy of the logits, and L1 of the estimated optical depth and airlight.

    `fog` (M, 2, h, w) is the truth of those two for the first M frames; the other frames are clear. These weigh more,
    since the decision is made far above even odds; the logits are shifted to stay the true odds all the same.
    """
    foggy = (torch.arange(len(estimate.logit), device=fog.device) < len(fog)).float()
    truth, errors = torch.cat([fog[:, :1].clamp(max=OPAQUE), fog[:, 1:]], 1), fog.new_zeros(2)
    for ours in (torch.cat(each, 1) for each in estimate.fogs):
        errors = errors + (ours - F.adaptive_avg_pool2d(truth, ours.shape[-1])).abs().mean((0, 2, 3))
    depth, airlight = errors / max(len(estimate.fogs), 1)
    weights = foggy + FALSE_FOG_COST * (1 - foggy)
    found = F.binary_cross_entropy_with_logits(estimate.logit - math.log(FALSE_FOG_COST), foggy, weights)
    return {"fog": found, "optical_depth": depth, "airlight": airlight}
