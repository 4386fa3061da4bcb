"""The bundled stage 2 against the paper's, each trained on as many foggy frames behind the same stage 1."""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from polarization import COLUMNS, WEATHERS, ours, print_rows, read_scenes, simulated
from safetensors.torch import load_file
from tables import print_header

from hazecli.imaging.pixels import resized
from hazecli.nets.registry import build
from hazecli.polar import fog_decision
from hazecli.runtime.records import WEIGHTS, find_model
from hazecli.training.export import export
from hazecli.training.polar.trainer import FOGGY_FRAMES, PolarTrainer
from hazecli.training.recipe import Recipe
from hazecli.training.recipe_files import load_recipe
from hazecli.training.run import MODEL, train

SIDE, FOGGY = 128, 5  # pixels of the frames for training and testing, and foggy frames in a batch


def variants(base: Recipe) -> dict[str, Recipe]:
    """Each has its own losses of stage 2. Both have the bundled optimizer, as the paper's is far slower."""
    paper = load_recipe("polar-paper")
    published = replace(base, architecture=paper.architecture, loss=paper.loss, batch=FOGGY)
    config = paper.config | {key: base.config[key] for key in ("enhance_widths", "enhance_ranks", "airlight_gate")}
    recipes = {
        "bundled": replace(base, batch=round(FOGGY / FOGGY_FRAMES)),
        "published": replace(published, config=config),
    }
    return {
        name: replace(recipe, loss={k: v for k, v in recipe.loss.items() if k not in PolarTrainer.STAGE_1_LOSSES})
        for name, recipe in recipes.items()
    }


def store_start(recipe: Recipe, folder: Path) -> None:
    """A model with the bundled stage 1 and an untrained stage 2."""
    network, weights = (
        build(recipe.architecture, recipe.config),
        load_file(find_model("default", "polar").folder / WEIGHTS),
    )
    network.load_state_dict({k: v for k, v in weights.items() if k.startswith("enhancement.")}, strict=False)
    export(network, folder, architecture=recipe.architecture, config=recipe.config, version="untrained")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folders of the recipe polar")
    parser.add_argument("runs", type=Path, help="keeps the runs, so that the script resumes")
    parser.add_argument("scenes", type=Path, help="clean frames to test on")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--bfloat16", action="store_true")
    asked = parser.parse_args()
    base = replace(load_recipe("polar").rooted(asked.data), steps=asked.steps, bfloat16=asked.bfloat16)
    methods = {"stage 1 alone": partial(ours, dehaze=False)}
    for name, recipe in variants(replace(base, crop=SIDE, chained=True)).items():
        store_start(recipe, asked.runs / name / "start")
        train(recipe, asked.runs / name, asked.runs / name / "start")
        methods[name] = partial(ours, model=asked.runs / name / MODEL)
    scenes = [np.stack([resized(plane, SIDE, SIDE) for plane in scene]) for scene in read_scenes(asked.scenes)]
    fog_decision.FOG_LOGITS = (-2e3, -1e3)  # every frame is dehazed, as the published network has no detector
    print_header(COLUMNS)
    for weather in list(WEATHERS)[1:]:
        print_rows(weather, methods, simulated(scenes, weather))
