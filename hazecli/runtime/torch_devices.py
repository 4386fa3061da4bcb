"""Finding a device that torch can work on, and telling when it is full."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import torch
import torch.nn.functional as F

from hazecli.errors import UsageError

LEAST_FREE_BYTES = 2**28  # for the weights and small tiles
# Only CUDA's caching allocator raises torch.OutOfMemoryError. The driver, cuBLAS, cuDNN, MPS and the CPU's allocator
# raise a RuntimeError with one of these.
LACK_OF_MEMORY = ("out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED", "Invalid buffer size", "can't allocate memory")


@contextmanager
def memory_errors() -> Iterator[None]:
    """Turns a lack of memory on any device into a MemoryError."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or any(words in str(error) for words in LACK_OF_MEMORY):
            raise MemoryError from error
        raise


def checked_gpu(device: str) -> str:
    """`device`, if it has some free memory and can convolve and multiply; otherwise a UsageError."""
    try:
        plane = torch.empty(LEAST_FREE_BYTES // 4, device=device)[:64].zero_().reshape(1, 1, 8, 8)
        F.conv2d(plane @ plane, plane).cpu()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(f"{device} cannot be used: {cause}") from error
    return device


def torch_device(name: str) -> str:
    """The device that `name` stands for, with its index; for auto, the first usable GPU or else the CPU."""
    if name == "cpu":
        return name
    gpus = [f"cuda:{n}" for n in range(torch.cuda.device_count())] + ["mps"] * torch.backends.mps.is_available()
    if name == "auto":
        for gpu in gpus:
            with suppress(UsageError):
                return checked_gpu(gpu)
        return "cpu"
    device = name if name == "mps" else f"cuda:{int(name.partition(':')[2] or 0)}"
    if device in gpus:
        return checked_gpu(device)
    if name == "mps":
        raise UsageError("mps needs a Mac with Apple silicon, and a build of torch for it")
    seen = f"torch {torch.__version__} sees {torch.cuda.device_count()} CUDA devices"
    raise UsageError(f"there is no {name}: {seen}; install a CUDA build of torch (pytorch.org) and the NVIDIA driver")
