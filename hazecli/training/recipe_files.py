"""Recipes as TOML files, and the presets among them."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from hazecli.architectures import ARCHITECTURES
from hazecli.errors import UsageError
from hazecli.nets.registry import build, network_class
from hazecli.options.checks import one_of
from hazecli.training.recipe import Recipe, Source
from hazecli.training.schema import check_table

PRESETS = Path(str(files("hazecli.training") / "presets"))


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Puts `place` before the cause. A network refuses its config with any of these errors."""
    try:
        yield
    except (UsageError, ValueError, TypeError, LookupError, RuntimeError) as error:
        raise UsageError(f"{place}: {str(error).splitlines()[0]}") from error


def read_tables(name: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The top level of a preset or a file, and the steps of its chain."""
    try:
        table = tomllib.loads(presets().get(name, Path(name)).read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"it is neither a file nor one of the presets {', '.join(presets())}") from error
    chain = table.pop("chain", [])
    if not isinstance(chain, list) or not all(isinstance(step, dict) for step in chain):
        raise UsageError("each step of a chain is a [[chain]] table")
    return table, chain


def checked_recipe(table: dict[str, Any]) -> Recipe:
    check_table(table, Recipe)
    for source in table.get("sources", ()):
        check_table(source, Source, "sources.")
    one_of("architecture", table["architecture"], tuple(ARCHITECTURES))
    check_table(table.get("config", {}), network_class(table["architecture"]), "config.")
    recipe = Recipe.from_dict(table)
    with blaming("config"):
        build(recipe.architecture, recipe.config)
    return recipe


def load_recipe(name: str) -> Recipe:
    """A preset by its name, or a TOML file by its path."""
    with blaming(f"recipe {name}"):
        return checked_recipe(read_tables(name)[0])


def load_chain(name: str) -> list[Recipe]:
    """A recipe for each [[chain]] table, whose keys replace those of the top level; with none, the top level alone."""
    with blaming(f"recipe {name}"):
        table, chain = read_tables(name)
    recipes = []
    for n, step in enumerate(chain, 1):
        with blaming(f"recipe {name}, step {n} of the chain"):
            recipes.append(checked_recipe(table | step))
    return recipes or [load_recipe(name)]
