"""MKoIE: an encoder, task-oriented node learning (TNL) and a decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from hazecli.nets.photo.blocks import MRFE, ConvLayer, ResidualLearningBlock, SelfAttention, enlarging
from hazecli.tasks import TASKS

ID, LLIE, NHIE = range(len(TASKS))


@dataclass(frozen=True)
class Dimensions:
    """The sizes of an MKoIE. The defaults are the published ones; `tnl` and `mrfe` are the paper's ablations."""

    widths: Sequence[int] = (16, 32, 64)  # at full, half and quarter size
    node_width: int = 128  # at an eighth
    encoder_layers: int = 3  # convolutions in a residual learning block
    decoder_layers: int = 3
    tnl: bool = True
    mrfe: bool = True


class Encoder(nn.Module):
    """A residual learning block at each size; returns the features of all sizes, largest first."""

    def __init__(self, dimensions: Dimensions) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            ResidualLearningBlock(width, dimensions.encoder_layers) for width in dimensions.widths
        )
        self.downs = nn.ModuleList(nn.Conv2d(a, b, 2, stride=2) for a, b in pairwise(dimensions.widths))

    def forward(self, x: Tensor) -> list[Tensor]:
        levels = [self.blocks[0](x)]
        for index, down in enumerate(self.downs):
            levels.append(self.blocks[index + 1](down(levels[-1])))
        return levels


class Decoder(nn.Module):
    """The encoder mirrored, with its features added back at each size."""

    def __init__(self, dimensions: Dimensions) -> None:
        super().__init__()
        widths = dimensions.widths[::-1]
        self.blocks = nn.ModuleList(ResidualLearningBlock(width, dimensions.decoder_layers) for width in widths)
        self.ups = nn.ModuleList([nn.Identity(), *(enlarging(a, b) for a, b in pairwise(widths))])

    def forward(self, x: Tensor, levels: list[Tensor]) -> Tensor:
        for up, block, skip in zip(self.ups, self.blocks, reversed(levels), strict=True):
            x = block(up(x) + skip)
        return x


class Node(nn.Module):
    """Eq. 4 and 5: M4(up(M3(M2(down(M1(x))))))."""

    def __init__(self, dimensions: Dimensions) -> None:
        super().__init__()
        outer, inner = dimensions.widths[-1], dimensions.node_width
        block = MRFE if dimensions.mrfe else nn.Identity
        self.encoder = nn.Sequential(block(outer), nn.Conv2d(outer, inner, 2, stride=2), block(inner))
        self.decoder = nn.Sequential(block(inner), enlarging(inner, outer), block(outer))

    def forward(self, x: Tensor) -> Tensor:
        return self.decoder(self.encoder(x))


class TaskSpecificModule(nn.Module):
    """Eq. 3: each task has its own function of the encoder's features."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.functions = nn.ModuleList(ConvLayer(width, width) for _ in TASKS)

    def forward(self, encoded: Tensor, task: int) -> Tensor:
        return self.functions[task](encoded)


class TaskOrientedNodeLearning(nn.Module):
    """Algorithm 2: a node a task, the night node fed by a learned blend of the other two (Eq. 6)."""

    def __init__(self, dimensions: Dimensions) -> None:
        super().__init__()
        self.tsm = TaskSpecificModule(dimensions.widths[-1])
        self.nodes = nn.ModuleList(Node(dimensions) for _ in TASKS)
        self.attention = nn.ModuleList(SelfAttention(dimensions.widths[-1]) for _ in (ID, LLIE))
        self.alpha_logit = nn.Parameter(torch.zeros(1))

    def forward(self, encoded: Tensor, task: int) -> Tensor:
        x = self.tsm(encoded, task)
        if task == NHIE:
            day, dark = (self.attention[other](self.nodes[other](x), x) for other in (ID, LLIE))
            alpha = torch.sigmoid(self.alpha_logit)
            x = alpha * dark + (1 - alpha) * day
        return self.nodes[task](x)


class SingleNode(nn.Module):
    """The ablation of Fig. 9: one node does every task."""

    def __init__(self, dimensions: Dimensions) -> None:
        super().__init__()
        self.node = Node(dimensions)

    def forward(self, encoded: Tensor, task: int) -> Tensor:
        return self.node(encoded)


class MKoIE(nn.Module):
    """Features in, features out, `widths[0]` of each. Height and width are multiples of 8."""

    def __init__(self, dimensions: Dimensions) -> None:
        super().__init__()
        self.encoder = Encoder(dimensions)
        self.tnl = TaskOrientedNodeLearning(dimensions) if dimensions.tnl else SingleNode(dimensions)
        self.decoder = Decoder(dimensions)

    def route(self, encoded: Tensor, tasks: Sequence[int]) -> Tensor:
        """The nodes' output for a batch that has one equal, consecutive share for each of `tasks`."""
        return torch.cat([self.tnl(share, task) for share, task in zip(encoded.chunk(len(tasks)), tasks, strict=True)])

    def forward(self, x: Tensor, tasks: Sequence[int]) -> Tensor:
        levels = self.encoder(x)
        return self.decoder(self.route(levels[-1], tasks), levels)
