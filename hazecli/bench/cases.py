"""The cases that the benchmark times."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hazecli.errors import UsageError
from hazecli.options import Hardware
from hazecli.runtime.records import find_model
from hazecli.tasks import TASKS

PHOTO_SIZES, SENSOR_SIZES = ((640, 480), (2560, 1440)), ((640, 480), (2448, 2048))
BASELINE_TASKS = {"dark channel prior": "id", "CLAHE": "llie"}
BUNDLED = ("default", "fast")
Size = tuple[int, int]


@dataclass(frozen=True)
class Case:
    model: str  # default, fast, published, a path, or a baseline's name
    task: str  # a photo task, or polar
    source: Size | Path  # the size of a made-up input, or the user's file
    hardware: Hardware
    seconds: float  # to spend on timed runs, of which there are at least three


def computer() -> str:
    listing = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return (
        f"{name[1] if name else platform.processor()}, {os.cpu_count()} cores, {platform.system()} {platform.machine()}"
    )


def is_polar_model(model: str) -> bool:
    """What is none counts as a photo model, whose loading names any fault."""
    try:
        return model not in BUNDLED and bool(find_model(model, "polar"))
    except UsageError:
        return False


def cases(
    files: Sequence[Path],
    sizes: Sequence[Size],
    models: Sequence[str],
    published: bool,
    hardware: Hardware,
    seconds: float,
) -> list[Case]:
    """Each photo model on every task and size, with the baselines, and each polarization model.

    Beside a bundled photo model, the bundled polarization model is timed if no other is given.
    """
    polar_models = [model for model in models if is_polar_model(model)]
    photo_models = [model for model in models if model not in polar_models]
    if not polar_models and set(photo_models) & set(BUNDLED):
        polar_models = ["default"]
    photo_jobs = [(model, task) for model in photo_models for task in TASKS]
    photo_jobs += BASELINE_TASKS.items() if photo_models else ()
    photo_jobs += [("published", task) for task in TASKS if published]
    photos: Sequence[Size | Path] = files or sizes or PHOTO_SIZES
    frames: Sequence[Size | Path] = files or sizes or SENSOR_SIZES
    jobs = [(*job, source) for source in photos for job in photo_jobs] + [
        (model, "polar", source) for source in frames for model in polar_models
    ]
    return [Case(*job, hardware, seconds) for job in jobs]
