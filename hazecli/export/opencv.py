"""Rewriting the nodes that OpenCV's DNN module fuses wrongly with a convolution before them (as of 5.1)."""

import math
from collections.abc import Iterator

import onnx
from onnx import helper

from hazecli.export.folding import shape_of

Shapes = dict[str, tuple[int, ...]]


def rewritten(node: onnx.NodeProto, shapes: Shapes) -> Iterator[onnx.NodeProto]:
    between = f"{node.output[0]}_rewritten"
    if node.op_type == "Add" and shapes[node.input[0]] != shapes[node.input[1]]:  # taken for a residual of one shape
        small, large = sorted(node.input, key=lambda name: math.prod(shapes[name]))
        yield helper.make_node("Neg", [small], [between])
        yield helper.make_node("Sub", [large, between], node.output)
    elif node.op_type == "HardSigmoid":  # taken for a hard swish, whatever it then multiplies
        yield helper.make_node("HardSigmoid", node.input, [between], **attributes_of(node))
        yield helper.make_node("Abs", [between], node.output)
    else:
        yield node


def attributes_of(node: onnx.NodeProto) -> dict:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def for_opencv(model: onnx.ModelProto) -> onnx.ModelProto:
    """The same function. `model` has the shapes of all its values."""
    graph = model.graph
    shapes = {value.name: shape_of(value) for value in (*graph.input, *graph.value_info)}
    shapes |= {constant.name: tuple(constant.dims) for constant in graph.initializer}
    nodes = [new for node in graph.node for new in rewritten(node, shapes)]
    graph.ClearField("node")
    graph.node.extend(nodes)
    return model
