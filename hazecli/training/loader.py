"""Making minibatches, in worker processes if there are any, and moving them to the device."""

from collections import deque
from collections.abc import Iterator

import torch
from torch.utils.data import DataLoader, Dataset

from hazecli.errors import HazeError
from hazecli.training.trainer import Minibatch, Trainer

ECHO_GAP = 8  # new minibatches between two uses of one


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


def simulated(trainer: Trainer, numbers: range, workers: int, device: torch.device) -> Iterator[Minibatch]:
    for batch in DataLoader(
        Steps(trainer),
        None,
        sampler=numbers,
        num_workers=workers,
        multiprocessing_context="spawn" if workers else None,
        pin_memory=device.type == "cuda",
    ):
        if isinstance(batch, Exception):
            raise batch
        yield on_device(batch, device)


def minibatches(trainer: Trainer, steps: range, workers: int, device: torch.device) -> Iterator[Minibatch]:
    """One for each step. With the recipe's `reuse`, each new one is followed by earlier ones (Choi et al., 2019).

    Which one a step gets depends on nothing but its number, so a resumed run is the same as a whole one.
    """
    reuse = trainer.recipe.reuse
    span = (reuse - 1) * ECHO_GAP
    numbers = range(max(steps.start // reuse - span, 0), -(-steps.stop // reuse))
    kept: deque[Minibatch] = deque(maxlen=span + 1)
    for number, batch in zip(numbers, simulated(trainer, numbers, workers, device), strict=True):
        kept.appendleft(batch)
        yield from (kept[echo * ECHO_GAP % len(kept)] for echo in range(reuse) if number * reuse + echo in steps)
