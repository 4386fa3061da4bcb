import numpy as np
import pytest
import torch
from samples import clean, save

from hazecli import HazeError
from hazecli.training.checkpoint import State, read_header
from hazecli.training.loader import minibatches
from hazecli.training.loop import run_loop
from hazecli.training.recipe import Recipe, Source
from hazecli.training.trainer import Trainer, trainer_for


class Shrinking(Trainer):
    """Its loss shrinks one weight from 1, and is NaN at the step `poisoned`."""

    LOSSES, poisoned = ("size",), -1

    def __init__(self, **fields):
        super().__init__(Recipe("mkoie-published", loss={"size": 1}, optimizer="adam", averaging=0, **fields))

    def __getitem__(self, step):
        return {"factor": torch.tensor(np.nan if step == self.poisoned else 1.0)}

    def items(self):
        return 1

    def draw(self, rng, validation):
        return {}

    def losses(self, network, batch):
        return {"size": network.weight.sum() * batch["factor"]}

    def scores(self, network, batch):
        return {"size": network.weight.flatten()}

    def run(self, checkpoint, origin=None):
        state, updates = State(torch.nn.PReLU(init=1), self.recipe, origin), []
        run_loop(state, self, checkpoint, np.inf, 0, updates.append)
        return state, updates


@pytest.mark.parametrize(("sign", "best_step"), [(1, 1), (-1, 4)])
def test_the_trainer_s_merit_picks_the_checkpoint(sign, best_step, tmp_path):
    trainer = Shrinking(steps=4, validate_every=1, learning_rate=0.1)
    trainer.merit = lambda scores: sign * scores["size"]
    state, updates = trainer.run(tmp_path / "checkpoint")
    assert state.progress.best_step == best_step
    assert state.best.weight.item() == pytest.approx(updates[best_step - 1].scores["size"], abs=1e-4)


def test_fine_tuning_reports_the_scores_that_it_starts_from(tmp_path):
    first = Shrinking(steps=1).run(tmp_path / "checkpoint", origin={"version": "1"})[1][0]
    assert (first.loss, first.scores) == (None, {"size": 1})


def test_values_are_read_from_the_device_only_for_a_report(tmp_path, monkeypatch):
    monkeypatch.setattr("hazecli.training.loop.REPORT_EVERY_SECONDS", np.inf)
    reads = []
    for name in ("item", "__bool__", "__float__"):
        read = getattr(torch.Tensor, name)
        monkeypatch.setattr(torch.Tensor, name, lambda tensor, read=read: reads.append(1) or read(tensor))
    Shrinking(steps=1).run(tmp_path / "short")
    of_one_step = len(reads)
    Shrinking(steps=30).run(tmp_path / "long")
    assert len(reads) == 2 * of_one_step > 0


def test_a_run_that_diverged_between_reports_is_not_saved(tmp_path):
    trainer = Shrinking(steps=8, validate_every=4)
    trainer.poisoned = 4
    trainer.losses = lambda network, batch: {"size": network.weight.square().sum() * batch["factor"]}
    with pytest.raises(HazeError, match="diverged"):
        trainer.run(tmp_path / "checkpoint")
    assert read_header(tmp_path / "checkpoint")["progress"]["step"] == 4


def test_a_corrupt_photo_in_a_worker_gets_one_line(tmp_path):
    (tmp_path / "a.png").write_text("broken")
    save(tmp_path / "b.png", clean())
    recipe = Recipe("mkoie-published", loss={"reconstruction": 1}, sources=(Source("clean", str(tmp_path)),), steps=1)
    with pytest.raises(HazeError) as caught:
        next(minibatches(trainer_for(recipe), range(1), 1, torch.device("cpu")))
    assert str(caught.value).startswith(str(tmp_path / "a.png"))
    assert "\n" not in str(caught.value)
