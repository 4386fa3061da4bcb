"""Executors hand a run's inputs to workers. The one here uses threads of this process."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Protocol, Self

from hazecli.batch.flow import OrderedPool
from hazecli.batch.handlers.base import Progress
from hazecli.batch.models import Models
from hazecli.batch.worker import Run, Worker


class Executor(Protocol):
    """A context. Leaving it drops the work that has not begun."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *_: object) -> None: ...

    def map[T, R](self, work: Callable[[Worker, T], R], items: Iterable[T], lost: Callable[[T], R]) -> Iterator[R]:
        """Results in order. `lost` gives the result for an item that ends every process which takes it."""


class ThreadExecutor:
    def __init__(self, run: Run, models: Models, progress: Progress) -> None:
        def progress_or_stop(path: Path, done: int, count: int) -> None:
            if self.stopping.is_set():
                raise CancelledError
            progress(path, done, count)

        self.worker, self.stopping = Worker(run, models, progress_or_stop), threading.Event()

    def __enter__(self) -> Self:
        self.pool = OrderedPool()
        return self

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self.pool.__exit__()

    def map[T, R](self, work: Callable[[Worker, T], R], items: Iterable[T], lost: Callable[[T], R]) -> Iterator[R]:
        return self.pool.in_order(lambda item: work(self.worker, item), items)
