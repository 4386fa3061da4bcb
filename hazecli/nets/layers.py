"""Layers that the photo and the polarization networks share."""

from torch import Tensor, nn


def perceptron(inputs: int, outputs: int, hidden: int = 128) -> nn.Sequential:
    """Two layers that work on each place of (N, inputs, H, W) alone."""
    return nn.Sequential(nn.Conv2d(inputs, hidden, 1), nn.SiLU(), nn.Conv2d(hidden, outputs, 1))


def enlarge(maps: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Interpolate maps (N, C, h, w) with the weights `rows` (N, H, h) and `columns` (N, W, w)."""
    return rows[:, None] @ (maps @ columns[:, None].mT)
