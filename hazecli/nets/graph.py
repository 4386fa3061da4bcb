"""How a model says which functions it offers to the runtime."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

PLANE = {2: "height", 3: "width"}


def in_float32(x: Tensor) -> torch.autocast:
    """Keeps float32 under mixed precision, for arithmetic on pixels, whose small differences bfloat16 would lose."""
    return torch.autocast(x.device.type, enabled=False)


@dataclass(frozen=True)
class Graph:
    """A function that becomes one ONNX file, and that the torch backend calls directly."""

    function: Callable[..., Tensor | tuple[Tensor, ...]]
    example: Mapping[str, Tensor]  # the inputs, in order
    free_axes: Mapping[str, Mapping[int, str]] = field(default_factory=dict)  # input: {axis: name of its size}
    may_halve: bool = False  # its convolutions only give a correction, so a GPU may run them in half precision
    margin: int = 0  # pixels around a tile that its result depends on, if its edges lie at whole multiples
    multiple: int = 1  # of the height and width that it takes

    def description(self) -> dict[str, Any]:
        """What a model's record says of the graph."""
        inputs = {
            name: [None if axis in self.free_axes.get(name, ()) else size for axis, size in enumerate(tensor.shape)]
            for name, tensor in self.example.items()
        }
        return {"inputs": inputs, "margin": self.margin, "multiple": self.multiple}


def mapped_graph(function: Callable[[Tensor, Tensor, Tensor, Tensor], Tensor], maps: int) -> Graph:
    """The graph of a function of a three-plane tile, coarse maps, and the spline weights that enlarge them."""
    shapes = {"image": (1, 3, 48, 64), "maps": (1, maps, 5, 6), "rows": (1, 48, 5), "columns": (1, 64, 6)}
    free_axes = {
        "image": PLANE,
        "maps": {2: "map_height", 3: "map_width"},
        "rows": {1: "height", 2: "map_height"},
        "columns": {1: "width", 2: "map_width"},
    }
    return Graph(function, {name: torch.rand(shape) for name, shape in shapes.items()}, free_axes)


class Network(nn.Module):
    """A trainable model. Its constructor takes the `config` of its record as keywords."""

    def graphs(self) -> dict[str, Graph]:
        raise NotImplementedError

    def description(self) -> dict[str, dict[str, Any]]:
        """The "graphs" of its record."""
        return {name: graph.description() for name, graph in self.graphs().items()}
