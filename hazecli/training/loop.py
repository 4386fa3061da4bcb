"""The one training loop, for every model."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import torch
from torch.optim.swa_utils import get_ema_multi_avg_fn
from torch.utils.data import DataLoader

from hazecli.errors import HazeError
from hazecli.training.checkpoint import Progress, State
from hazecli.training.job import Job, Minibatch
from hazecli.training.optimizers import SCHEDULES

SAVE_EVERY_SECONDS = 60
VALIDATION_BATCHES = 16
GRADIENT_LIMIT = 1.0


@dataclass(frozen=True)
class Update:
    """What the loop tells its caller after a step; `scores` only when it has validated."""

    progress: Progress
    loss: float
    scores: dict[str, float] | None


def merit(scores: dict[str, float]) -> float:
    return fmean([value for name, value in scores.items() if name.endswith("psnr")] or [-math.inf])


@torch.no_grad()
def mean_scores(network: torch.nn.Module, job: Job, batches: Iterable[Minibatch]) -> dict[str, float]:
    values: dict[str, list[float]] = defaultdict(list)
    for batch in batches:
        for name, value in job.scores(network, batch).items():
            values[name] += value.tolist()
    return {name: round(fmean(value), 4) for name, value in values.items() if value}


def validate(state: State, job: Job, batches: Iterable[Minibatch]) -> dict[str, float]:
    """Score the averaged weights, and keep them if they are the best so far."""
    scores = mean_scores(state.average, job, batches)
    if merit(scores) >= merit(state.progress.best_scores):
        state.best.load_state_dict(state.average.state_dict())
        state.progress.best_step, state.progress.best_scores = state.progress.step, scores
    return scores


def learn(state: State, job: Job, batch: Minibatch) -> float:
    """One step of the optimizers and of the moving average; returns the loss."""
    recipe, network = job.recipe, state.network
    precision = partial(torch.autocast, next(network.parameters()).device.type, torch.bfloat16, recipe.bfloat16)
    with precision():
        terms = job.losses(network, batch)
    loss = torch.stack([weight * terms[name] for name, weight in recipe.loss.items() if weight]).sum()
    network.zero_grad()
    loss.backward()
    if not torch.nn.utils.clip_grad_norm_(network.parameters(), GRADIENT_LIMIT, foreach=True).isfinite():
        raise HazeError(f"training diverged at step {state.progress.step}; try a lower learning rate")
    for optimizer in state.optimizers:
        for group in optimizer.param_groups:
            group["lr"] = recipe.learning_rate * SCHEDULES[recipe.schedule](state.progress.done)
        with precision():
            optimizer.step()
    decay = min(recipe.averaging, state.progress.step / (state.progress.step + 10))
    get_ema_multi_avg_fn(decay)(list(state.average.parameters()), list(network.parameters()), 0)
    return loss.item()


def run_loop(
    state: State, job: Job, checkpoint: Path, seconds: float, workers: int, tell: Callable[[Update], None]
) -> None:
    """Train until the recipe's steps or `seconds` are spent, counting earlier sittings.

    The schedule is fitted to whichever ends first, so a run with a time limit still ends at a low learning rate.
    """
    recipe, progress = job.recipe, state.progress
    steps = recipe.steps or math.ceil((recipe.epochs or 1) * job.items() / recipe.batch)
    device = next(state.network.parameters()).device

    def placed(batch: Minibatch) -> Minibatch:
        return {name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()}

    validation = [placed(batch) for batch in job.validation_batches(min(VALIDATION_BATCHES, steps))]
    progress.done = max(progress.step / steps, progress.seconds / seconds)
    if progress.done >= 1:
        return
    if progress.best_scores:  # the data or the simulators may have changed since the last sitting
        progress.best_scores = mean_scores(state.best, job, validation)
    loader = DataLoader(
        job,
        None,
        sampler=range(progress.step, steps),
        num_workers=workers,
        multiprocessing_context="spawn" if workers else None,
    )
    saved = time.monotonic()
    started = saved - progress.seconds
    for batch in loader:
        loss = learn(state, job, placed(batch))
        progress.step, progress.seconds = progress.step + 1, time.monotonic() - started
        progress.done = min(max(progress.step / steps, progress.seconds / seconds), 1)
        due = progress.done == 1 or progress.step % recipe.validate_every == 0
        scores = validate(state, job, validation) if due else None
        if due or time.monotonic() - saved > SAVE_EVERY_SECONDS:
            state.save(checkpoint)
            saved = time.monotonic()
        tell(Update(progress, loss, scores))
        if progress.done == 1:
            break
