"""The paper's hybrid loss (Eq. 9 to 11), and the terms that the bundled recipe adds."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from hazecli.training.photo.pretrained import hub_weights

CHARBONNIER_EPSILON = 1e-6
LABEL_SMOOTHING = 0.02
UNSEEN_ERROR = 0.02  # a deviation under which `log_error` flattens out
ROUNDING_POWER = 3e-6  # about twice that of rounding to 8 bits
VGG_REPOSITORY = "timm/vgg16.tv_in1k"
VGG_STAGES = ((0, 2), (5, 7), (10, 12, 14))  # VGG-16's convolutions up to conv1_2, conv2_2 and conv3_3
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def reconstruction(error: Tensor) -> Tensor:
    """Eq. 9: half L1 and half Charbonnier."""
    return 0.5 * error.abs().mean() + 0.5 * (error.square() + CHARBONNIER_EPSILON).sqrt().mean()


def log_error(error: Tensor) -> Tensor:
    """The mean over images of the logarithm of their error, as PSNR has it. No photo drowns the others."""
    return torch.log1p(error.square().mean((1, 2, 3)) / UNSEEN_ERROR**2).mean() / 2


@cache
def vgg_weights(device: torch.device) -> dict[str, Tensor]:
    stored = hub_weights(VGG_REPOSITORY, "the perceptual loss")
    names = [f"features.{n}.{part}" for stage in VGG_STAGES for n in stage for part in ("weight", "bias")]
    return {name: stored[name].to(device) for name in names}


def vgg_features(image: Tensor) -> list[Tensor]:
    weights = vgg_weights(image.device)
    planes = zip(image.split(1, 1), IMAGENET_MEAN, IMAGENET_DEVIATION, strict=True)
    x, features = torch.cat([(plane - mean) / deviation for plane, mean, deviation in planes], 1), list[Tensor]()
    for stage in VGG_STAGES:
        x = F.max_pool2d(x, 2) if features else x
        for n in stage:
            x = F.relu(F.conv2d(x, weights[f"features.{n}.weight"], weights[f"features.{n}.bias"], padding=1))
        features.append(x)
    return features


def perceptual(result: Tensor, target: Tensor) -> Tensor:
    """Eq. 10: the mean squared error of three layers of VGG-16 features."""
    pairs = zip(vgg_features(result), vgg_features(target), strict=True)
    return torch.stack([F.mse_loss(ours, theirs) for ours, theirs in pairs]).mean()


def softly_clipped(image: Tensor) -> Tensor:
    """Nearly what the user will see, but with a gradient left beyond black and white."""
    return torch.lerp(image.clamp(0, 1), image, 0.15)


def noise_left(noisy: Tensor, denoised: Tensor, clean: Tensor, gain: Tensor) -> Tensor:
    """For each crop, about the share of the noise's power that is left. Each pixel's error counts by its `gain`."""
    weight = gain.square()
    error = ((denoised - clean).square() * weight / weight.mean((1, 2, 3), True))[..., 4:-4, 4:-4].mean((1, 2, 3))
    noise = (noisy - clean).square().mean((1, 2, 3))
    return (error + 0.03 * noise + ROUNDING_POWER) / (noise + ROUNDING_POWER)


def structure(result: Tensor, target: Tensor, window: int = 4) -> Tensor:
    """One less SSIM's contrast and structure term, in blocks. L1 alone settles for too little contrast."""

    def mean(x: Tensor) -> Tensor:
        return F.avg_pool2d(x, window)

    error = result - target
    variances = mean(result.square() + target.square()) - mean(result).square() - mean(target).square()
    return ((mean(error.square()) - mean(error).square()) / (variances + 0.03**2)).mean()


def wrong_choice(logits: Tensor, right: Tensor) -> Tensor:
    """Cross-entropy where several choices may be `right` (N, choices). It is zero where all are."""
    log_probabilities = logits.log_softmax(1)
    of_any_right = log_probabilities.masked_fill(~right, -torch.inf).logsumexp(1)
    return -torch.lerp(of_any_right, log_probabilities.mean(1), LABEL_SMOOTHING) * ~right.all(1)


def roughness(maps: Tensor) -> Tensor:
    """How much the maps change from cell to cell. Needless changes show as blotches and halos."""
    scale = maps.detach().abs().mean((2, 3), True) + 1
    return ((maps.diff(dim=2) / scale).abs().mean() + (maps.diff(dim=3) / scale).abs().mean()) / 2
