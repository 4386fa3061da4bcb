"""The torch backend: the same functions that the ONNX files were exported from."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from queue import SimpleQueue

import numpy as np
import torch
from numpy.typing import DTypeLike
from safetensors.torch import load, save
from torch import Tensor

from hazecli.errors import UsageError
from hazecli.imaging.pixels import white_level
from hazecli.nets.graph import Network
from hazecli.nets.registry import build
from hazecli.runtime.half import halved_if_equal
from hazecli.runtime.records import RECORD, WEIGHTS, Record, StoredModel, checksum, graph_specs
from hazecli.runtime.torch_devices import memory_errors, torch_device

CUDA_STREAMS = 3  # while one tile is in the network, another is on its way in and a third on its way out
TRAVELLING = {np.dtype(np.uint8): torch.uint8, np.dtype(np.uint16): torch.uint16}  # all else goes as float32


def load_network(model: StoredModel) -> Network:
    try:
        network = build(model.record.architecture, model.record.config)
        network.load_state_dict(load(model.read(WEIGHTS)))
    except (TypeError, RuntimeError) as error:
        raise UsageError(f"the weights in {model.folder} do not fit the network that its record describes") from error
    return network


def store_untrained(architecture: str, folder: Path) -> None:
    """A model with random weights that this backend can run, for timing a layout."""
    network = build(architecture, {})
    weights = save(network.state_dict())
    record = Record(
        architecture, {}, "untrained", {WEIGHTS: checksum(weights)}, graphs=graph_specs(network.description())
    )
    (folder / WEIGHTS).write_bytes(weights)
    (folder / RECORD).write_text(record.to_json(), "utf-8")


class TorchEngine:
    """Each thread that works takes a lane: a CUDA stream, or the only turn on another device."""

    def __init__(self, model: StoredModel, device: str) -> None:
        self.device = torch_device(device)
        self.cuda, self.thread = self.device.startswith("cuda"), threading.local()
        self.provider = (
            f"torch {torch.__version__}, {torch.cuda.get_device_name(self.device) if self.cuda else self.device}"
        )
        self.graphs = load_network(model).eval().to(self.device).graphs()
        self.lanes: SimpleQueue[Callable[[], AbstractContextManager]] = SimpleQueue()
        if self.cuda:
            torch.backends.cudnn.allow_tf32 = False  # TF32 has float16's precision, and is on by default
            self.graphs = {name: halved_if_equal(graph, self.device) for name, graph in self.graphs.items()}
            torch.cuda.synchronize(self.device)  # the lanes' streams do not wait for the one that loaded the weights
        for _ in range(CUDA_STREAMS if self.cuda else 1):
            self.lanes.put(partial(torch.cuda.stream, torch.cuda.Stream(self.device)) if self.cuda else nullcontext)

    @contextmanager
    def working(self) -> Iterator[None]:
        if getattr(self.thread, "has_lane", False):
            yield
            return
        lane, self.thread.has_lane = self.lanes.get(), True
        try:
            with memory_errors(), torch.inference_mode(), lane():
                yield
        finally:
            self.thread.has_lane = False
            self.lanes.put(lane)

    def sent(self, array: np.ndarray | Tensor) -> Tensor:
        """Pinned memory lets the transfer overlap with other work."""
        if isinstance(array, Tensor):
            return array
        staged = torch.empty(array.shape, dtype=TRAVELLING.get(array.dtype, torch.float32), pin_memory=self.cuda)
        staged.numpy()[...] = array
        return staged.to(self.device, non_blocking=self.cuda)

    def fetched(self, tensor: Tensor) -> np.ndarray:
        return torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=self.cuda).copy_(tensor).numpy()

    def outputs(self, graph: str, *inputs: np.ndarray | Tensor) -> tuple[Tensor, ...]:
        result = self.graphs[graph].function(*(self.sent(x)[None] for x in inputs))
        return result if isinstance(result, tuple) else (result,)

    def run(self, graph: str, *inputs: np.ndarray | Tensor) -> list[np.ndarray]:
        with self.working():
            return list(map(self.fetched, self.outputs(graph, *inputs)))

    def upload(self, pixels: np.ndarray) -> Tensor:
        return self.sent(np.atleast_3d(pixels)).float().permute(2, 0, 1) * (1 / white_level(pixels.dtype))

    def apply(self, graph: str, *inputs: np.ndarray | Tensor) -> Tensor:
        return self.outputs(graph, *inputs)[0][0]

    def download(self, planes: Tensor, dtype: DTypeLike) -> np.ndarray:
        levels = planes.clip(0, 1).permute(1, 2, 0).contiguous()
        if integer := TRAVELLING.get(np.dtype(dtype)):
            levels = (levels * white_level(dtype) + 0.5).to(integer)
        return self.fetched(levels).astype(dtype, copy=False)

    def release(self, graph: str) -> None:
        """It keeps none."""
