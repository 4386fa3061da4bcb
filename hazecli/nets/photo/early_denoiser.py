"""The denoiser of the models that releases 0.1 to 0.4 stored."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.graph import in_float32
from hazecli.nets.layers import perceptron
from hazecli.nets.photo.denoiser import NOISE_SCALES, shuffling_up

HALF, QUARTER, EIGHTH = 24, 32, 64  # channels at those shares of the size


def conv_relu(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, padding=1), nn.ReLU())


class EarlyDenoiser(nn.Module):
    """Works at a half, a quarter and an eighth of the size, with no normalization, so tiles equal the whole.

    Beside the image (N, 3, H, W) it takes statistics of the whole photo (N, 6 or 9): the mean colour, the deviation of
    the noise at three scales, and with `chroma_noise` that of the chroma at three scales.
    """

    MULTIPLE = 8
    MARGIN = 32  # pixels that an output depends on, to each side

    def __init__(self, chroma_noise: bool = False) -> None:
        super().__init__()
        self.statistics = 3 + NOISE_SCALES * (1 + chroma_noise)
        self.enter = conv_relu(12 + 1 + NOISE_SCALES, HALF)
        self.to_quarter = nn.Sequential(conv_relu(HALF, QUARTER, 2), conv_relu(QUARTER, QUARTER))
        self.to_eighth = nn.Sequential(conv_relu(QUARTER, EIGHTH, 2), conv_relu(EIGHTH, EIGHTH))
        self.from_eighth = shuffling_up(EIGHTH, QUARTER)
        self.from_quarter = nn.Sequential(conv_relu(QUARTER, QUARTER), shuffling_up(QUARTER, HALF))
        self.merge = conv_relu(HALF, HALF)
        self.leave = nn.Conv2d(HALF + 16, 12, 1)
        nn.init.zeros_(self.leave.weight)
        self.unshuffling = nn.Buffer(torch.eye(12).reshape(12, 3, 2, 2), persistent=False)
        self.averaging = nn.Buffer(torch.full((1, 3, 2, 2), 1 / 12), persistent=False)
        self.conditioning = perceptron(self.statistics, HALF + QUARTER, 64) if chroma_noise else None
        for parameter in self.conditioning[-1].parameters() if self.conditioning else ():
            nn.init.zeros_(parameter)

    def encode(self, inputs: Tensor, colour: Tensor, levels: Tensor) -> tuple[Tensor, Tensor]:
        """Features at a half and a quarter of the size, with each channel weighted by the kind of noise."""
        if self.conditioning is None:
            return (half := self.enter(inputs)), self.to_quarter(half)
        told = torch.cat([2 * colour - 1, 0.7 * torch.log(levels + 0.0005) + 3.3], 1)
        fine, coarse = (1 + self.conditioning(told)).split([HALF, QUARTER], 1)
        return (half := self.enter(inputs) * fine), self.to_quarter(half) * coarse

    def forward(self, image: Tensor, statistics: Tensor) -> Tensor:
        colour, levels = statistics[:, :, None, None].split([3, self.statistics - 3], 1)
        noise = levels[:, :NOISE_SCALES]
        unit = 0.04 + 4 * noise.mean(1, True)
        with in_float32(image):  # as convolutions these two are faster in ONNX Runtime
            cells = F.conv2d((image - colour) / unit, self.unshuffling, stride=2)
            brightness = 3 * (F.conv2d(image, self.averaging, stride=2).clamp(min=0) + 0.002).sqrt() - 1.5
        noise_planes = (0.7 * torch.log(noise + 0.001) + 3).expand(-1, -1, *cells.shape[2:])
        inputs = torch.cat([cells, brightness, noise_planes], 1)
        half, quarter = self.encode(inputs, colour, levels)
        quarter = quarter + self.from_eighth(self.to_eighth(quarter))
        half = self.merge(half + self.from_quarter(quarter))
        of_features, of_inputs = self.leave.weight.split([HALF, inputs.shape[1]], 1)  # which saves joining the two
        correction = F.conv2d(half.to(of_features.dtype), of_features, self.leave.bias)
        correction = correction + F.conv2d(inputs.to(of_inputs.dtype), of_inputs)
        return image + F.pixel_shuffle(correction * (0.25 * unit), 2)
