"""The optimizers and learning-rate schedules that a recipe can name."""

import math
from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn

WARM_UP = 0.01  # share of the run
PAPER_DROPS = (0.3, 0.6, 0.9)  # MKoIE's epochs 60, 120 and 180 of 200
WEIGHT_DECAY = 0.02
SMALLEST_MATRIX = 16

SCHEDULES: dict[str, Callable[[float], float]] = {  # share of the run that is done: factor of the learning rate
    "linear": lambda done: min(0.05 + done / WARM_UP, 1, 0.01 + 1.25 * (1 - done)),
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
    "steps": lambda done: 0.1 ** sum(done >= drop for drop in PAPER_DROPS),
}


def orthogonalized(matrix: Tensor) -> Tensor:
    """The matrix with its singular values moved near 1, by five Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.T if tall else x


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalized for each layer (Jordan et al., 2024), scaled to take Adam's learning rates.

    torch.optim.Muon takes no convolutions, and always works in bfloat16, which most CPUs lack.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float, momentum: float = 0.93) -> None:
        super().__init__(parameters, {"lr": lr, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                average = self.state[weight].setdefault("average", torch.zeros_like(weight))
                average.lerp_(weight.grad, 1 - group["momentum"])
                update = orthogonalized(weight.grad.lerp(average, group["momentum"]).flatten(1))
                weight.mul_(1 - group["lr"] * WEIGHT_DECAY)
                weight.add_(update.reshape(weight.shape), alpha=-group["lr"] * 0.2 * max(update.shape) ** 0.5)


def adam(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    return [torch.optim.Adam(network.parameters(), rate, fused=True)]


def muon(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the dense layers, and Adam for biases, norms, depthwise and output layers."""
    dense = [p for p in network.parameters() if p.ndim > 1 and min(p.shape[:2]) >= SMALLEST_MATRIX]
    rest = [p for p in network.parameters() if all(p is not other for other in dense)]
    return [Muon(dense, rate), torch.optim.Adam(rest, rate, betas=(0.9, 0.99), fused=True)]


OPTIMIZERS = {"adam": adam, "muon": muon}
