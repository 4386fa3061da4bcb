"""The state of a run, kept in one safetensors file so that a killed run can go on."""

import copy
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from hazecli.errors import UsageError
from hazecli.files.atomic import write_whole
from hazecli.nets.graph import Network
from hazecli.training.optimizers import OPTIMIZERS
from hazecli.training.recipe import Recipe

FORMAT = 1
CHECKPOINT = "checkpoint.safetensors"  # in a run's folder


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    done: float = 0.0  # share of the schedule
    best_step: int = 0
    best_scores: dict[str, float] = field(default_factory=dict)


def read_header(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as stored:
            header = json.loads(stored.metadata()["hazecli"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UsageError(f"{path} is not a hazecli checkpoint") from error
    if header["format"] > FORMAT:
        raise UsageError(f"{path} was written by a newer hazecli (checkpoint format {header['format']})")
    return header


def stored_recipe(path: Path) -> Recipe:
    return Recipe.from_dict(read_header(path)["recipe"])


class State:
    """The network, its moving average, the best average so far, and the optimizers."""

    def __init__(self, network: Network, recipe: Recipe, origin: dict[str, Any] | None = None) -> None:
        """`origin` describes the model that is fine-tuned."""
        self.recipe, self.progress, self.origin = recipe, Progress(), origin
        self.network, self.average, self.best = network, copy.deepcopy(network), copy.deepcopy(network)
        self.networks = torch.nn.ModuleDict({"network": self.network, "average": self.average, "best": self.best})
        self.optimizers = OPTIMIZERS[recipe.optimizer](network, recipe.learning_rate)

    def save(self, path: Path) -> None:
        tensors = self.networks.state_dict()
        for n, optimizer in enumerate(self.optimizers):
            for index, values in optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer.{n}.{index}.{name}": value for name, value in values.items()}
        header = {"format": FORMAT, "recipe": asdict(self.recipe), "progress": asdict(self.progress)}
        header["origin"] = self.origin
        write_whole(path, save({k: v.contiguous() for k, v in tensors.items()}, {"hazecli": json.dumps(header)}))

    def load(self, path: Path) -> None:
        header = read_header(path)
        self.progress, self.origin = Progress(**header["progress"]), header.get("origin", self.origin)
        tensors = load_file(path)
        states: list[dict[int, dict[str, torch.Tensor]]] = [{} for _ in self.optimizers]
        for key in [key for key in tensors if key.startswith("optimizer.")]:
            _, n, index, name = key.split(".")
            value, weight = tensors.pop(key), self.optimizers[int(n)].param_groups[0]["params"][int(index)]
            if value.shape == weight.shape:  # fused Adam assumes that its state is laid out in memory as the weight is
                value = torch.empty_like(weight).copy_(value)
            states[int(n)].setdefault(int(index), {})[name] = value
        self.networks.load_state_dict(tensors)
        for optimizer, state in zip(self.optimizers, states, strict=True):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
