"""Half precision for the convolutions of a graph, where that does not show."""

import copy
from dataclasses import replace

import torch
from torch import Tensor, nn

from hazecli.nets.graph import Graph

LEAST_DECIBELS = 50.0


def halved(module: nn.Module) -> nn.Module:
    """A copy whose learned convolutions work in float16. They give a correction, which is added in float32."""
    module = copy.deepcopy(module)
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d):
            layer.half().register_forward_pre_hook(lambda _, inputs: inputs[0].half())
    return module


@torch.inference_mode()
def halved_if_equal(graph: Graph, device: str) -> Graph:
    """The graph in half precision if that matches float32 on random pixels; else the graph as it is."""
    if not (graph.may_halve and isinstance(graph.function, nn.Module)):
        return graph
    half, seeded = halved(graph.function), torch.Generator().manual_seed(0)
    probe: list[Tensor] = [torch.rand(x.shape, generator=seeded).to(device) for x in graph.example.values()]
    decibels = -10 * (half(*probe) - graph.function(*probe)).square().mean().log10()
    return replace(graph, function=half, may_halve=False) if decibels >= LEAST_DECIBELS else graph
