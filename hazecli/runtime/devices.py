"""Choosing the backend and the device."""

import platform
import shutil
from contextlib import suppress
from importlib.util import find_spec

import onnxruntime

from hazecli.errors import UsageError
from hazecli.extras import require
from hazecli.options import Hardware
from hazecli.runtime.engine import Engine
from hazecli.runtime.onnx_engine import CUDA, OnnxEngine
from hazecli.runtime.records import StoredModel


def may_have_gpu() -> bool:
    """Asked first because importing torch takes seconds."""
    return bool(shutil.which("nvidia-smi")) or (platform.system(), platform.machine()) == ("Darwin", "arm64")


def torch_engine(model: StoredModel, device: str) -> Engine:
    purpose = "the torch backend" if device in ("auto", "cpu") else f"device {device}"
    return require("hazecli.runtime.torch_engine", "torch", purpose).TorchEngine(model, device)


def open_engine(model: StoredModel, hardware: Hardware) -> Engine:
    """`auto` takes a GPU when one is usable; a device that is asked for and missing is a UsageError."""
    device, backend = hardware.device, hardware.backend
    onnx_has_cuda = CUDA in onnxruntime.get_available_providers()
    if backend == "torch":
        return torch_engine(model, device)
    if device == "auto":
        if backend is None and may_have_gpu() and find_spec("torch"):
            with suppress(UsageError, RuntimeError):
                if (engine := torch_engine(model, device)).device != "cpu":
                    return engine
        if onnx_has_cuda:
            with suppress(Exception):  # ONNX Runtime's errors, such as that of a full GPU, share no narrower class
                return OnnxEngine(model, "cuda:0")
        return OnnxEngine(model, "cpu")
    if device == "cpu":
        return OnnxEngine(model, device)
    if device != "mps" and onnx_has_cuda and (backend == "onnx" or not find_spec("torch")):
        return OnnxEngine(model, "cuda:0" if device == "cuda" else device)
    if backend == "onnx":
        advice = "use --backend torch" + (
            "" if device == "mps" else ", or install onnxruntime-gpu in place of onnxruntime"
        )
        raise UsageError(f"this ONNX Runtime cannot use {device}: {advice}")
    return torch_engine(model, device)
