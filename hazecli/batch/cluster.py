"""An executor of Ray workers, which see the same files under the same paths. This module needs the extra `ray`."""

import logging
import os
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError, RayTaskError

from hazecli.batch.fingerprint import run_settings
from hazecli.batch.flow import FILES_AHEAD, read_ahead
from hazecli.batch.models import Models
from hazecli.batch.worker import Run, Worker
from hazecli.errors import HazeError, UsageError
from hazecli.runtime.tiles import THREADS_VARIABLE

ATTEMPTS = 4  # at a file whose workers die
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


# With any retries of its own, Ray repeats a task that its memory monitor killed without end.
# Without max_calls=0, it starts a process for each task on a GPU.
@ray.remote(num_cpus=1, max_retries=0, max_calls=0)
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

    def map[T, R](self, work: Callable[[Worker, T], R], items: Iterable[T], lost: Callable[[T], R]) -> Iterator[R]:
        def submit(item: T) -> tuple[T, ray.ObjectRef]:
            return item, self.task.remote(self.order, work, item)

        def result(item: T, attempt: ray.ObjectRef) -> R:
            for attempts_left in reversed(range(ATTEMPTS)):
                try:
                    return ray.get(attempt)
                except RayTaskError as error:  # a file's fault comes as a result, so this one is the worker's
                    known = isinstance(error.cause, HazeError)
                    raise error.cause if known else UsageError(f"a worker failed: {error.cause!r}") from None
                except RayError:
                    if attempts_left:
                        attempt = submit(item)[1]
            return lost(item)

        return (result(*pending) for pending in read_ahead(map(submit, items), self.ahead))
