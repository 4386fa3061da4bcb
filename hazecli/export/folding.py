"""Fixing a graph's sizes, and working out what then is constant."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import onnxruntime
from onnx import helper
from onnx.shape_inference import infer_shapes
from onnx.utils import Extractor

from hazecli.runtime.onnx_engine import CPU, FATAL_ONLY


def shape_of(value: onnx.ValueInfoProto) -> tuple[int, ...]:
    return tuple(axis.dim_value for axis in value.type.tensor_type.shape.dim)


def with_input_shapes(content: bytes, shapes: Sequence[Sequence[int]]) -> onnx.ModelProto:
    """A serialized model with fixed sizes in place of its free axes."""
    model = onnx.load_from_string(content)
    for slot, shape in zip(model.graph.input, shapes, strict=True):
        slot.CopyFrom(helper.make_tensor_value_info(slot.name, onnx.TensorProto.FLOAT, shape))
    del model.graph.value_info[:]
    return model


def renumber(graph: onnx.GraphProto) -> None:
    """Renames the inner values, since ONNX Runtime may give the names that it made up again when it next loads them."""
    names = {name: name for name in ("", *(slot.name for slot in (*graph.input, *graph.output)))}
    for constant in graph.initializer:
        constant.name = names.setdefault(constant.name, f"v{len(names)}")
    for n, node in enumerate(graph.node):
        node.name = f"n{n}"  # ONNX Runtime 1.20 refuses the nodes that it fuses from nameless ones
        for values in (node.input, node.output):
            values[:] = [names.setdefault(name, f"v{len(names)}") for name in values]


def pruned(model: onnx.ModelProto) -> onnx.ModelProto:
    """With the shape of every value, and without what no output depends on."""
    inputs, outputs = ([slot.name for slot in slots] for slots in (model.graph.input, model.graph.output))
    return Extractor(infer_shapes(model)).extract_model(inputs, outputs)


def folded(model: onnx.ModelProto) -> onnx.ModelProto:
    """Pruned, and with its constants worked out."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC  # standard operators only
    options.intra_op_num_threads, options.log_severity_level = 1, FATAL_ONLY
    with TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(path := Path(folder, "folded.onnx"))
        onnxruntime.InferenceSession(model.SerializeToString(), options, providers=[CPU])
        graph = onnx.load(path).graph
    renumber(graph)
    del graph.value_info[:]
    for slot in graph.output:
        slot.type.tensor_type.ClearField("shape")
    return pruned(helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version))
