"""From a preset or a recipe file, and the user's options, to the recipes of the runs that are asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hazecli.errors import UsageError
from hazecli.training.checkpoint import CHECKPOINT
from hazecli.training.recipe import Recipe, Source
from hazecli.training.recipe_files import load_chain, load_recipe, presets
from hazecli.training.resuming import preset_as_begun
from hazecli.training.run import MODEL

FINE_TUNING_RATE = 0.2  # of the recipe's learning rate


@dataclass(frozen=True)
class TrainingOptions:
    recipe: str = "photo"  # a preset's name or a TOML file
    sources: tuple[Source, ...] = ()
    data: Path | None = None  # where the recipe's own source folders are; without it they are left out
    start: str | Path | None = None  # "default", or a model to fine-tune
    chain: bool = False  # run the steps of the recipe's chain
    changes: dict[str, Any] = field(default_factory=dict)  # fields of the recipe
    ablations: dict[str, bool] = field(default_factory=dict)  # keys of its config


def adapted(recipe: Recipe, options: TrainingOptions, folder: Path) -> Recipe:
    recipe = recipe.rooted(options.data) if options.data else replace(recipe, sources=())
    if options.start and not options.chain:
        recipe = replace(recipe, learning_rate=FINE_TUNING_RATE * recipe.learning_rate)
    if options.recipe in presets():
        recipe = preset_as_begun(recipe, folder / CHECKPOINT, options.data, options.sources)
    if options.ablations and (options.start or recipe.pipeline != "photo"):
        raise UsageError("--no-tnl and --no-mrfe are for photo models that are trained from scratch")
    config, sources = recipe.config | options.ablations, recipe.sources + options.sources
    return replace(recipe, config=config, sources=sources, **options.changes)


def plan_runs(options: TrainingOptions, folder: Path) -> Iterator[tuple[Recipe, Path, str | Path | None]]:
    """Each run's recipe, folder and starting model. A chain's last run is in `folder`, the others in its `step-N`."""
    recipes, start = load_chain(options.recipe) if options.chain else [load_recipe(options.recipe)], options.start
    for n, recipe in enumerate(recipes, 1):
        place = folder if n == len(recipes) else folder / f"step-{n}"
        yield adapted(recipe, options, place), place, start
        start = place / MODEL
