"""GPUs that are full or broken. Their errors have the wording of torch's source."""

import pytest
import torch

from hazecli import UsageError
from hazecli.options import Hardware
from hazecli.runtime import devices
from hazecli.runtime.records import find_model
from hazecli.runtime.torch_devices import memory_errors, torch_device

FULL = [
    torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 256.00 MiB."),
    RuntimeError("CUDA error: out of memory\nCUDA kernel errors might be asynchronously reported"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("MPS backend out of memory (MPS allocated: 8.9 GB, other allocations: 1.2 MB, max allowed: 9.07 GB)."),
    RuntimeError("Invalid buffer size: 14.40 GB"),
]


@pytest.fixture
def gpus(monkeypatch):
    """Two CUDA devices. Allocating on one raises its entry of the result; without an entry, the CPU stands in."""
    errors, empty = {}, torch.empty

    def allocate(*shape, device=None, **options):
        if device in errors:
            raise errors[device]
        return empty(*shape, **options)

    monkeypatch.setattr(torch, "empty", allocate)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(devices, "may_have_gpu", lambda: True)
    return errors


@pytest.mark.parametrize("error", FULL)
def test_every_device_s_lack_of_memory_is_a_memory_error(error):
    with pytest.raises(MemoryError), memory_errors():
        raise error


def test_the_cpu_s_lack_of_memory_is_one_too_and_other_errors_are_not():
    with pytest.raises(MemoryError), memory_errors():
        torch.empty(2**60, dtype=torch.uint8)
    with pytest.raises(RuntimeError, match="size"), memory_errors():
        torch.zeros(2) + torch.zeros(3)


def test_auto_passes_over_full_gpus(gpus):
    assert torch_device("auto") == "cuda:0"
    gpus["cuda:0"] = FULL[0]
    assert torch_device("auto") == "cuda:1"
    gpus["cuda:1"] = FULL[1]
    for backend in (None, "torch"):
        assert devices.open_engine(find_model("default", "polar"), Hardware("auto", backend)).device == "cpu"


def test_a_full_gpu_that_is_asked_for_gets_one_line(gpus):
    gpus["cuda:0"] = FULL[1]
    with pytest.raises(UsageError, match=r"^cuda:0 cannot be used: CUDA error: out of memory$"):
        torch_device("cuda")
