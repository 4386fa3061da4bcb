"""The local half of the bundled photo model: a small U-Net that takes the noise out before the maps amplify it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.photo.tone import luma

NOISE_SCALES = 3


def conv_relu(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, padding=1), nn.ReLU())


def shuffling_up(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1), nn.Upsample(scale_factor=2))


class Denoiser(nn.Module):
    """Works at a half, a quarter and an eighth of the size, with no normalization, so tiles equal the whole.

    `grain` is (N, 6): the photo's mean colour, and the deviation of its noise at three scales.
    """

    MULTIPLE = 8
    REACH = 32  # pixels that an output depends on, to each side

    def __init__(self, half: int = 24, quarter: int = 32, eighth: int = 64) -> None:
        super().__init__()
        self.enter = conv_relu(12 + 1 + NOISE_SCALES, half)
        self.to_quarter = nn.Sequential(conv_relu(half, quarter, 2), conv_relu(quarter, quarter))
        self.to_eighth = nn.Sequential(conv_relu(quarter, eighth, 2), conv_relu(eighth, eighth))
        self.from_eighth = shuffling_up(eighth, quarter)
        self.from_quarter = nn.Sequential(conv_relu(quarter, quarter), shuffling_up(quarter, half))
        self.merge = conv_relu(half, half)
        self.leave = nn.Conv2d(half + 16, 12, 1)
        nn.init.zeros_(self.leave.weight)

    def forward(self, image: Tensor, grain: Tensor) -> Tensor:
        colour, noise = grain[:, :, None, None].split([3, NOISE_SCALES], 1)
        unit = 0.04 + 4 * noise.mean(1, True)
        cells = F.pixel_unshuffle((image - colour) / unit, 2)
        brightness = 3 * (F.avg_pool2d(luma(image), 2).clamp(min=0) + 0.002).sqrt() - 1.5
        levels = (0.7 * torch.log(noise + 0.001) + 3).expand(-1, -1, *cells.shape[2:])
        inputs = torch.cat([cells, brightness, levels], 1)
        half = self.enter(inputs)
        quarter = self.to_quarter(half)
        quarter = quarter + self.from_eighth(self.to_eighth(quarter))
        half = self.merge(half + self.from_quarter(quarter))
        return image + F.pixel_shuffle(self.leave(torch.cat([half, inputs], 1)), 2) * (0.25 * unit)
