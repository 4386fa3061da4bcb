"""The one training loop, for every model."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import torch

from hazecli.errors import HazeError
from hazecli.training.checkpoint import Progress, State
from hazecli.training.loader import minibatches, on_device
from hazecli.training.step import GraphedStep, Step
from hazecli.training.trainer import Minibatch, Trainer

SAVE_EVERY_SECONDS = 60
REPORT_EVERY_SECONDS = 1  # reading a loss makes the CPU wait for the GPU
VALIDATION_BATCHES = 16


@dataclass(frozen=True)
class Update:
    """What the loop tells its caller, about once a second."""

    progress: Progress
    loss: float | None  # of the last step; None before the first
    scores: dict[str, float] | None  # only when it has just validated


@torch.no_grad()
def mean_scores(network: torch.nn.Module, trainer: Trainer, batches: Iterable[Minibatch]) -> dict[str, float]:
    values: dict[str, list[float]] = defaultdict(list)
    for batch in batches:
        for name, value in trainer.scores(network, batch).items():
            values[name] += value.tolist()
    return {name: round(fmean(value), 4) for name, value in values.items() if value}


def validate(state: State, trainer: Trainer, batches: Iterable[Minibatch]) -> dict[str, float]:
    """Score the averaged weights, and keep them if they are the best so far."""
    scores, progress = mean_scores(state.average, trainer, batches), state.progress
    if not progress.best_scores or trainer.merit(scores) >= trainer.merit(progress.best_scores):
        state.best.load_state_dict(state.average.state_dict())
        progress.best_step, progress.best_scores = progress.step, scores
    return scores


def run_loop(
    state: State, trainer: Trainer, checkpoint: Path, seconds: float, workers: int, tell: Callable[[Update], None]
) -> None:
    """Train until the recipe's steps or `seconds` are spent, counting the time before a resumption.

    The schedule is fitted to whichever ends first, so a run with a time limit still ends at a low learning rate.
    """
    recipe, progress = trainer.recipe, state.progress
    steps = recipe.steps or math.ceil((recipe.epochs or 1) * trainer.items() / recipe.batch)
    device = next(state.network.parameters()).device
    validation = [on_device(batch, device) for batch in trainer.validation_batches(min(VALIDATION_BATCHES, steps))]
    progress.done = max(progress.step / steps, progress.seconds / seconds)
    if progress.done >= 1:
        return
    if progress.best_scores:  # the data or the simulators may have changed since the run was stopped
        progress.best_scores = mean_scores(state.best, trainer, validation)
    if state.origin and progress.step == 0:
        tell(Update(progress, None, mean_scores(state.network, trainer, validation)))
    saved = reported = time.monotonic()
    started = saved - progress.seconds
    learn = (GraphedStep if device.type == "cuda" else Step)(state, trainer)
    for batch in minibatches(trainer, range(progress.step, steps), workers, device):
        loss, norm = learn(batch)
        now = time.monotonic()
        progress.step, progress.seconds = progress.step + 1, now - started
        progress.done = min(max(progress.step / steps, progress.seconds / seconds), 1)
        validating = progress.done == 1 or progress.step % recipe.validate_every == 0
        if not validating and now - reported < REPORT_EVERY_SECONDS:
            continue
        if not norm.isfinite():  # a NaN spreads to the weights, so one step speaks for those before it
            raise HazeError(f"training diverged by step {progress.step}; try a lower learning rate")
        scores, reported = validate(state, trainer, validation) if validating else None, now
        if validating or now - saved > SAVE_EVERY_SECONDS:
            state.save(checkpoint)
            saved = now
        tell(Update(progress, loss.item(), scores))
        if progress.done == 1:
            break
