"""MobileNetV3-Small (Howard et al., 2019) with its batch normalization folded in: what a photo shows, from ImageNet."""

from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor, nn

STEM_WIDTH = 16


@dataclass(frozen=True)
class Shape:
    kernel: int
    hidden: int
    outputs: int
    squeezed: int  # width of the squeeze and excitation, or 0
    stride: int = 1


STAGES = (
    (Shape(3, 16, 16, 8, 2),),
    (Shape(3, 72, 24, 0, 2), Shape(3, 88, 24, 0)),
    (Shape(5, 96, 40, 24, 2), Shape(5, 240, 40, 64), Shape(5, 240, 40, 64)),
    (Shape(5, 120, 48, 32), Shape(5, 144, 48, 40)),
    (Shape(5, 288, 96, 72, 2), Shape(5, 576, 96, 144), Shape(5, 576, 96, 144)),
)
TAPS = (1, 3, 4)  # the stages that end at an eighth, a sixteenth and a thirty-second of the size
TAP_WIDTHS = tuple(STAGES[n][-1].outputs for n in TAPS)


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, shape: Shape) -> None:
        super().__init__()
        hidden = shape.hidden
        self.expand = nn.Conv2d(inputs, hidden, 1) if hidden != inputs else None
        self.depthwise = nn.Conv2d(hidden, hidden, shape.kernel, shape.stride, shape.kernel // 2, groups=hidden)
        self.squeeze = nn.Conv2d(hidden, shape.squeezed, 1) if shape.squeezed else None
        self.excite = nn.Conv2d(shape.squeezed, hidden, 1) if shape.squeezed else None
        self.project = nn.Conv2d(hidden, shape.outputs, 1)
        self.activation = nn.Hardswish() if shape.kernel == 5 else nn.ReLU()
        self.skips = shape.stride == 1 and inputs == shape.outputs

    def forward(self, x: Tensor) -> Tensor:
        y = self.activation(self.depthwise(self.activation(self.expand(x)) if self.expand else x))
        if self.squeeze and self.excite:
            y = y * F.hardsigmoid(self.excite(F.relu(self.squeeze(y.mean((2, 3), True)))))
        return x + self.project(y) if self.skips else self.project(y)


class MobileNet(nn.Module):
    """A standardized photo gives the features of `TAPS`. The weights are frozen."""

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.stages, width = nn.Conv2d(3, STEM_WIDTH, 3, 2, 1), nn.ModuleList(), STEM_WIDTH
        for shapes in STAGES:
            inputs = (width, *(shape.outputs for shape in shapes[:-1]))
            self.stages.append(nn.Sequential(*map(InvertedResidual, inputs, shapes, strict=True)))
            width = shapes[-1].outputs
        self.requires_grad_(False)

    def forward(self, x: Tensor) -> list[Tensor]:
        x, features = F.hardswish(self.stem(x)), []
        for stage in self.stages:
            features.append(x := stage(x))
        return [features[n] for n in TAPS]
