"""Training MKoIE as published: on crops, under the hybrid loss."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from hazecli.imaging.pixels import to_planes
from hazecli.training.photo.noisy import matching_crops
from hazecli.training.photo.pair import Pair
from hazecli.training.photo.trainer import PhotoTrainer
from hazecli.training.recipe import Recipe
from hazecli.training.trainer import Minibatch, psnr, stacked

SIMULATED_SIDE = 256  # pixels


class PublishedTrainer(PhotoTrainer):
    """Photos with no truth teach it nothing."""

    LOSSES = ("reconstruction", "perceptual")

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe, max(SIMULATED_SIDE, recipe.crop))

    def draw(self, rng: Generator, validation: bool) -> Minibatch:
        return stacked([self.sample(pair, rng) for task in self.shares for pair in self.pairs(task, rng, validation)])

    def sample(self, pair: Pair, rng: Generator) -> dict[str, np.ndarray]:
        paired = pair.target is not None
        crops = matching_crops(
            rng, self.recipe.crop, pair.degraded, pair.degraded if pair.target is None else pair.target
        )
        return {"crop": to_planes(crops[0]), "target": to_planes(crops[1]), "paired": np.full((1, 1, 1), paired)}

    def losses(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        target = batch["target"]
        return self.hybrid(torch.where(batch["paired"], network(batch["crop"], self.tasks), target), target)

    def scores(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        return self.by_task("psnr", psnr(network(batch["crop"], self.tasks), batch["target"]), batch["paired"])
