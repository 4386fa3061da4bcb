"""Writing a trained network as a model folder that `--model` runs."""

import logging
import warnings
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor, nn
from torch.export import Dim

from hazecli.files.atomic import write_whole
from hazecli.nets.graph import Graph, Network
from hazecli.runtime.records import RECORD, WEIGHTS, Record, checksum, graph_specs

OPSET = 18


class GraphModule(nn.Module):
    """A graph's function as a module that owns the weights."""

    def __init__(self, network: Network, graph: Graph) -> None:
        super().__init__()
        self.network, self.graph = network, graph

    def forward(self, *inputs: Tensor) -> Tensor | tuple[Tensor, ...]:
        return self.graph.function(*inputs)


def free_sizes(graph: Graph, input_name: str) -> dict[int, Any]:
    """By axis. Told that they are whole multiples, ONNX Runtime sees which sizes are equal, and fuses more sums."""
    axes = graph.free_axes.get(input_name, {})
    return {axis: graph.multiple * Dim(size) if graph.multiple > 1 else Dim.DYNAMIC for axis, size in axes.items()}


def to_onnx(network: Network, graph: Graph) -> bytes:
    shapes = tuple(free_sizes(graph, name) for name in graph.example)
    for library in ("torch.onnx", "onnxscript"):
        logging.getLogger(library).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            GraphModule(network, graph).eval(),
            tuple(graph.example.values()),
            input_names=list(graph.example),
            dynamic_shapes=(shapes,),
            opset_version=OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for part in (model.graph, *model.graph.node, *model.graph.value_info, *model.graph.initializer):
        part.ClearField("metadata_props")  # stack traces, with the paths of this computer
    for part in (*model.graph.input, *model.graph.output):
        part.ClearField("metadata_props")
    return model.SerializeToString()


def export(network: Network, folder: Path, **description: Any) -> Record:
    """`description` has the fields of the record but its checksums and graphs. The record is written last."""
    network = network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    contents = {f"{name}.onnx": to_onnx(network, graph) for name, graph in network.graphs().items()}
    contents[WEIGHTS] = save({name: tensor.contiguous() for name, tensor in network.state_dict().items()})
    checksums = {name: checksum(data) for name, data in contents.items()}
    record = Record(checksums=checksums, graphs=graph_specs(network.description()), **description)
    for name, content in (contents | {RECORD: record.to_json().encode()}).items():
        write_whole(folder / name, content)
    return record
