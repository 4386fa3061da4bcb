"""Making minibatches, in worker processes if there are any, and moving them to the device."""

from collections.abc import Iterator

import torch
from torch.utils.data import DataLoader, Dataset

from hazecli.errors import HazeError
from hazecli.training.trainer import Minibatch, Trainer


class Steps(Dataset[Minibatch | Exception]):
    """An unreadable file's error is returned, since torch would put a worker's traceback into a raised one."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer

    def __getitem__(self, step: int) -> Minibatch | Exception:
        try:
            return self.trainer[step]
        except (HazeError, OSError) as error:
            return error


def on_device(batch: Minibatch, device: torch.device) -> Minibatch:
    return {name: tensor.to(device, non_blocking=device.type == "cuda") for name, tensor in batch.items()}


def minibatches(trainer: Trainer, steps: range, workers: int, device: torch.device) -> Iterator[Minibatch]:
    for batch in DataLoader(
        Steps(trainer),
        None,
        sampler=steps,
        num_workers=workers,
        multiprocessing_context="spawn" if workers else None,
        pin_memory=device.type == "cuda",
    ):
        if isinstance(batch, Exception):
            raise batch
        yield on_device(batch, device)
