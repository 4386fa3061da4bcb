"""The cases that the benchmark times."""

import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hazecli.options import Hardware
from hazecli.tasks import TASKS

PHOTO_SIZES, SENSOR_SIZES = ((640, 480), (2560, 1440)), ((640, 480), (2448, 2048))
BASELINE_TASKS = {"dark channel prior": "id", "CLAHE": "llie"}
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


def cases(
    files: Sequence[Path],
    sizes: Sequence[Size],
    models: Sequence[str],
    published: bool,
    hardware: Hardware,
    seconds: float,
) -> list[Case]:
    """Every model on every task and size, the baselines, and the polarization pipeline."""
    photo_jobs = [(model, task) for model in models for task in TASKS] + list(BASELINE_TASKS.items())
    photo_jobs += [("published", task) for task in TASKS if published]
    photos: Sequence[Size | Path] = files or sizes or PHOTO_SIZES
    frames: Sequence[Size | Path] = files or sizes or SENSOR_SIZES
    jobs = [(*job, source) for source in photos for job in photo_jobs] + [
        ("default", "polar", source) for source in frames
    ]
    return [Case(*job, hardware, seconds) for job in jobs]
