"""A whole training run: start or resume, train, and export the best weights."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import date
from pathlib import Path
from typing import Any

import torch

from hazecli.errors import HazeError, UsageError
from hazecli.nets.graph import Network
from hazecli.nets.registry import build
from hazecli.runtime.records import Record, StoredModel, find_model
from hazecli.runtime.tiles import cores
from hazecli.runtime.torch_devices import memory_errors, torch_device
from hazecli.runtime.torch_engine import load_network
from hazecli.training.checkpoint import CHECKPOINT, State, stored_recipe
from hazecli.training.export import export
from hazecli.training.loop import Update, run_loop
from hazecli.training.recipe import Recipe
from hazecli.training.resuming import check_same_run
from hazecli.training.trainer import Trainer, trainer_for

MODEL = "model"  # in a run's folder
MOST_WORKERS = 12


def describe_training(state: State, device: str) -> dict[str, Any]:
    """For the record. Only the last part of each folder's path goes in, since models are shared."""
    recipe = asdict(state.recipe)
    data = [
        s | {"folder": Path(s["folder"]).name, "depth": s["depth"] and Path(s["depth"]).name}
        for s in recipe.pop("sources")
    ]
    progress = {"minutes": round(state.progress.seconds / 60, 1), "steps": state.progress.step, "device": device}
    earlier = {"fine_tuned_from": state.origin} if state.origin else {}
    return progress | {"best_step": state.progress.best_step, "recipe": recipe, "data": data} | earlier


def first_network(trainer: Trainer, parent: StoredModel | None) -> Network:
    """The parent's network. If the recipe describes another, that one, with the parent's weights wherever they fit."""
    if parent is None:
        return trainer.new_network()
    network, recipe = load_network(parent), trainer.recipe
    if (parent.record.architecture, parent.record.config) == (recipe.architecture, recipe.config):
        return network
    weights, network = network.state_dict(), trainer.new_network()
    shapes = {name: tensor.shape for name, tensor in network.state_dict().items()}
    network.load_state_dict({name: x for name, x in weights.items() if shapes.get(name) == x.shape}, strict=False)
    return network


def train(
    recipe: Recipe,
    folder: Path,
    start: str | Path | None = None,
    minutes: float | None = None,
    device: str = "auto",
    workers: int | None = None,
    tell: Callable[[Update], None] = lambda _: None,
    own_config: bool = False,
) -> Record:
    """Keeps a checkpoint in `folder` and goes on from it if there is one; exports to `folder`/model.

    `start` is "default" or a model to fine-tune, whose config replaces the recipe's unless `own_config` is set.
    `minutes` includes the time before a resumption. `workers` are processes that make batches: by default none on
    the CPU, whose cores the network needs.
    """
    if not recipe.sources:
        raise UsageError("there is nothing to train on: give --clean, --pairs, --unpaired, --polar or --data")
    checkpoint = folder / CHECKPOINT
    parent = None if start is None else find_model(start, recipe.pipeline)
    if parent and parent.folder.resolve() == (folder / MODEL).resolve():
        raise UsageError(f"this run would replace {start}, which it starts from: give another folder with -o")
    if checkpoint.exists():  # the parent may have been replaced since, as the default model is by a release
        recipe, parent = replace(recipe, config=stored_recipe(checkpoint).config) if parent else recipe, None
        check_same_run(checkpoint, recipe)
    elif (folder / MODEL).exists():
        raise UsageError(f"{folder / MODEL} exists, and has no checkpoint to go on from: give another folder with -o")
    elif parent and not own_config:
        if (architecture := parent.record.architecture) != recipe.architecture:
            raise UsageError(f"{start} is a {architecture} model, and the recipe is for {recipe.architecture}")
        recipe = replace(recipe, config=parent.record.config)
    device, trainer = torch_device(device), trainer_for(recipe)
    torch.manual_seed(recipe.seed)
    network = build(recipe.architecture, recipe.config) if checkpoint.exists() else first_network(trainer, parent)
    origin = {"version": parent.record.version, **parent.record.training} if parent else None
    state = State(network.to(device, memory_format=torch.channels_last), recipe, origin)  # type: ignore[call-overload]
    if checkpoint.exists():
        state.load(checkpoint)
    else:
        state.save(checkpoint)  # an unwritable folder shows now
    if workers is None:
        workers = 0 if device == "cpu" else min(cores() - 1, MOST_WORKERS)
    try:
        with memory_errors():
            run_loop(state, trainer, checkpoint, 60 * minutes if minutes else math.inf, workers, tell)
    except MemoryError as error:
        advice = "free some, or start again in another folder with a smaller --batch"
        raise HazeError(f"{device} has too little memory for a batch of {recipe.batch}: {advice}") from error
    return export(
        state.best,
        folder / MODEL,
        architecture=recipe.architecture,
        config=recipe.config,
        version=f"{date.today()}.{state.progress.best_step}",
        training=describe_training(state, device),
        scores={"validation": state.progress.best_scores},
    )
