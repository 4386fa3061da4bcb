"""Layers that the photo and the polarization networks share."""

import torch.nn.functional as F
from torch import Tensor, nn


def perceptron(inputs: int, outputs: int, hidden: int = 128) -> nn.Sequential:
    """Two layers that work on each place of (N, inputs, H, W) alone."""
    return nn.Sequential(nn.Conv2d(inputs, hidden, 1), nn.SiLU(), nn.Conv2d(hidden, outputs, 1))


def conv3x3(inputs: int, outputs: int, rank: int = 0) -> nn.Module:
    """With a `rank` over 0 it is factored into a 3x1 and a 1x3 convolution, with so many channels between them.

    That is two thirds of the work at a rank equal to the width, and a third at half of it (Jaderberg et al., 2014).
    """
    if not rank:
        return nn.Conv2d(inputs, outputs, 3, padding=1)
    return nn.Sequential(
        nn.Conv2d(inputs, rank, (3, 1), padding=(1, 0), bias=False), nn.Conv2d(rank, outputs, (1, 3), padding=(0, 1))
    )


def enlarge(maps: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Interpolate maps (N, C, h, w) with the weights `rows` (N, H, h) and `columns` (N, W, w)."""
    return rows[:, None] @ (maps @ columns[:, None].mT)


def doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2, mode="bilinear")


def shuffled(cells: Tensor) -> Tensor:
    """`pixel_shuffle` by 2. As two moves of one axis each, ONNX Runtime does it six times as fast."""
    count, channels, height, width = cells.shape
    rows = cells.reshape(-1, 2, height * width).transpose(1, 2).reshape(-1, 2, height, 2 * width)
    return rows.transpose(1, 2).reshape(count, channels // 4, 2 * height, 2 * width)
