"""An executor of Ray workers, which see the same files under the same paths. This module needs the extra `ray`."""

import logging
import os
import socket
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError, RayTaskError

from hazecli.batch.executors import R, T
from hazecli.batch.fingerprint import run_settings
from hazecli.batch.flow import FILES_AHEAD, ordered
from hazecli.batch.models import Models
from hazecli.batch.worker import Run, Worker
from hazecli.errors import HazeError, UsageError
from hazecli.runtime.tiles import THREADS_VARIABLE

RETRIES = 3  # of a file whose worker died
WORKERS_A_GPU = 4
CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Order:
    """What a worker needs to set up, and to check that it would give the same outputs in the same place."""

    run: Run
    folder: Path  # that relative paths start from
    settings: tuple[str, ...]


@lru_cache(1)
def worker_for(order: Order) -> Worker:
    """Once in each worker process. Ray counts it as one core, so it works with one thread."""
    os.environ[THREADS_VARIABLE] = "1"
    with suppress(OSError):  # with absolute paths, the folder need not be shared
        os.chdir(order.folder)
    worker, where = Worker(order.run, Models(order.run.options)), f"the worker at {ray.util.get_node_ip_address()}"
    if not (worker.options.dry_run or worker.store.staging.is_dir()):
        raise UsageError(f"{where} does not see {order.folder / worker.options.output}: put it on shared storage")
    if tuple(worker.settings.values()) != order.settings:
        raise UsageError(f"{where} has other weights: install the same hazecli on every machine")
    return worker


@ray.remote(num_cpus=1, max_retries=RETRIES, max_calls=0)  # with a GPU, Ray would else start a process for each file
def on_worker(order: Order, work: Callable[[Worker, Any], Any], item: Any) -> Any:
    return work(worker_for(order), item)


def connect(address: str) -> None:
    try:
        if (place := urlsplit("//" + address.rpartition("//")[2])).port:  # Ray would try a dead port for many minutes
            socket.create_connection((place.hostname, place.port), CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except OSError as error:
        raise UsageError(f"no Ray cluster answers at {address}: start one with ray start --head") from error
    except (ValueError, RuntimeError, RayError) as error:
        raise UsageError(f"cannot join the Ray cluster at {address}: {' '.join(str(error).split())}") from error


class RayExecutor:
    def __init__(self, run: Run) -> None:
        self.order, self.options = Order(run, Path.cwd(), tuple(run_settings(run.options).values())), run.options

    def __enter__(self) -> Self:
        self.connected = not ray.is_initialized()  # a program that has its own connection keeps it
        if self.connected:
            connect(str(self.options.ray))
        resources, device = ray.cluster_resources(), self.options.hardware.device
        if device.startswith("cuda") and not resources.get("GPU"):
            self.__exit__()
            raise UsageError(f"the Ray cluster at {self.options.ray} has no GPU")
        self.task = on_worker.options(num_gpus=1 / WORKERS_A_GPU if resources.get("GPU") and device != "cpu" else 0)
        self.ahead = FILES_AHEAD * max(int(resources.get("CPU", 0)), 2)
        return self

    def __exit__(self, *_: object) -> None:
        if self.connected:
            ray.shutdown()

    def map(self, work: Callable[[Worker, T], R], items: Iterable[T], lost: Callable[[T], R]) -> Iterator[R]:
        def submit(item: T) -> Future[R]:
            result = Future[R]()

            def settle(attempt: Future[R]) -> None:
                error = attempt.exception()
                if isinstance(
                    error, RayTaskError
                ):  # a worker gives a file's fault as a result, so this is the worker's
                    known = isinstance(error.cause, HazeError)
                    result.set_exception(error.cause if known else UsageError(f"a worker failed: {error.cause!r}"))
                elif error is None or isinstance(error, RayError):
                    result.set_result(lost(item) if error else attempt.result())
                else:
                    result.set_exception(error)

            self.task.remote(self.order, work, item).future().add_done_callback(settle)
            return result

        return ordered(submit, items, self.ahead)
