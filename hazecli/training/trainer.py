"""What the training loop needs to know of a model and its data."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pkgutil import resolve_name
from statistics import fmean

import numpy as np
import torch
from torch import Tensor, nn

from hazecli.architectures import ARCHITECTURES
from hazecli.errors import UsageError
from hazecli.nets.graph import Network
from hazecli.nets.registry import build
from hazecli.training.recipe import Recipe

Minibatch = dict[str, Tensor]


def stacked(samples: Sequence[dict[str, np.ndarray]]) -> Minibatch:
    return {key: torch.from_numpy(np.stack([sample[key] for sample in samples])) for key in samples[0]}


def psnr(result: Tensor, target: Tensor) -> Tensor:
    """Of each image of a batch, capped at 40 dB so that the easy ones do not drown the rest."""
    return -10 * (result.clamp(0, 1) - target).square().flatten(1).mean(1).clamp(min=1e-4).log10()


class Trainer(ABC):
    """The data, losses and scores of one architecture."""

    LOSSES: tuple[str, ...]  # the terms that a recipe may weigh

    def __init__(self, recipe: Recipe) -> None:
        if unknown := set(recipe.loss) - set(self.LOSSES):
            raise UsageError(f"unknown loss {unknown.pop()!r}; this model has {', '.join(self.LOSSES)}")
        self.recipe = recipe

    def __getitem__(self, step: int) -> Minibatch:
        """The minibatch of a step, the same in every run with this seed."""
        return self.draw(np.random.default_rng([self.recipe.seed, step]), validation=False)

    def new_network(self) -> Network:
        return build(self.recipe.architecture, self.recipe.config)

    def validation_batches(self, count: int) -> Iterator[Minibatch]:
        return (self.draw(np.random.default_rng([2**31, n]), validation=True) for n in range(count))

    def merit(self, scores: dict[str, float]) -> float:
        """Ranks checkpoints by their mean validation scores; higher is better. By default, the mean of the PSNRs."""
        return fmean([value for name, value in scores.items() if name.endswith("psnr")] or [-math.inf])

    @abstractmethod
    def items(self) -> int:
        """How many training images make an epoch."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, validation: bool) -> Minibatch:
        """A random minibatch from the training or the validation files."""

    @abstractmethod
    def losses(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        """The unweighted terms; those that the recipe gives no weight may be left out."""

    @abstractmethod
    def scores(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        """Values (N,) for the validation images that each score applies to."""


def trainer_for(recipe: Recipe) -> Trainer:
    return resolve_name(ARCHITECTURES[recipe.architecture].trainer)(recipe)
