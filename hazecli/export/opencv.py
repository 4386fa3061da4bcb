"""Equivalent nodes for those that OpenCV's DNN module refuses or gets wrong, in version 4.13 or 5.1."""

import math
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from hazecli.export.builder import Builder
from hazecli.export.folding import pruned, shape_of


def attributes_of(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


class Rewriter(Builder):
    """Builds a graph's nodes again. `graph` has the shapes of all its values."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        super().__init__()
        self.constants = {constant.name: constant for constant in graph.initializer}
        self.shapes = {value.name: shape_of(value) for value in (*graph.input, *graph.value_info, *graph.output)}
        self.shapes |= {constant.name: tuple(constant.dims) for constant in graph.initializer}

    def replacement(self, node: onnx.NodeProto) -> str | None:
        """Adds nodes that give the output of `node`, and names the last value; None if it needs none."""
        kind, x, before, after = node.op_type, node.input[0], self.shapes[node.input[0]], self.shapes[node.output[0]]
        changed = [axis for axis in range(len(after)) if len(before) == len(after) and before[axis] != after[axis]]
        if kind == "Add" and before != self.shapes[node.input[1]] and not self.constants.keys() & {*node.input}:
            # 5.1 fuses it into a convolution as a residual, which may not broadcast
            small, large = sorted(node.input, key=lambda name: math.prod(self.shapes[name]))
            return self.node("Sub", large, self.node("Neg", small))
        if kind == "HardSigmoid":  # 5.1 takes it for part of a hard swish, whatever it then multiplies
            return self.node("Abs", self.node(kind, x, **attributes_of(node)))
        if kind in ("Squeeze", "Unsqueeze"):  # 4.13 takes one axis
            return self.node("Reshape", x, self.integers(after))
        if kind.startswith("Reduce") and len(changed) > 1:  # 4.13 can be wrong over several axes
            for axis in reversed(changed):
                x = self.node(kind, x, self.integers([axis]))
            return x
        if kind == "Expand" and changed:  # 4.13 fails on some shapes
            for axis in changed:
                ones = np.ones([size if n == axis else 1 for n, size in enumerate(after)], np.float32)
                x = self.node("Mul", x, self.constant(ones))
            return x
        if kind == "MatMul" and x in self.constants:  # 4.13 crashes if another product has it on the right
            return self.node(kind, self.constant(numpy_helper.to_array(self.constants[x])), node.input[1])
        return None


def for_opencv(model: onnx.ModelProto) -> onnx.ModelProto:
    rewriter = Rewriter(model.graph)
    for node in model.graph.node:
        if rewriter.replacement(node):
            rewriter.graph.node[-1].output[0] = node.output[0]
        else:
            rewriter.graph.node.append(node)
    model.graph.ClearField("node")
    model.graph.node.extend(rewriter.graph.node)
    model.graph.initializer.extend(rewriter.graph.initializer)
    return pruned(model)
