"""The torch backend: the same functions that the ONNX files were exported from."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save

from hazecli.errors import UsageError
from hazecli.nets.graph import Network
from hazecli.nets.registry import build
from hazecli.runtime.records import RECORD, WEIGHTS, Record, StoredModel, checksum


def torch_device(name: str) -> str:
    """The device that `name` stands for, with its index; for auto, a GPU if torch can use one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    if name == "mps" and not torch.backends.mps.is_available():
        raise UsageError("mps needs a Mac with Apple silicon, and a build of torch for it")
    if not name.startswith("cuda"):
        return name
    index, count = int(name.partition(":")[2] or 0), torch.cuda.device_count()
    if index >= count:
        advice = "install a CUDA build of torch (pytorch.org) and the NVIDIA driver"
        raise UsageError(f"there is no {name}: torch {torch.__version__} sees {count} CUDA devices; {advice}")
    return f"cuda:{index}"


def load_network(model: StoredModel) -> Network:
    try:
        network = build(model.record.architecture, model.record.config)
        network.load_state_dict(load(model.read(WEIGHTS)))
    except (TypeError, RuntimeError) as error:
        raise UsageError(f"the weights in {model.folder} do not fit the network that its record describes") from error
    return network


def store_untrained(architecture: str, folder: Path) -> None:
    """A model with random weights that this backend can run, for timing a layout."""
    weights = save(build(architecture, {}).state_dict())
    (folder / WEIGHTS).write_bytes(weights)
    (folder / RECORD).write_text(Record(architecture, {}, "untrained", {WEIGHTS: checksum(weights)}).to_json(), "utf-8")


class TorchEngine:
    def __init__(self, model: StoredModel, device: str) -> None:
        self.device = torch_device(device)
        name = torch.cuda.get_device_name(self.device) if self.device.startswith("cuda") else self.device
        self.provider = f"torch {torch.__version__}, {name}"
        self.graphs = load_network(model).eval().to(self.device).graphs()

    @torch.inference_mode()
    def run(self, graph: str, *inputs: np.ndarray) -> list[np.ndarray]:
        result = self.graphs[graph].function(
            *(torch.tensor(np.ascontiguousarray(x), device=self.device)[None] for x in inputs)
        )
        return [output.cpu().numpy() for output in (result if isinstance(result, tuple) else (result,))]
