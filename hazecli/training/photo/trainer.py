"""What the trainers of the two MKoIE presets share: sources, and the paper's loss."""

import numpy as np
from numpy.random import Generator
from torch import Tensor

from hazecli.errors import UsageError
from hazecli.tasks import TASKS
from hazecli.training.photo import losses
from hazecli.training.photo.pair import Pair
from hazecli.training.photo.sources import SOURCES
from hazecli.training.recipe import Recipe
from hazecli.training.trainer import Trainer


class PhotoTrainer(Trainer):
    """A minibatch has an equal, consecutive share for each task that some source serves."""

    def __init__(self, recipe: Recipe, side: int) -> None:
        """Scenes are simulated at `side` pixels."""
        super().__init__(recipe)
        if wrong := [source for source in recipe.sources if source.kind not in SOURCES]:
            raise UsageError(f"a photo model cannot train on {wrong[0].kind} data ({wrong[0].folder})")
        if untold := [source for source in recipe.sources if source.kind != "clean" and not source.task]:
            folder, option = untold[0].folder, "unpaired" if untold[0].kind == "unpaired" else "pairs"
            raise UsageError(f"say which task {folder} is for, as in --{option} llie={folder}")
        self.folders = {v: [SOURCES[s.kind](s, v, side) for s in recipe.sources] for v in (False, True)}
        shares = {t: np.array([s.share * (s.task in (None, "none", t)) for s in recipe.sources]) for t in TASKS}
        self.shares = {task: share / share.sum() for task, share in shares.items() if share.any()}
        self.tasks = [TASKS.index(task) for task in self.shares]
        self.count = max(1, recipe.batch // len(self.tasks))  # of pairs for each task

    def items(self) -> int:
        return sum(map(len, self.folders[False]))

    def pairs(self, task: str, rng: Generator, validation: bool) -> list[Pair]:
        """One task's share of a minibatch."""
        folders = self.folders[validation]
        return [folders[n].draw(task, rng) for n in rng.choice(len(folders), self.count, p=self.shares[task])]

    def by_task(self, name: str, values: Tensor, paired: Tensor) -> dict[str, Tensor]:
        """The `values` (N,) of the `paired` photos, for each task."""
        shares = zip(self.shares, *(x.flatten().chunk(len(self.tasks)) for x in (values, paired)), strict=True)
        return {f"{task}_{name}": share[chosen] for task, share, chosen in shares}

    def hybrid(self, result: Tensor, target: Tensor) -> dict[str, Tensor]:
        """The two terms of Eq. 11."""
        terms = {"reconstruction": losses.reconstruction(result - target)}
        if self.recipe.loss.get("perceptual"):
            terms["perceptual"] = losses.perceptual(result, target)
        return terms
