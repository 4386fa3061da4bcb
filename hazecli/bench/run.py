"""Running the benchmark. Each case runs in a new process, so that its peak memory is its own."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from hazecli.bench.cases import Case


def measure_here(case: Case, folder: Path) -> dict[str, Any] | None:
    from hazecli.bench.timing import measure

    return measure(case, folder)


def run_bench(plan: Sequence[Case]) -> Iterator[dict[str, Any] | None]:
    """A row for each case; None where a file does not suit the case. A row has `error` where the case cannot run."""
    with tempfile.TemporaryDirectory() as folder:
        for case in plan:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                yield process.submit(measure_here, case, Path(folder)).result()
