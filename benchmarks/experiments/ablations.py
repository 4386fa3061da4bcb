"""MKoIE's Tables 4 to 6, and its published layout: each variant trained from scratch for the same few steps."""

import argparse
from dataclasses import replace
from pathlib import Path

from tables import print_header, print_row, read_pairs, spread

import hazecli
from hazecli.imaging.pixels import limited
from hazecli.quality.fidelity import psnr, ssim
from hazecli.training.recipe import Recipe
from hazecli.training.recipe_files import load_recipe
from hazecli.training.run import MODEL, train

LONGEST_SIDE = 400  # the published layout takes no large photos


def variants(base: Recipe) -> dict[str, Recipe]:
    paper = load_recipe("photo-paper")
    return {
        "bundled": base,
        "bundled, another seed": replace(base, seed=1),
        "no TNL": replace(base, config=base.config | {"tnl": False}),
        "no MRFE": replace(base, config=base.config | {"mrfe": False}),
        "with the VGG term": replace(base, loss=base.loss | paper.loss),
        "the VGG term alone": replace(base, loss={"perceptual": paper.loss["perceptual"]}),
        "published layout and loss": replace(
            base, architecture=paper.architecture, config={}, loss=paper.loss, crop=64
        ),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folders of the recipe photo")
    parser.add_argument("runs", type=Path, help="keeps the runs, so that the script resumes")
    parser.add_argument("sets", nargs="+", metavar="TASK=DIR", help="folders with input/ and target/")
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--bfloat16", action="store_true")
    asked = parser.parse_args()
    sets = list(map(read_pairs, asked.sets))
    recipe = replace(load_recipe("photo").rooted(asked.data), steps=asked.steps, batch=12, bfloat16=asked.bfloat16)
    print_header(["Variant", *(f"{name} {metric}" for _, name, _ in sets for metric in ("PSNR", "SSIM"))])
    for label, variant in variants(recipe).items():
        train(variant, asked.runs / label)
        cells = []
        for task, _, pairs in sets:
            small = [[limited(photo, LONGEST_SIDE) for photo in pair] for pair in pairs]
            results = [(hazecli.enhance(a, task, model=asked.runs / label / MODEL), b) for a, b in small]
            scores = [{"psnr": psnr(*pair), "ssim": ssim(*pair)} for pair in results]
            cells += [spread(scores, "psnr"), spread(scores, "ssim")]
        print_row(label, *cells)
