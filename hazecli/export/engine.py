"""An engine that copies a model's graphs into the export, where another engine would run them."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np
from numpy.typing import DTypeLike

from hazecli.export import filters, operators, shapes  # noqa: F401 (they register their translations)
from hazecli.export.builder import Builder
from hazecli.export.folding import folded, shape_of, with_input_shapes
from hazecli.export.traced import Traced, traced
from hazecli.imaging.pixels import Planes, to_planes, white_level
from hazecli.runtime.records import StoredModel


class TracingEngine:
    device, provider = "graph", "ONNX"
    working, upload = staticmethod(nullcontext), staticmethod(to_planes)

    def __init__(self, model: StoredModel) -> None:
        self.model, self.builder = model, Builder()

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int]) -> Planes:
        dtype = np.dtype(dtype)
        return Traced(self.builder, self.builder.input(name, dtype, shape), tuple(shape), dtype)

    def output(self, name: str, value: Planes) -> None:
        self.builder.output(name, value.name, value.dtype, value.shape)

    def run(self, graph: str, *inputs: Planes) -> list[Planes]:
        batches = [x[None] for x in traced(*inputs)]
        model = folded(with_input_shapes(self.model.read(f"{graph}.onnx"), [x.shape for x in batches]))
        names = self.builder.insert(model.graph, [x.name for x in batches])
        return [
            Traced(self.builder, name, shape_of(slot)) for name, slot in zip(names, model.graph.output, strict=True)
        ]

    def apply(self, graph: str, *inputs: Planes) -> Planes:
        return self.run(graph, *inputs)[0][0]

    def download(self, planes: Planes, dtype: DTypeLike) -> Planes:
        return (planes.clip(0, 1) * white_level(dtype) + 0.5).transpose(1, 2, 0).astype(dtype)

    def release(self, graph: str) -> None:
        """It keeps none."""
