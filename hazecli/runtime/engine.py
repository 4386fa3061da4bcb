"""What a backend offers: the graphs of one model, as functions of NumPy arrays."""

from typing import Protocol

import numpy as np


class Engine(Protocol):
    """Safe to call from several threads."""

    device: str  # the one really used: cpu, cuda:N or mps
    provider: str  # the backend and what it runs on, in words

    def run(self, graph: str, *inputs: np.ndarray) -> list[np.ndarray]:
        """Inputs are float32 and have no batch axis; outputs keep theirs."""
