"""One step of training, and replaying it as a CUDA graph."""

import warnings
from functools import partial

import torch
from torch import Tensor

from hazecli.training.checkpoint import State
from hazecli.training.optimizers import SCHEDULES
from hazecli.training.trainer import Minibatch, Trainer

GRADIENT_LIMIT = 1.0
WARM_UP_STEPS = 3  # before a graph is recorded; they make the optimizers' state and let cuDNN pick its kernels


class Step:
    """Call it with a minibatch for one step of the optimizers and of the moving average.

    It gives the loss and the gradient's norm, which stay on the device.
    """

    def __init__(self, state: State, trainer: Trainer) -> None:
        self.state, self.trainer = state, trainer
        self.weights, self.averages = (list[Tensor](each.parameters()) for each in (state.network, state.average))
        self.rate, self.renewal = (self.weights[0].new_zeros(()) for _ in range(2))  # a graph would freeze numbers
        for optimizer in state.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self.rate

    def __call__(self, batch: Minibatch) -> tuple[Tensor, Tensor]:
        recipe, progress = self.trainer.recipe, self.state.progress
        self.rate.fill_(recipe.learning_rate * SCHEDULES[recipe.schedule](progress.done))
        self.renewal.fill_(1 - min(recipe.averaging, progress.step / (progress.step + 10)))
        return self.learn(batch)

    def learn(self, batch: Minibatch) -> tuple[Tensor, Tensor]:
        recipe, network = self.trainer.recipe, self.state.network
        precision = partial(torch.autocast, self.rate.device.type, torch.bfloat16, recipe.bfloat16)
        with precision():
            terms = self.trainer.losses(network, batch)
        loss = torch.stack([weight * terms[name] for name, weight in recipe.loss.items() if weight]).sum()
        network.zero_grad()
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self.weights, GRADIENT_LIMIT)
        with precision(), torch.no_grad():
            for optimizer in self.state.optimizers:
                optimizer.step()
            changes = torch._foreach_sub(self.weights, self.averages)
            torch._foreach_mul_(changes, self.renewal)
            torch._foreach_add_(self.averages, changes)
        return loss.detach(), norm


class GraphedStep(Step):
    """A step is thousands of tiny kernels, which take longer to start than to run. A CUDA graph starts them at once.

    So every minibatch must have the same shapes, and a loss may neither read a value nor send one to the device.
    """

    def __init__(self, state: State, trainer: Trainer) -> None:
        super().__init__(state, trainer)
        self.graph, self.stream, self.taken = torch.cuda.CUDAGraph(), torch.cuda.Stream(self.rate.device), 0
        for optimizer in state.optimizers:
            for group in optimizer.param_groups:
                group["capturable"] = True

    def learn(self, batch: Minibatch) -> tuple[Tensor, Tensor]:
        self.taken += 1
        with torch.cuda.device(self.rate.device):
            if self.taken <= WARM_UP_STEPS:
                return self.warm_up(batch)
            if self.taken == WARM_UP_STEPS + 1:
                self.record(batch)
            for name, tensor in batch.items():
                self.inputs[name].copy_(tensor)
            self.graph.replay()
        return self.outputs

    def warm_up(self, batch: Minibatch) -> tuple[Tensor, Tensor]:
        """A plain step, on the stream that will be recorded."""
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "This instance was constructed with capturable=True")
            outputs = super().learn(batch)
        torch.cuda.synchronize()
        return outputs

    def record(self, batch: Minibatch) -> None:
        self.inputs = {name: tensor.clone() for name, tensor in batch.items()}
        self.state.network.zero_grad()
        with torch.cuda.graph(self.graph, stream=self.stream, capture_error_mode="thread_local"):  # the loader pins on
            self.outputs = super().learn(self.inputs)
