"""The two-stage polarization models."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from hazecli.nets.graph import PLANE, Graph, Network, mapped_graph
from hazecli.nets.layers import enlarge
from hazecli.nets.polar.dehaze import DehazingModule
from hazecli.nets.polar.enhance import EnhancementModule
from hazecli.nets.polar.fog_maps import FOG_MAPS, GUIDE_SCALE, Stage2, guided_maps, remove_fog
from hazecli.nets.polar.lean_enhance import LeanEnhancement
from hazecli.nets.polar.published import PublishedDehazing
from hazecli.nets.polar.smooth_dehaze import SmoothDehazing

Stage1 = EnhancementModule | LeanEnhancement


def stage_1(widths: Sequence[int], airlight_gate: bool, lean: bool, ranks: Sequence[int] | None) -> Stage1:
    return LeanEnhancement(widths) if lean else EnhancementModule(widths, airlight_gate, ranks)


def tiled_graph(stage: Stage1 | PublishedDehazing, name: str, planes: int, margin: int | None = None) -> Graph:
    """Its tiles overlap by the stage's reach, unless a `margin` is given."""
    margin = math.ceil((stage.reach if margin is None else margin) / stage.multiple) * stage.multiple
    example = {name: torch.rand(1, planes, 3 * stage.multiple, 4 * stage.multiple), "exposure": torch.rand(1, 2)}
    return Graph(stage, example, {name: PLANE}, may_halve=planes == 1, margin=margin, multiple=stage.multiple)


class TwoStage(Network):
    """Stage 1 runs at full size. Stage 2 reads a thumbnail of `size` pixels, and its maps are applied at full size.

    Without `follows_depth`, stage 2 is that of releases 0.1 to 0.3, to which alone `refining` applies. `lean` chooses
    another stage 1, to which `airlight_gate` and `enhance_ranks` do not apply. `fog_caution` is taken from the logit of
    fog, since the detector is too sure of itself on real frames. `enhance_margin` replaces the margin of stage 1's
    tiles: trained on small crops, it makes next to no use of the far end of its reach.
    """

    def __init__(
        self,
        size: int,
        enhance_widths: Sequence[int],
        dehaze_widths: Sequence[int],
        airlight_gate: bool = False,
        refining: bool = False,
        follows_depth: bool = False,
        lean: bool = False,
        fog_caution: float = 0.0,
        enhance_ranks: Sequence[int] | None = None,
        enhance_margin: int | None = None,
    ) -> None:
        super().__init__()
        self.size, self.follows_depth, self.enhance_margin = size, follows_depth, enhance_margin
        self.enhancement = stage_1(enhance_widths, airlight_gate, lean, enhance_ranks)
        self.dehazing: Stage2 = (
            DehazingModule(dehaze_widths) if follows_depth else SmoothDehazing(dehaze_widths, refining)
        )
        self.dehazing.caution = fog_caution

    @staticmethod
    def defog(stokes: Tensor, maps: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        return remove_fog(stokes, enlarge(maps, rows, columns))

    def graphs(self) -> dict[str, Graph]:
        graphs = {
            "enhance": tiled_graph(self.enhancement, "mosaic", 1, self.enhance_margin),
            "fog": Graph(self.dehazing, {"copy": torch.rand(1, 3, self.size, self.size)}),
            "defog": mapped_graph(self.defog, FOG_MAPS),
        }
        if self.follows_depth:
            side = self.size // 2
            maps, guide = torch.rand(1, FOG_MAPS, side, side), torch.rand(1, 3, *[GUIDE_SCALE * side] * 2)
            graphs["upsample"] = Graph(guided_maps, {"maps": maps + 1, "guide": guide})
        return graphs


class PublishedTwoStage(Network):
    """Both stages run at full size, and stage 2 reconstructs the images themselves."""

    def __init__(
        self,
        enhance_widths: Sequence[int],
        dehaze_widths: Sequence[int],
        airlight_gate: bool = False,
        lean: bool = False,
        enhance_ranks: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        self.enhancement = stage_1(enhance_widths, airlight_gate, lean, enhance_ranks)
        self.dehazing = PublishedDehazing(dehaze_widths)

    def graphs(self) -> dict[str, Graph]:
        return {
            "enhance": tiled_graph(self.enhancement, "mosaic", 1),
            "dehaze": tiled_graph(self.dehazing, "stokes", 3),
        }
