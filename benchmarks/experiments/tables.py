"""What the experiments share: folders of pairs, and Markdown tables of mean and deviation."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from hazecli.training.folders import pairs_in, read_rgb

Pairs = list[tuple[np.ndarray, np.ndarray]]
DECIMALS = {"psnr": 2, "niqe": 2, "aop": 1}


def task_and_folder(argument: str) -> tuple[str, Path]:
    """From TASK=DIR."""
    task, _, folder = argument.partition("=")
    return task, Path(folder)


def read_pairs(argument: str) -> tuple[str, str, Pairs]:
    """From TASK=DIR, where DIR has input/ and target/: the task, the folder's name and its pictures."""
    task, folder = task_and_folder(argument)
    return task, folder.name, [(read_rgb(a.path), read_rgb(b.path)) for a, b in pairs_in(folder)]


def spread(scores: Sequence, name: str) -> str:
    values, decimals = [each[name] for each in scores if each[name] is not None], DECIMALS.get(name, 3)
    return f"{np.mean(values):.{decimals}f} ± {np.std(values):.{decimals}f}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(names: Iterable[str]) -> None:
    print_row(*(names := list(names)))
    print("|---" * len(names) + "|")
