"""The two presets of MKoIE: the bundled one and the published one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from hazecli.nets.graph import PLANE, Graph, Network, mapped_graph
from hazecli.nets.layers import enlarge
from hazecli.nets.photo.curve import MAPS, apply_maps, protect_highlights
from hazecli.nets.photo.denoiser import Denoiser
from hazecli.nets.photo.early_denoiser import EarlyDenoiser
from hazecli.nets.photo.mkoie import Dimensions, MKoIE
from hazecli.nets.photo.tone import ToneNet
from hazecli.tasks import TASKS


class BundledMKoIE(Network):
    """MKoIE on a thumbnail of `size` pixels predicts maps; a local denoiser and the maps do the full-size work.

    `recognizing` adds a frozen MobileNet. `protected` keeps small lights from swaying the maps, grey pictures grey, and
    highlights from burning. Without `denoiser_widths` the denoiser is that of releases 0.1 to 0.4, to which
    `chroma_noise` applies in place of `denoiser_ranks` and `denoiser_packed`.
    """

    def __init__(
        self,
        size: int = 128,
        recognizing: bool = False,
        protected: bool = False,
        chroma_noise: bool = False,
        denoiser_widths: Sequence[int] | None = None,
        denoiser_ranks: Sequence[int] | None = None,
        denoiser_packed: int = 0,
        **dimensions: Any,
    ) -> None:
        super().__init__()
        self.size = size
        self.tone = ToneNet(Dimensions(**dimensions), recognizing, protected)
        self.denoiser = (
            Denoiser(denoiser_widths, denoiser_ranks, denoiser_packed)
            if denoiser_widths
            else EarlyDenoiser(chroma_noise)
        )

    def develop(self, image: Tensor, maps: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        return self.finished(image, apply_maps(image, enlarge(maps, rows, columns)))

    def finished(self, image: Tensor, restored: Tensor) -> Tensor:
        return protect_highlights(image, restored) if self.tone.protected else restored

    def graphs(self) -> dict[str, Graph]:
        tile = {"image": torch.rand(1, 3, 48, 64), "grain": torch.rand(1, self.denoiser.statistics)}
        return {
            "tone": Graph(self.tone, {"copy": torch.rand(1, 3, self.size, self.size)}),
            "denoise": Graph(
                self.denoiser,
                tile,
                {"image": PLANE},
                may_halve=True,
                margin=self.denoiser.MARGIN,
                multiple=self.denoiser.MULTIPLE,
            ),
            "develop": mapped_graph(self.develop, MAPS),
        }


class PublishedMKoIE(Network):
    """The paper's layout: the whole photo goes through MKoIE at full size.

    One thing is added: the input skips to the output, so that an untrained network changes nothing.
    """

    def __init__(self, **dimensions: Any) -> None:
        super().__init__()
        sizes = Dimensions(**dimensions)
        self.head = nn.Conv2d(3, sizes.widths[0], 3, padding=1)
        self.mkoie = MKoIE(sizes)
        self.tail = nn.Conv2d(sizes.widths[0], 3, 3, padding=1)
        nn.init.zeros_(self.tail.weight)

    def forward(self, image: Tensor, tasks: Sequence[int]) -> Tensor:
        return image + self.tail(self.mkoie(self.head(image), tasks))

    def graphs(self) -> dict[str, Graph]:
        example = {"image": torch.rand(1, 3, 48, 64)}
        return {
            task: Graph(partial(self, tasks=[n]), example, {"image": PLANE}, multiple=8) for n, task in enumerate(TASKS)
        }
