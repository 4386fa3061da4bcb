"""Standing in for a GPU with torch's device `meta`, which has shapes and no values."""

from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

META = torch.device("meta")


class OneDevice(TorchDispatchMode):
    """Notes each operator that mixes the CPU's tensors with `meta`'s. Like CUDA, it lets a single number pass."""

    def __init__(self):
        super().__init__()
        self.operators, self.mixing = set(), set()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **kwargs or {})
        devices = {x.device for x in tree_leaves((args, kwargs, result)) if isinstance(x, torch.Tensor) and x.ndim}
        (self.mixing if len(devices) > 1 else self.operators).add(operator.overloadpacket.__name__)
        return result


@contextmanager
def on_one_device():
    with patch("torch.autocast", lambda *_, **__: nullcontext()), OneDevice() as seen:  # `meta` has no autocast
        yield seen
