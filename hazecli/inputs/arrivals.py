"""Following folders, and telling when a file that arrives in one is completely written."""

import os
import re
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from watchdog.events import FileSystemEvent, FileSystemEventHandler
from watchdog.observers import Observer

from hazecli.errors import UsageError

QUIET_SECONDS = 1.0  # without a change, after which a file that no writer holds open is complete
STALLED_SECONDS = 300.0  # the same for a file that was never seen to be closed
WAKE_SECONDS = 1.0 if os.name == "nt" else None  # on Windows, Ctrl-C does not end a wait


def family(path: Path) -> tuple[Path, str]:
    """The same for files that wait for each other: a camera's RAW and JPEG, and the four angles of a frame."""
    return path.parent, re.sub(r"(?<![0-9])0*(0|45|90|135)(?![0-9])", "", path.stem)


class Arrivals(FileSystemEventHandler):
    """A context. Linux tells when a writer opens and closes a file; on other systems only the quiet time counts."""

    def __init__(self, folders: Sequence[Path], recursive: bool) -> None:
        self.folders, self.recursive = folders, recursive
        self.changed: dict[Path, float] = {}  # absolute path: the time of its last change
        self.opened: set[Path] = set()
        self.writing: set[Path] = set()  # changed while open, and not closed since
        self.news = threading.Condition()

    def __enter__(self) -> Self:
        self.observer = Observer()
        try:
            for folder in self.folders:
                self.observer.schedule(self, str(folder.resolve()), recursive=self.recursive)
            self.observer.start()
        except OSError as error:
            raise UsageError(f"cannot watch {', '.join(map(str, self.folders))}: {error.strerror}") from error
        return self

    def __exit__(self, *_: object) -> None:
        self.observer.stop()
        self.observer.join()

    def add(self, path: Path) -> None:
        with self.news:
            if not self.changed:  # otherwise `wait` looks again before this file is due
                self.news.notify()
            self.changed[path] = time.monotonic()

    def on_any_event(self, event: FileSystemEvent) -> None:
        path, kind = Path(os.fsdecode(event.src_path)), event.event_type
        with self.news:
            if kind == "events_lost":
                self.writing.clear()
                self.add(path)
            elif event.is_directory:
                return
            elif kind == "attrib":  # it may have become readable
                self.add(path)
            elif kind == "opened":
                self.opened.add(path)
            elif kind == "closed_no_write":
                self.opened.discard(path)
            elif kind in ("created", "modified"):
                self.writing |= {path} & self.opened
                self.add(path)
            elif kind in ("closed", "deleted", "moved"):
                if kind == "moved" and path in self.writing:
                    self.writing.add(Path(os.fsdecode(event.dest_path)))
                self.opened.discard(path)
                self.writing.discard(path)
                self.add(Path(os.fsdecode(event.dest_path)) if kind == "moved" else path)

    def due_times(self) -> dict[Path, float]:
        latest: dict[tuple[Path, str], float] = {}
        for path, changed in self.changed.items():
            due = changed + (STALLED_SECONDS if path in self.writing else QUIET_SECONDS)
            latest[family(path)] = max(due, latest.get(family(path), due))
        return {path: latest[family(path)] for path in self.changed}

    def wait(self) -> list[Path]:
        """Blocks until there are complete files, and gives each once. Some may be gone again.

        A watched folder among them means that the system dropped events, so any file in it may be new.
        """
        with self.news:
            while True:
                due, now = self.due_times(), time.monotonic()
                if complete := [path for path, at in due.items() if at <= now]:
                    for path in complete:
                        del self.changed[path]
                    self.writing.difference_update(complete)
                    return complete
                self.news.wait(min(min(due.values()) - now, QUIET_SECONDS) if due else WAKE_SECONDS)
