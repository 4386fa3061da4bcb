"""Batches, losses and scores for the two MKoIE presets."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor, nn

from hazecli.errors import UsageError
from hazecli.imaging.pixels import resized, to_planes
from hazecli.imaging.splines import spline_weights
from hazecli.nets.graph import Network
from hazecli.nets.photo.networks import BundledMKoIE
from hazecli.nets.photo.tone import CELL
from hazecli.photo.noise import measure_noise
from hazecli.runtime.records import find_model
from hazecli.runtime.torch_engine import load_network
from hazecli.tasks import CHOICES, TASKS
from hazecli.training.photo import losses
from hazecli.training.photo.degrade import Pair
from hazecli.training.photo.sources import SOURCES
from hazecli.training.randoms import random_window
from hazecli.training.recipe import Recipe
from hazecli.training.trainer import Minibatch, Trainer, psnr, stacked

SIMULATED_SIDE = 256
NO_CHOICE = -100  # what cross_entropy ignores


class PhotoTrainer(Trainer):
    """A batch has an equal, consecutive share for each task that some source serves."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        if wrong := [source for source in recipe.sources if source.kind not in SOURCES]:
            raise UsageError(f"a photo model cannot train on {wrong[0].kind} data ({wrong[0].folder})")
        if untold := [source for source in recipe.sources if source.kind != "clean" and not source.task]:
            raise UsageError(f"say which task {untold[0].folder} is for, as in --pairs llie={untold[0].folder}")
        side = max(SIMULATED_SIDE, recipe.crop)
        self.folders = {v: [SOURCES[s.kind](s, v, side) for s in recipe.sources] for v in (False, True)}
        shares = {task: np.array([s.share * (s.task in (None, task)) for s in recipe.sources]) for task in TASKS}
        self.shares = {task: share / share.sum() for task, share in shares.items() if share.any()}
        self.tasks = [TASKS.index(task) for task in self.shares]

    def items(self) -> int:
        return sum(map(len, self.folders[False]))

    def draw(self, rng: Generator, validation: bool) -> Minibatch:
        count = max(1, self.recipe.batch // len(self.tasks))
        picks = [(task, n) for task, share in self.shares.items() for n in rng.choice(len(share), count, p=share)]
        return stacked([self.sample(self.folders[validation][n].draw(task, rng), rng) for task, n in picks])

    def sample(self, pair: Pair, rng: Generator) -> dict[str, np.ndarray]:
        crop, paired = self.recipe.crop, pair.target is not None
        degraded, target = pair.degraded, pair.degraded if pair.target is None else pair.target
        if min(degraded.shape[:2]) < crop:
            degraded, target = (resized(x, max(crop, x.shape[1]), max(crop, x.shape[0])) for x in (degraded, target))
        window = random_window(rng, degraded.shape, crop, crop)
        return self.context(replace(pair, degraded=degraded, target=target), window) | {
            "crop": to_planes(degraded[window]),
            "crop_target": to_planes(target[window]),
            "paired": np.full((1, 1, 1), paired),
            "choice": np.array(CHOICES.index(pair.choice) if pair.choice else NO_CHOICE),
        }

    @abstractmethod
    def context(self, pair: Pair, window: tuple[slice, slice]) -> dict[str, np.ndarray]:
        """What the model needs beside the crop."""

    def by_task(self, name: str, values: Tensor, batch: Minibatch) -> dict[str, Tensor]:
        shares = zip(self.shares, *(x.flatten().chunk(len(self.tasks)) for x in (values, batch["paired"])), strict=True)
        return {f"{task}_{name}": share[paired] for task, share, paired in shares}

    def hybrid(self, result: Tensor, target: Tensor) -> dict[str, Tensor]:
        """The two terms of Eq. 11."""
        terms = {"reconstruction": losses.reconstruction(result - target)}
        if self.recipe.loss.get("perceptual"):
            terms["perceptual"] = losses.perceptual(result, target)
        return terms


class PublishedTrainer(PhotoTrainer):
    LOSSES = ("reconstruction", "perceptual")

    def context(self, pair: Pair, window: tuple[slice, slice]) -> dict[str, np.ndarray]:
        return {}

    def losses(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        target = batch["crop_target"]
        return self.hybrid(torch.where(batch["paired"], network(batch["crop"], self.tasks), target), target)

    def scores(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        return self.by_task("psnr", psnr(network(batch["crop"], self.tasks), batch["crop_target"]), batch)


class BundledTrainer(PhotoTrainer):
    """The maps are judged on the whole frame at a small size; maps and denoiser together on a full-size crop."""

    LOSSES = ("reconstruction", "perceptual", "log_error", "detail", "structure", "roughness", "choice")

    def new_network(self) -> Network:
        """Its frozen MobileNet is a copy of the bundled model's."""
        network = super().new_network()
        assert isinstance(network, BundledMKoIE)
        if recognizer := network.tone.recognizer:
            bundled = load_network(find_model("default", "photo")).get_submodule("tone.recognizer.mobilenet")
            recognizer.mobilenet.load_state_dict(bundled.state_dict())
        return network

    def context(self, pair: Pair, window: tuple[slice, slice]) -> dict[str, np.ndarray]:
        size, degraded, target = self.recipe.config["size"], pair.degraded, pair.target
        assert target is not None
        copy = to_planes(resized(degraded if pair.calmer is None else pair.calmer, size, size))
        rows, columns = (spline_weights(n, size // CELL)[part] for n, part in zip(degraded.shape, window, strict=False))
        copy_target = to_planes(resized(target, size, size)[::2, ::2])
        grain = measure_noise(degraded, copy)
        return {"copy": copy, "copy_target": copy_target, "grain": grain, "rows": rows, "columns": columns}

    def restore(self, network: nn.Module, batch: Minibatch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Every other pixel of the copy restored, the crop restored, the maps and the choice."""
        assert isinstance(network, BundledMKoIE)
        maps, choice = network.tone(batch["copy"], self.tasks)
        weights = maps.new_tensor(spline_weights(network.size, maps.shape[-1])[None, ::2])
        whole = network.develop(batch["copy"][:, :, ::2, ::2].contiguous(), maps, weights, weights)
        denoised = network.denoiser(batch["crop"], batch["grain"]).contiguous()  # three channels last are slow
        return whole, network.develop(denoised, maps, batch["rows"], batch["columns"]), maps, choice

    def losses(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        whole, crop, maps, choice = self.restore(network, batch)
        whole = torch.where(batch["paired"], losses.softly_clipped(whole), batch["copy_target"])
        crop = torch.where(batch["paired"], losses.softly_clipped(crop), batch["crop_target"])
        return self.hybrid(whole, batch["copy_target"]) | {
            "log_error": losses.log_error(whole - batch["copy_target"]),
            "detail": losses.reconstruction(losses.without_tone(crop - batch["crop_target"])),
            "structure": losses.structure(crop, batch["crop_target"]),
            "roughness": losses.roughness(maps),
            "choice": F.cross_entropy(choice, batch["choice"], reduction="none", label_smoothing=0.02).mean(),
        }

    def scores(self, network: nn.Module, batch: Minibatch) -> dict[str, Tensor]:
        whole, crop, _, choice = self.restore(network, batch)
        right = (choice.argmax(1) == batch["choice"])[batch["choice"] != NO_CHOICE].float()
        tone = self.by_task("tone_psnr", psnr(whole, batch["copy_target"]), batch)
        return tone | self.by_task("psnr", psnr(crop, batch["crop_target"]), batch) | {"choice_accuracy": right}
