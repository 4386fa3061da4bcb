"""What a backend offers: the graphs of one model, and the way of pixels to its device and back."""

from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np
from numpy.typing import DTypeLike

from hazecli.imaging.pixels import Planes


class Engine(Protocol):
    """Safe to call from several threads. Inputs of graphs are float32, and have no batch axis."""

    device: str  # the one really used: cpu, cuda:N or mps
    provider: str  # the backend and what it runs on, in words

    def run(self, graph: str, *inputs: Planes) -> list[np.ndarray]:
        """All outputs, as arrays with their batch axis."""

    def working(self) -> AbstractContextManager[object]:
        """Planes live within this context, which raises MemoryError when the device is full."""

    def upload(self, pixels: np.ndarray) -> Planes:
        """As `to_planes`. Integers travel as integers."""

    def apply(self, graph: str, *inputs: Planes) -> Planes:
        """The first output, left on the device."""

    def download(self, planes: Planes, dtype: DTypeLike) -> np.ndarray:
        """As `from_planes`."""

    def release(self, graph: str) -> None:
        """Gives back the main memory that the graph's runs have left allocated."""
