"""MKoIE's Tables 1 to 3: PSNR, SSIM and NIQE of the bundled model beside the classical baselines."""

import argparse
from functools import partial

from tables import print_header, print_row, read_pairs, spread

import hazecli
from hazecli.photo.baselines import BASELINES

METRICS = ("psnr", "ssim", "niqe")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", metavar="TASK=DIR", help="folders with input/ and target/")
    sets = parser.parse_args().sets
    print_header(["Set", "Method", *map(str.upper, METRICS)])
    for task, name, pairs in map(read_pairs, sets):
        ours = {f"hazecli {model}": partial(hazecli.enhance, task=task, model=model) for model in ("fast", "default")}
        for method, restore in {"input": lambda photo: photo, **BASELINES, **ours}.items():
            scores = [hazecli.score(restore(photo), target) for photo, target in pairs]
            print_row(name * (method == "input"), method, *(spread(scores, metric) for metric in METRICS))
