"""Running work on many files at once, in order and in bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from hazecli.errors import HazeError
from hazecli.files.limits import Admit, check_size
from hazecli.runtime.tiles import cores

MOST_FILES_AT_ONCE = 16
FILES_AHEAD = 4  # for each thread, so that one slow file does not idle the others
PIXELS_AT_ONCE = 50_000_000  # a larger image runs alone


def file_threads() -> int:
    """While one file is read or written, another is in the network."""
    return min(cores() + 1, MOST_FILES_AT_ONCE)


def read_ahead[T](items: Iterable[T], count: int) -> Iterator[T]:
    """The same items, each given once `count` have been taken and not yet given."""
    pending = deque[T]()
    for item in items:
        pending.append(item)
        if len(pending) >= count:
            yield pending.popleft()
    while pending:
        yield pending.popleft()


def ordered[T, R](submit: Callable[[T], Future[R]], items: Iterable[T], ahead: int) -> Iterator[R]:
    """The results in the order of the items, with at most `ahead` of them under way."""
    return (future.result() for future in read_ahead(map(submit, items), ahead))


class OrderedPool(ThreadPoolExecutor):
    """Threads for files. Leaving its context drops the work that has not begun."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or file_threads()
        super().__init__(self.threads, "hazecli-file")

    def __exit__(self, *_: object) -> None:
        self.shutdown(cancel_futures=True)

    def in_order[T, R](self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        return ordered(lambda item: self.submit(work, item), items, FILES_AHEAD * self.threads)


def in_order[T, R](work: Callable[[T], R], items: Iterable[T], threads: int | None = None) -> Generator[R]:
    """Closing the iterator drops what has not begun."""
    with OrderedPool(threads) as pool:
        yield from pool.in_order(work, items)


class PixelBudget:
    """Refuses an image over the limit, and holds one back while others fill the memory."""

    def __init__(self, max_megapixels: float) -> None:
        self.max_megapixels, self.used, self.changed = max_megapixels, 0, threading.Condition()

    @contextmanager
    def share(self) -> Iterator[Admit]:
        held = 0

        def admit(width: int, height: int) -> None:
            nonlocal held
            check_size(width, height, self.max_megapixels)
            with self.changed:
                if not held:  # waiting again, for a further page, could deadlock
                    self.changed.wait_for(lambda: self.used == 0 or self.used + width * height <= PIXELS_AT_ONCE)
                    held = width * height
                    self.used += held

        try:
            yield admit
        finally:
            with self.changed:
                self.used -= held
                self.changed.notify_all()


def cause(error: Exception) -> str:
    """One line on why a file failed. No fault in one file may stop the rest, so any exception has one."""
    if isinstance(error, MemoryError):
        return "there is not enough memory for it"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return " ".join((str(error) if isinstance(error, HazeError) else f"{type(error).__name__}: {error}").split())
