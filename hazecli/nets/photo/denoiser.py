"""The local half of the bundled photo model: a small U-Net that takes the noise out before the maps amplify it."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.graph import in_float32
from hazecli.nets.layers import conv3x3, shuffled

NOISE_SCALES = 3
COLOUR_PLANES = 12  # of a cell: three colours at four places
CELL_PLANES = 16  # those, the brightness, and spare ones
HIDDEN = 64


def shuffling_up(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 1), nn.Upsample(scale_factor=2))


def cell_kernel() -> Tensor:
    """(CELL_PLANES, 4, 2, 2): it unshuffles three planes and averages the fourth."""
    kernel = torch.zeros(CELL_PLANES, 4, 2, 2)
    kernel[:COLOUR_PLANES, :3], kernel[COLOUR_PLANES, 3] = torch.eye(COLOUR_PLANES).reshape(-1, 3, 2, 2), 1 / 4
    return kernel


class Level(nn.Module):
    """Halves the size. What the photo's statistics `told` weighs each channel."""

    def __init__(self, inputs: int, outputs: int, rank: int, window: int = 2) -> None:
        super().__init__()
        self.down, self.conv = nn.Conv2d(inputs, outputs, window, stride=2), conv3x3(outputs, outputs, rank)
        self.weighing = nn.Conv2d(HIDDEN, outputs, 1)
        nn.init.zeros_(self.weighing.weight)

    def forward(self, x: Tensor, told: Tensor) -> Tensor:
        x = F.relu(self.down(x))
        return (x + F.relu(self.conv(x))) * (1 + self.weighing(told))


class Denoiser(nn.Module):
    """`widths` channels at a half, a quarter and an eighth of the size, with no normalization: tiles equal the whole.

    Beside the image (N, 3, H, W) it takes statistics of the whole photo (N, 9): the mean colour, and the deviations of
    the noise and of its chroma at three scales each.

    `ranks` make it lighter. They factor the 3x3 convolutions at the quarter and the eighth. And the cells of 2x2 pixels
    are shifted by a pixel, so that each place at the half size lies between four, and 2x2 convolutions serve there.

    With `packed` over 0 it is lighter still. The cells are projected to so many planes, which the half and the quarter
    size both read, and the half size corrects as many.

    ONNX Runtime convolves blocks of 8 or 16 channels, and reorders them for a product. So widths are best multiples of
    16, and at the half size, where reordering costs most, the statistics weigh nothing.
    """

    MULTIPLE = 8
    MARGIN = 24  # pixels that an output depends on, to each side
    statistics = 3 + 2 * NOISE_SCALES

    def __init__(self, widths: Sequence[int], ranks: Sequence[int] | None = None, packed: int = 0) -> None:
        super().__init__()
        half, quarter, eighth = widths
        quarter_rank, eighth_rank = ranks or (0, 0)
        self.shift, self.packed = 1 if ranks or packed else 0, packed
        planes = packed or CELL_PLANES
        self.cell_kernel = nn.Buffer(cell_kernel(), persistent=False)
        self.reading = nn.Sequential(nn.Conv2d(3 + self.statistics, HIDDEN, 1), nn.SiLU())
        if packed:
            self.packing = nn.Conv2d(CELL_PLANES, packed, 1, bias=False)
        self.analysis = nn.Conv2d(planes, half, 3 - self.shift, padding=1 - self.shift)
        self.quarter = Level(packed, quarter, quarter_rank, 3) if packed else Level(half, quarter, quarter_rank)
        self.eighth = Level(quarter, eighth, eighth_rank)
        self.up_to_quarter, self.up_to_half = shuffling_up(eighth, quarter), shuffling_up(quarter, half)
        self.mixing = conv3x3(quarter, quarter, quarter_rank)
        self.synthesis = nn.Conv2d(half, planes, 3 - self.shift, padding=1)
        if packed:
            self.unpacking = nn.Conv2d(packed, CELL_PLANES, 1, bias=False)
        self.skip = nn.Conv2d(CELL_PLANES, CELL_PLANES, 1, bias=False)
        for layer in (self.synthesis, self.skip):
            nn.init.zeros_(layer.weight)

    def of_cells(self, planes: Tensor, weight: Tensor) -> Tensor:
        """A 1x1 convolution of the cells of `planes`, in one step with making them."""
        planes, cells = planes.to(weight.dtype), self.cell_kernel.to(weight.dtype)  # which is half on some GPUs
        kernel = (weight.flatten(1) @ cells.flatten(1)).unflatten(1, cells.shape[1:])
        return F.conv2d(planes, kernel, stride=2, padding=self.shift)

    def forward(self, image: Tensor, statistics: Tensor) -> Tensor:
        colour, levels = statistics[:, :, None, None].split([3, 2 * NOISE_SCALES], 1)
        unit = 0.04 + 4 * levels[:, :NOISE_SCALES].mean(1, True)
        told = self.reading(torch.cat([2 * colour - 1, colour.abs().sqrt(), 0.7 * torch.log(levels + 0.0005) + 3.3], 1))
        with in_float32(image):
            brightness = 3 * (image[:, 1:2].clamp(min=0) + 0.002).sqrt() - 1.5
            planes = torch.cat([(image - colour) / unit, brightness], 1)
        if self.packed:
            projected = self.of_cells(planes, self.packing.weight)
            half, quarter = self.analysis(projected), self.quarter(projected, told)
        else:
            half = F.relu(self.analysis(F.conv2d(planes, self.cell_kernel, stride=2, padding=self.shift)))
            quarter = self.quarter(half, told)
        quarter = F.relu(self.mixing(quarter + self.up_to_quarter(self.eighth(quarter, told))))
        half = F.relu(half + self.up_to_half(quarter))
        learnt = self.synthesis(half)
        learnt = F.conv2d(learnt, self.unpacking.weight[:COLOUR_PLANES]) if self.packed else learnt[:, :COLOUR_PLANES]
        correction = learnt + self.of_cells(planes, self.skip.weight[:COLOUR_PLANES])
        inner = slice(self.shift, -self.shift or None)
        return image + shuffled(correction)[:, :, inner, inner] * (0.25 * unit)
