"""An ONNX graph under construction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import compose, helper, numpy_helper

OPSET, IR_VERSION = 18, 8


class Builder:
    """Values are known by their names."""

    def __init__(self) -> None:
        self.graph = onnx.GraphProto(name="hazecli")
        self.weights: dict[bytes, str] = {}  # the name of each that was copied in, by its content

    def constant(self, array: np.ndarray) -> str:
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def integers(self, values: Sequence[int]) -> str:
        return self.constant(np.array(values, np.int64))

    def node(self, operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> str:
        """Adds a node, and gives its first output."""
        names = [f"{operator}_{len(self.graph.node)}_{n}" for n in range(outputs)]
        self.graph.node.append(helper.make_node(operator, inputs, names, names[0], **attributes))
        return names[0]

    def insert(self, graph: onnx.GraphProto, inputs: Sequence[str]) -> list[str]:
        """Copies in another graph, feeds it `inputs`, and gives its outputs. Equal weights are stored once."""
        graph = compose.add_prefix_graph(graph, f"graph_{len(self.graph.node)}/")
        for slot, name in zip(graph.input, inputs, strict=True):
            self.graph.node.append(helper.make_node("Identity", [name], [slot.name]))
        stored = {tensor.name: self.store(tensor) for tensor in graph.initializer}
        for node in graph.node:
            node.input[:] = [stored.get(name, name) for name in node.input]
        self.graph.node.extend(graph.node)
        return [stored.get(slot.name, slot.name) for slot in graph.output]

    def store(self, tensor: onnx.TensorProto) -> str:
        """The name of the first tensor with this content."""
        content = numpy_helper.from_array(numpy_helper.to_array(tensor)).SerializeToString()
        if content not in self.weights:
            self.weights[content] = tensor.name
            self.graph.initializer.append(tensor)
        return self.weights[content]

    def input(self, name: str, dtype: np.dtype, shape: Sequence[int]) -> str:
        """Declares an input, and gives it as float32."""
        self.graph.input.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape))
        return self.node("Cast", name, to=onnx.TensorProto.FLOAT)

    def output(self, name: str, value: str, dtype: np.dtype, shape: Sequence[int]) -> None:
        kind = helper.np_dtype_to_tensor_dtype(dtype)
        self.graph.node.append(helper.make_node("Cast", [value], [name], to=kind))
        self.graph.output.append(helper.make_tensor_value_info(name, kind, shape))

    def model(self) -> onnx.ModelProto:
        return helper.make_model(self.graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
