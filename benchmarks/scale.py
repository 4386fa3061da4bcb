"""Time and peak memory of whole runs of the installed hazecli: usual and large sizes, formats, and many thumbnails."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

CASES = {  # name: (task, width, height, suffix, bits, files, further options)
    "id": ("id", 2560, 1440, "jpg", 8, 16, ()),
    "llie": ("llie", 2560, 1440, "jpg", 8, 16, ()),
    "fast": ("llie", 2560, 1440, "jpg", 8, 16, ("--model", "fast")),
    "png": ("llie", 2560, 1440, "png", 8, 6, ()),
    "png16": ("llie", 2560, 1440, "png", 16, 6, ()),
    "tif16": ("llie", 2560, 1440, "tif", 16, 6, ()),
    "polar": ("polar", 2448, 2048, "tif", 16, 4, ()),
    "24mp": ("llie", 6000, 4000, "jpg", 8, 4, ()),
    "100mp": ("llie", 12000, 8334, "jpg", 8, 1, ()),
    "250mp": ("llie", 20000, 12500, "jpg", 8, 1, ()),
    "1000": ("llie", 160, 120, "jpg", 8, 1000, ()),
    "10000": ("llie", 160, 120, "jpg", 8, 10000, ()),
}


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """In another process, because a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def write_inputs(folder: Path, task: str, width: int, height: int, suffix: str, bits: int, count: int) -> None:
    import cv2
    import numpy as np

    from hazecli.bench.inputs import made_up_input

    folder.mkdir()
    path = made_up_input(task, width, height, folder.parent)
    if path.suffix != f".{suffix}":
        pixels, path = cv2.imread(str(path)), path.with_suffix(f".{suffix}")
        low_bits = np.random.default_rng(0).integers(0, 256, pixels.shape, np.uint16)
        cv2.imwrite(str(path), pixels if bits == 8 else pixels.astype(np.uint16) * 256 + low_bits)
    for n in range(count):
        shutil.copy(path, folder / f"{n}.{suffix}")


def timed(*command: object) -> tuple[float, float]:
    """Seconds and peak megabytes (on Linux)."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def api_milliseconds(path: Path, model: str) -> float:
    import hazecli
    from hazecli.files.image.decode import read_photo

    photo, times = read_photo(path), []
    for _ in range(6):
        start = time.perf_counter()
        hazecli.enhance(photo, "llie", model=model)
        times.append(time.perf_counter() - start)
    return 1000 * median(times[1:])


def run_case(name: str, scratch: Path) -> str:
    inputs, output = scratch / "in", scratch / "out"
    if name == "start":
        apart(write_inputs, inputs, "llie", 600, 400, "png", 8, 1)
        commands = (
            ("hazecli", "enhance", inputs, "-o", output, "--overwrite"),
            (sys.executable, "-c", "import hazecli, onnxruntime, cv2"),
        )
        ours, floor = map(median, zip(*([timed(*command)[0] for command in commands] for _ in range(7)), strict=True))
        return f"one 600x400 photo {ours:.2f} s, {ours / floor:.1f} times the import of onnxruntime and cv2"
    if name == "api":
        results = []
        for size in ((640, 480), (2560, 1440)):
            apart(write_inputs, scratch / str(size), "llie", *size, "jpg", 8, 0)
            results += [
                f"{size} {m} {apart(api_milliseconds, scratch / 'input.jpg', m):.0f} ms" for m in ("default", "fast")
            ]
        return "; ".join(results)
    task, *shape, count, options = CASES[name]
    apart(write_inputs, inputs, task, *shape, count)
    command = ("polar",) if task == "polar" else ("enhance", "--task", task)
    seconds, peak = timed("hazecli", *command, inputs, "-o", output, *options)
    return f"{count} files in {seconds:.1f} s, {seconds / count:.4f} s each, peak {peak:.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["start", "api", *CASES])
    for case in parser.parse_args().cases:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{case:6}", run_case(case, Path(folder)), flush=True)
