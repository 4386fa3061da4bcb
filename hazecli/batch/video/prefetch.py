"""Running an iterator in a thread of its own."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator


class Prefetcher[T]:
    """Gives each item as soon as it is there, and holds at most `capacity` that were not yet asked for.

    When it is full the thread waits; but with `on_drop` the oldest item is dropped, and `on_drop` is told that one and
    the next. The thread starts with the iteration, and does not keep the program alive.
    """

    def __init__(self, items: Iterable[T], capacity: int, on_drop: Callable[[T, T], None] | None = None) -> None:
        self.capacity, self.on_drop, self.ready = capacity, on_drop, deque[T]()
        self.changed, self.ended = threading.Condition(), False
        self.error: BaseException | None = None
        self.thread = threading.Thread(target=self.fetch, args=[items], name="hazecli-prefetch", daemon=True)

    def fetch(self, items: Iterable[T]) -> None:
        try:
            for item in items:
                with self.changed:
                    self.changed.wait_for(lambda: self.ended or self.on_drop or len(self.ready) < self.capacity)
                    if self.ended:
                        break
                    self.ready.append(item)
                    if self.on_drop and len(self.ready) > self.capacity:
                        self.on_drop(self.ready.popleft(), self.ready[0])
                    self.changed.notify_all()
        except BaseException as error:
            self.error = error
        self.stop()

    def __iter__(self) -> Iterator[T]:
        """Raises what the items raised, after those that came before."""
        self.thread.start()
        while True:
            with self.changed:
                self.changed.wait_for(lambda: self.ready or self.ended)
                if not self.ready:
                    break
                item = self.ready.popleft()
                self.changed.notify_all()
            yield item
        if self.error:
            raise self.error

    def stop(self) -> None:
        """Ends the iteration after the items that are ready. Any thread or signal handler may call it."""
        with self.changed:
            self.ended = True
            self.changed.notify_all()

    def join(self) -> None:
        """Stops, and waits until the thread has left the iterator."""
        self.stop()
        if self.thread.ident:
            self.thread.join()
