"""Timing one case of the benchmark, from a file to its output files, one file at a time."""

import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil

from hazecli.batch.models import Models
from hazecli.batch.outcome import Outcome
from hazecli.batch.store import ResumableStore, Store
from hazecli.batch.worker import Run, Worker, WorkItem
from hazecli.bench.cases import Case
from hazecli.bench.inputs import made_up_input
from hazecli.errors import HazeError, UsageError
from hazecli.extras import require
from hazecli.files.image.decode import decode, single_page
from hazecli.files.image.encode import encode_photo
from hazecli.files.limits import check_size
from hazecli.imaging.channels import colour_of
from hazecli.imaging.pixels import converted
from hazecli.inputs.loading import load
from hazecli.inputs.scan import Input, examined
from hazecli.options import BatchOptions, Hardware, PhotoOptions, PolarOptions, SaveOptions
from hazecli.photo.baselines import BASELINES
from hazecli.polar.frame import Frame

LEAST_RUNS = 3
Step = Callable[[Outcome], None]


def baseline_run(name: str, item: Input, folder: Path) -> tuple[Step, str, str]:
    def run(outcome: Outcome) -> None:
        with outcome.timing("decode"):
            picture = decode(item.path)
            photo = converted(colour_of(single_page(picture)), np.uint8)
        with outcome.timing("inference"):
            result = BASELINES[name](photo if photo.shape[2] == 3 else photo.repeat(3, 2))
        with outcome.timing("encode"):
            (folder / "output").write_bytes(encode_photo(result, picture, SaveOptions(), []))
        outcome.megapixels = result.size / 3e6

    return run, "cpu", f"OpenCV {cv2.__version__}"


def model_run(case: Case, item: Input, store: Store) -> tuple[Step, str, str]:
    model, hardware = case.model, case.hardware
    if model == "published":
        require("hazecli.runtime.torch_engine", "torch", "the published layout").store_untrained(
            "mkoie-published", store.staging
        )
        model, hardware = str(store.staging), Hardware(hardware.device, "torch")
    options = BatchOptions(store.folder, overwrite=True, hardware=hardware)
    if case.task == "polar":
        options = replace(options, kind="dofp", polar=PolarOptions(model=model))
    else:
        options = replace(options, kind="photo", photo=PhotoOptions(case.task, model))
    worker = Worker(Run(options, store.run, 1), Models(options))

    def run(outcome: Outcome) -> None:
        worker.store.run = secrets.token_hex(8)  # a run would not repeat its own work
        worker.restore(WorkItem(item), outcome, check_size)

    return run, worker.models.engine.device, worker.models.engine.provider


def peak_memory(run: Step, item: Input) -> int:
    """The most bytes that this process holds during one more run, sampled every millisecond."""
    process, done = psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def sample() -> None:
        while not done.wait(0.001):
            samples[0] = max(samples[0], process.memory_info().rss)

    threading.Thread(target=sample).start()
    try:
        run(Outcome(item.path))
    finally:
        done.set()
    return samples[0]


def timed(run: Step, item: Input, seconds: float) -> dict[str, Any]:
    run(Outcome(item.path))  # warm-up
    outcomes, end = list[Outcome](), time.perf_counter() + seconds
    while len(outcomes) < LEAST_RUNS or time.perf_counter() < end:
        outcomes.append(Outcome(item.path))
        run(outcomes[-1])
    median, p95 = np.percentile([sum(outcome.stages.values()) for outcome in outcomes], (50, 95))
    stages = {
        f"{stage}_ms": 1000 * np.median([o.stages.get(stage, 0) for o in outcomes])
        for stage in ("decode", "inference", "encode")
    }
    peak = peak_memory(run, item)
    figures: dict[str, float] = {
        "median_ms": 1000 * median,
        "p95_ms": 1000 * p95,
        "megapixels_per_second": outcomes[0].megapixels / median,
    }
    figures |= stages | {"peak_memory_mb": peak / 1e6}
    return {"runs": len(outcomes)} | {name: round(float(value), 1) for name, value in figures.items()}


def measure(case: Case, folder: Path) -> dict[str, Any] | None:
    own = isinstance(case.source, Path)
    path = case.source if isinstance(case.source, Path) else made_up_input(case.task, *case.source, folder)
    item = examined(path, Path(path.name))
    row = {
        "input": str(path) if isinstance(case.source, Path) else "{}x{}".format(*case.source),
        "model": case.model,
        "task": case.task,
    }
    try:
        if own and isinstance(load(item, "auto", PolarOptions()), Frame) != (case.task == "polar"):
            return None
        store = ResumableStore(folder / "out", overwrite=True, run="bench")
        with store.opened():
            run, device, provider = (
                baseline_run(case.model, item, folder) if case.model in BASELINES else model_run(case, item, store)
            )
            return row | timed(run, item, case.seconds) | {"device": device, "provider": provider}
    except UsageError:
        raise
    except HazeError as error:
        return row | {"error": str(error)}
