"""The two presets of MKoIE: the bundled one and the published one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from hazecli.nets.graph import PLANE, Graph, Network, mapped_graph
from hazecli.nets.photo.denoiser import NOISE_SCALES, Denoiser
from hazecli.nets.photo.mkoie import Layout, MKoIE
from hazecli.nets.photo.tone import MAPS, ToneNet, apply_maps, enlarge
from hazecli.tasks import TASKS


class BundledMKoIE(Network):
    """MKoIE on a copy of `size` pixels predicts maps; a local denoiser and the maps do the full-size work."""

    def __init__(self, size: int = 128, recognizing: bool = False, **layout: Any) -> None:
        super().__init__()
        self.size = size
        self.tone = ToneNet(Layout(**layout), recognizing)
        self.denoiser = Denoiser()

    @staticmethod
    def develop(image: Tensor, maps: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        return apply_maps(image, enlarge(maps, rows, columns))

    def graphs(self) -> dict[str, Graph]:
        tile = {"image": torch.rand(1, 3, 48, 64), "grain": torch.rand(1, 3 + NOISE_SCALES)}
        return {
            "tone": Graph(self.tone, {"copy": torch.rand(1, 3, self.size, self.size)}),
            "denoise": Graph(self.denoiser, tile, {"image": PLANE}, may_halve=True),
            "develop": mapped_graph(self.develop, MAPS),
        }


class PublishedMKoIE(Network):
    """The paper's layout: the whole photo goes through MKoIE at full size."""

    def __init__(self, **layout: Any) -> None:
        super().__init__()
        sizes = Layout(**layout)
        self.head = nn.Conv2d(3, sizes.widths[0], 3, padding=1)
        self.mkoie = MKoIE(sizes)
        self.tail = nn.Conv2d(sizes.widths[0], 3, 3, padding=1)
        nn.init.zeros_(self.tail.weight)

    def forward(self, image: Tensor, tasks: Sequence[int]) -> Tensor:
        return image + self.tail(self.mkoie(self.head(image), tasks))

    def graphs(self) -> dict[str, Graph]:
        example = {"image": torch.rand(1, 3, 48, 64)}
        return {task: Graph(partial(self, tasks=[n]), example, {"image": PLANE}) for n, task in enumerate(TASKS)}
