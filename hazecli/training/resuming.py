"""What may change between a run's start and its resumption."""

from dataclasses import asdict, replace
from pathlib import Path

from hazecli.errors import UsageError
from hazecli.training.checkpoint import stored_recipe
from hazecli.training.recipe import Recipe, Source

FREE_ON_RESUMING = ("steps", "epochs", "bfloat16")


def preset_as_begun(preset: Recipe, checkpoint: Path, data: Path | None, given: tuple[Source, ...]) -> Recipe:
    """A run keeps the preset of the release that began it, with that preset's own sources under `data`."""
    if not checkpoint.exists():
        return preset
    begun = stored_recipe(checkpoint)
    if begun.pipeline != preset.pipeline:
        return preset
    own = tuple(s for s in begun.sources if data and Path(s.folder).is_relative_to(data) and s not in given)
    same_preset = (begun.optimizer, begun.schedule) == (preset.optimizer, preset.schedule)
    return replace(begun, steps=preset.steps, bfloat16=preset.bfloat16, sources=own) if same_preset else preset


def check_same_run(checkpoint: Path, recipe: Recipe) -> None:
    """Only the length and the precision of a run may change."""
    stored = asdict(stored_recipe(checkpoint))
    if changed := [k for k, value in asdict(recipe).items() if value != stored[k] and k not in FREE_ON_RESUMING]:
        raise UsageError(f"{checkpoint} is from a run with other {', '.join(changed)}: give another folder with -o")
