"""A training step, and what a CUDA graph needs of it."""

from dataclasses import replace
from itertools import pairwise

import pytest
import torch
from devices import META, OneDevice, on_one_device
from samples import clean, save

from hazecli.training.checkpoint import State
from hazecli.training.loader import ECHO_GAP, minibatches, on_device
from hazecli.training.recipe import Source
from hazecli.training.recipe_files import load_recipe
from hazecli.training.step import GraphedStep, Step
from hazecli.training.trainer import trainer_for

PRESETS = ["photo", "photo-paper", "polar", "polar-paper"]
CROSSING = ("lift_fresh", "_local_scalar_dense", "nonzero", "masked_select")  # between the host and the device


@pytest.fixture
def small_trainer(tmp_path):
    for name in ("astronaut", "coffee"):
        save(tmp_path / f"{name}.png", clean(name=name))

    def small(preset, **changes):
        recipe = load_recipe(preset)
        config = {key: value for key, value in recipe.config.items() if key != "recognizing"}
        loss = {name: weight for name, weight in recipe.loss.items() if name != "perceptual"}
        sources = (Source("clean", str(tmp_path)),)
        return trainer_for(replace(recipe, sources=sources, config=config, loss=loss, batch=3, crop=32, **changes))

    return small


@pytest.mark.parametrize("preset", PRESETS)
def test_minibatches_have_fixed_shapes_and_losses_stay_on_the_device(small_trainer, preset):
    trainer = small_trainer(preset)
    batches, network = [trainer[n] for n in range(8)], trainer.new_network()
    assert len({tuple((name, x.shape, x.dtype) for name, x in batch.items()) for batch in batches}) == 1
    with OneDevice() as seen:
        trainer.losses(network, batches[0])
    assert "convolution" in seen.operators and seen.operators.isdisjoint(CROSSING)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_whole_step_keeps_to_the_networks_device(small_trainer, preset):
    trainer = small_trainer(preset)
    state = State(trainer.new_network().to(META), trainer.recipe)
    state.optimizers.pop()  # torch's fused Adam, which refuses `meta`
    step, batch = Step(state, trainer), on_device(trainer[0], META)
    with on_one_device() as seen:
        step(batch)
    assert "convolution_backward" in seen.operators and not seen.mixing


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("preset", PRESETS)
def test_a_cuda_graph_learns_as_plain_steps_do(small_trainer, preset):
    trainer, losses = small_trainer(preset, learning_rate=1e-3), {Step: [], GraphedStep: []}
    batches = [on_device(trainer[n], torch.device("cuda")) for n in range(3)]
    for kind, values in losses.items():
        torch.manual_seed(0)
        state = State(trainer.new_network().cuda(), trainer.recipe)
        step = kind(state, trainer)
        for n in range(9):
            state.progress.step, state.progress.done = n, n / 9
            values.append(step(batches[n % 3])[0].item())
    assert losses[GraphedStep] == pytest.approx(losses[Step], rel=0.03, abs=0.002)
    assert losses[GraphedStep][-1] != losses[GraphedStep][-4]


class Numbers:
    def __init__(self, reuse):
        self.recipe = replace(load_recipe("photo"), reuse=reuse)

    def __getitem__(self, number):
        return {"number": torch.tensor(number)}


@pytest.mark.parametrize("reuse", [1, 2, 5])
def test_a_minibatch_is_reused_steps_apart_and_alike_after_resuming(reuse):
    def served(start):
        return [int(each["number"]) for each in minibatches(Numbers(reuse), range(start, 403), 0, torch.device("cpu"))]

    whole = served(0)
    uses = [step for step, number in enumerate(whole) if number == 40]
    assert len(whole) == 403 and len(uses) == reuse
    assert all(later - earlier >= ECHO_GAP for earlier, later in pairwise(uses))
    assert all(served(start) == whole[start:] for start in (3, 64, 301))
