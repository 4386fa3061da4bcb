"""The optimizers and learning-rate schedules that a recipe can name."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import cast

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


def orthogonalized(matrices: Tensor) -> Tensor:
    """Matrices (N, rows, columns) with their singular values moved near 1, by five Newton-Schulz steps."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = (matrices.mT if tall else matrices) / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalized for each layer (Jordan et al., 2024), scaled to take Adam's learning rates.

    torch.optim.Muon takes no convolutions, and always works in bfloat16, which most CPUs lack.
    """

    def __init__(self, parameters: Iterable[Tensor], lr: float, momentum: float = 0.93) -> None:
        super().__init__(parameters, {"lr": lr, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for weight in group["params"]:
                if weight.grad is not None:
                    by_shape[weight.shape].append(weight)
            for weights in by_shape.values():
                self.update(weights, group["lr"], group["momentum"])

    def update(self, weights: list[Tensor], rate: Tensor | float, momentum: float) -> None:
        """Weights of one shape go together, since a GPU takes longer to start a small operation than to do it."""
        for weight in weights:
            if not self.state[weight]:
                self.state[weight]["average"] = torch.zeros_like(weight)
        averages = [self.state[weight]["average"] for weight in weights]
        gradients = [cast(Tensor, weight.grad) for weight in weights]
        torch._foreach_lerp_(averages, gradients, 1 - momentum)
        directions = torch.stack(torch._foreach_lerp(gradients, averages, momentum))
        steps = orthogonalized(directions.flatten(2))
        size = rate * 0.2 * max(steps.shape[1:]) ** 0.5
        torch._foreach_mul_(weights, 1 - rate * WEIGHT_DECAY)
        torch._foreach_add_(weights, (steps.float() * -size).reshape(directions.shape).unbind())


def adam(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    return [torch.optim.Adam(network.parameters(), rate, fused=True)]


def muon(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the dense layers, and Adam for biases, norms, depthwise and output layers."""
    dense = [p for p in network.parameters() if p.ndim > 1 and min(p.shape[:2]) >= SMALLEST_MATRIX]
    rest = [p for p in network.parameters() if all(p is not other for other in dense)]
    return [Muon(dense, rate), torch.optim.Adam(rest, rate, betas=(0.9, 0.99), fused=True)]


OPTIMIZERS = {"adam": adam, "muon": muon}
