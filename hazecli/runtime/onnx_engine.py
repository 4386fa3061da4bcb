"""The ONNX Runtime backend."""

import threading
from contextlib import nullcontext

import numpy as np
import onnxruntime

from hazecli.errors import UsageError
from hazecli.imaging.pixels import from_planes, to_planes
from hazecli.runtime.records import StoredModel

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
FATAL_ONLY = 4


class OnnxEngine:
    """On the CPU each call runs in the caller's thread alone: tiles and files in parallel are faster than operators."""

    working, upload, download = staticmethod(nullcontext), staticmethod(to_planes), staticmethod(from_planes)

    def __init__(self, model: StoredModel, device: str) -> None:
        self.model, self.device = model, device
        self.wanted = CPU if device == "cpu" else CUDA
        self.provider = f"ONNX Runtime {onnxruntime.__version__}, {self.wanted}"
        self.sessions: dict[str, onnxruntime.InferenceSession] = {}
        graphs = [name.removesuffix(".onnx") for name in model.record.checksums if name.endswith(".onnx")]
        self.graphs = {graph: model.read(f"{graph}.onnx") for graph in graphs}
        self.locks = {graph: threading.Lock() for graph in graphs}
        if self.wanted == CUDA:
            self.session(graphs[0])

    def session(self, graph: str) -> onnxruntime.InferenceSession:
        if graph not in self.locks:
            raise UsageError(f"the model in {self.model.folder} has no graph {graph}.onnx")
        with self.locks[graph]:
            if graph not in self.sessions:
                self.sessions[graph] = self.open(self.graphs.pop(graph))
            return self.sessions[graph]

    def open(self, content: bytes) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it keeps a plan, and memory, for every size that it has seen
        options.enable_mem_reuse = False  # buffers that are kept for a later layer raise the peak, and save no time
        options.log_severity_level = FATAL_ONLY
        cuda = {"device_id": int(self.device.partition(":")[2] or 0), "use_tf32": 0}
        provider = CPU if self.wanted == CPU else (CUDA, cuda)
        session = onnxruntime.InferenceSession(content, options, providers=[provider])
        if self.wanted not in session.get_providers():  # the list of available providers has CUDA even with no GPU
            raise UsageError(f"ONNX Runtime cannot use {self.device}: check the NVIDIA driver, CUDA and cuDNN")
        return session

    def run(self, graph: str, *inputs: np.ndarray) -> list[np.ndarray]:
        session = self.session(graph)
        return session.run(None, {slot.name: x[None] for slot, x in zip(session.get_inputs(), inputs, strict=True)})

    def apply(self, graph: str, *inputs: np.ndarray) -> np.ndarray:
        return self.run(graph, *inputs)[0][0]

    def release(self, graph: str) -> None:
        """ONNX Runtime shrinks its arena only at the end of a run, so this runs the smallest input."""
        spec, options = self.model.record.graphs[graph], onnxruntime.RunOptions()
        options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        shapes = {name: [size or spec.multiple for size in shape] for name, shape in spec.inputs.items()}
        self.session(graph).run(None, {name: np.ones(shape, np.float32) for name, shape in shapes.items()}, options)
