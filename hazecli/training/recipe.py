"""A recipe: everything that decides a training run."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hazecli.architectures import ARCHITECTURES
from hazecli.errors import UsageError
from hazecli.options import one_of
from hazecli.tasks import CHOICES, TASKS

FORMER_KINDS = {"hazy": "unpaired"}  # in recipes and checkpoints of release 0.3


@dataclass(frozen=True)
class Source:
    """A folder of training data. `share` is its weight among the sources that serve a task."""

    kind: str  # clean, night, pairs, unpaired; polar
    folder: str
    task: str | None = None  # of all but clean photos; "none" for unpaired photos that are good as they are
    depth: str | None = None  # folder of depth maps for clean photos
    share: float = 1.0
    credit: str = "the user's own"
    licence: str = "not stated"

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", FORMER_KINDS.get(self.kind, self.kind))
        one_of("a source's task", self.task, (None, *(CHOICES if self.kind == "unpaired" else TASKS)))
        if not 0 < self.share < math.inf:
            raise UsageError(f"the share of {self.folder} must be above 0")


@dataclass(frozen=True)
class Recipe:
    architecture: str
    config: dict[str, Any] = field(default_factory=dict)  # keywords of the network
    loss: dict[str, float] = field(default_factory=dict)  # weights of the loss terms
    sources: tuple[Source, ...] = ()
    batch: int = 18
    reuse: int = 1  # steps that each simulated minibatch serves; more than 1 keeps a GPU busy
    crop: int = 96  # pixels a side
    steps: int | None = None  # the length is `steps`, or else `epochs` over the data
    epochs: int | None = None
    optimizer: str = "muon"  # or adam
    learning_rate: float = 3e-3
    schedule: str = "linear"  # or cosine, or steps
    averaging: float = 0.995  # decay of the moving average of the weights; 0 turns it off
    validate_every: int = 500  # steps
    chained: bool = False  # polarization: stage 2 trains on the output of stage 1
    bfloat16: bool = False  # mixed precision: faster on hardware that has it, and much slower on CPUs that lack it
    seed: int = 0

    def __post_init__(self) -> None:
        one_of("architecture", self.architecture, tuple(ARCHITECTURES))
        one_of("optimizer", self.optimizer, ("muon", "adam"))
        one_of("schedule", self.schedule, ("linear", "cosine", "steps"))
        if self.crop < 32 or self.crop % 16 or self.config.get("size", 32) % 32:
            raise UsageError("crop must be a multiple of 16 from 32, and the config's size a multiple of 32")
        if self.config.get("recognizing") and len(self.config.get("widths", range(3))) != 3:
            raise UsageError("`recognizing` needs three widths")
        if min(self.batch, self.steps or self.epochs or 0, self.validate_every) < 1 or not any(self.loss.values()):
            raise UsageError("a recipe needs a loss, and a batch, validate_every, and steps or epochs of 1 or more")
        if self.reuse < 1:
            raise UsageError("reuse must be 1 or more")
        if not (0 < self.learning_rate < math.inf and 0 <= self.averaging < 1 and self.seed >= 0):
            raise UsageError("learning_rate must be above 0, averaging from 0 to below 1, and seed 0 or more")

    @property
    def pipeline(self) -> str:
        return ARCHITECTURES[self.architecture].pipeline

    @classmethod
    def from_dict(cls, table: dict[str, Any]) -> Recipe:
        return cls(**{**table, "sources": tuple(Source(**source) for source in table.get("sources", ()))})

    def rooted(self, data: Path) -> Recipe:
        """With the folders of the sources taken as relative to `data`. A folder of depth maps may be missing."""

        def rooted(source: Source) -> Source:
            depth = str(data / source.depth) if source.depth and (data / source.depth).exists() else None
            return replace(source, folder=str(data / source.folder), depth=depth)

        return replace(self, sources=tuple(map(rooted, self.sources)))
