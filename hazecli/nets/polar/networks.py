"""The two-stage polarization model."""

from collections.abc import Sequence

import torch
from torch import Tensor

from hazecli.nets.graph import PLANE, Graph, Network, mapped_graph
from hazecli.nets.photo.tone import enlarge
from hazecli.nets.polar.dehaze import FOG_MAPS, DehazingModule, remove_fog
from hazecli.nets.polar.enhance import EnhancementModule


class TwoStage(Network):
    """Stage 1 runs at full size. Stage 2 reads a copy of `size` pixels, and its maps are applied at full size."""

    def __init__(
        self,
        size: int,
        enhance_widths: Sequence[int],
        dehaze_widths: Sequence[int],
        airlight_gate: bool = False,
        refining: bool = False,
    ) -> None:
        super().__init__()
        self.size = size
        self.enhancement = EnhancementModule(enhance_widths, airlight_gate)
        self.dehazing = DehazingModule(dehaze_widths, refining)

    @staticmethod
    def defog(stokes: Tensor, maps: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        return remove_fog(stokes, enlarge(maps, rows, columns))

    def graphs(self) -> dict[str, Graph]:
        frame = {"mosaic": torch.rand(1, 1, 48, 64), "exposure": torch.rand(1, 2)}
        return {
            "enhance": Graph(self.enhancement, frame, {"mosaic": PLANE}, may_halve=True),
            "fog": Graph(self.dehazing, {"copy": torch.rand(1, 3, self.size, self.size)}),
            "defog": mapped_graph(self.defog, FOG_MAPS),
        }
