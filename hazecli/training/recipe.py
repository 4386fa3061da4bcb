"""A recipe: everything that decides a training run, as read from a TOML file."""

import tomllib
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from hazecli.errors import UsageError

PRESETS = Path(str(files("hazecli.training") / "presets"))


@dataclass(frozen=True)
class Source:
    """A folder of training data. `share` is its weight among the sources that serve a task."""

    kind: str  # clean, pairs, unpaired; polar, bursts
    folder: str
    task: str | None = None  # of pairs and unpaired photos
    depth: str | None = None  # folder of depth maps for clean photos
    share: float = 1.0
    credit: str = "the user's own"
    licence: str = "not stated"


@dataclass(frozen=True)
class Recipe:
    architecture: str
    config: dict[str, Any] = field(default_factory=dict)  # keywords of the network
    loss: dict[str, float] = field(default_factory=dict)  # weights of the loss terms
    sources: tuple[Source, ...] = ()
    batch: int = 18
    crop: int = 96  # pixels a side
    steps: int | None = None  # the length is `steps`, or else `epochs` over the data
    epochs: int | None = None
    optimizer: str = "muon"  # or adam
    learning_rate: float = 3e-3
    schedule: str = "linear"  # or cosine, or steps
    averaging: float = 0.995  # decay of the moving average of the weights; 0 turns it off
    validate_every: int = 500  # steps
    chained: bool = False  # polarization: stage 2 trains on the output of stage 1
    seed: int = 0

    @classmethod
    def from_dict(cls, table: dict[str, Any]) -> "Recipe":
        return cls(**{**table, "sources": tuple(Source(**source) for source in table.get("sources", ()))})

    def rooted(self, data: Path) -> "Recipe":
        """With the folders of the sources taken as relative to `data`."""
        sources = (
            replace(s, folder=str(data / s.folder), depth=s.depth and str(data / s.depth)) for s in self.sources
        )
        return replace(self, sources=tuple(sources))


def load_recipe(name: str) -> Recipe:
    """A preset by its name, or a TOML file by its path."""
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}
    try:
        return Recipe.from_dict(tomllib.loads(presets.get(name, Path(name)).read_text("utf-8")))
    except OSError as error:
        raise UsageError(f"{name!r} is neither a recipe file nor one of the presets {', '.join(presets)}") from error
    except (ValueError, TypeError) as error:
        raise UsageError(f"recipe {name}: {error}") from error
