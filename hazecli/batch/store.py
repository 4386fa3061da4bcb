"""The output folder: a file appears in it only when whole, and replaces another only on request."""

import os
import secrets
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from hazecli.batch.manifest import Entry, Manifest, file_digest
from hazecli.errors import HazeError, UsageError

OWN_FOLDER = ".hazecli"


class ExistsError(HazeError):
    """An output's name is taken by a file that did not come from this input and these settings."""


class Store:
    """Each run writes in a locked staging folder of its own; one whose lock is free is what a killed run left.

    One store of a run is entered, and holds that lock. Any other with the same name of the run may then write.
    """

    def __init__(self, folder: Path, overwrite: bool, run: str) -> None:
        self.folder, self.overwrite, self.own, self.run = folder, overwrite, folder / OWN_FOLDER, run
        self.manifest = Manifest(self.own / "done.jsonl")
        self.staging = self.own / f"run-{run}"
        self.running = FileLock(self.staging / "lock", thread_local=False)
        self.among_runs, self.among_threads = FileLock(self.own / "lock", thread_local=False), threading.Lock()

    def __enter__(self) -> "Store":
        try:
            self.own.mkdir(parents=True, exist_ok=True)
            with self.among_runs:
                for left in self.own.glob("run-*"):
                    with suppress(Timeout, OSError):
                        FileLock(left / "lock").acquire(timeout=0).lock.release()
                        shutil.rmtree(left)
                self.staging.mkdir()
                self.running.acquire()
        except OSError as error:
            raise UsageError(f"cannot write to {self.folder}: {error.strerror}") from error
        return self

    def __exit__(self, *_: object) -> None:
        self.running.release()
        shutil.rmtree(self.staging, ignore_errors=True)

    def finished(self, fingerprint: str, names: set[str]) -> Entry | None:
        """The record of this very work, if all its outputs are among `names` and are still as they were written.

        Under `overwrite` only this run's own counts, which a worker finds when it takes over from one that died.
        """
        for entry in self.manifest.entries(fingerprint):
            if (entry.run == self.run or not self.overwrite) and all(
                name in names and file_digest(self.folder / name) == made for name, made in entry.outputs.items()
            ):
                return entry
        return None

    def check_free(self, fingerprint: str, names: Iterable[str]) -> None:
        """Raises ExistsError unless each name is free or holds part of this very work."""
        for name in [] if self.overwrite else names:
            if os.path.lexists(path := self.folder / name):
                ours = {entry.outputs[name] for entry in self.manifest.entries(fingerprint) if name in entry.outputs}
                if file_digest(path) not in ours:
                    origin = "did not come from this input with these settings, weights and version"
                    raise ExistsError(f"{path} exists and {origin}; --overwrite replaces it")

    @contextmanager
    def staged(self, names: Sequence[str], like: os.stat_result) -> Iterator[dict[str, Path]]:
        """An empty file to write for each output, no more widely readable than the input, `like`."""
        paths = {name: self.staging / secrets.token_hex(8) for name in names}
        try:
            for path in paths.values():
                path.touch(like.st_mode & 0o666 | 0o600)
            yield paths
        except OSError as error:
            raise HazeError(f"cannot write {self.folder / names[0]}: {error.strerror}") from error
        finally:
            for path in paths.values():
                path.unlink(missing_ok=True)

    def commit(self, fingerprint: str, kind: str, task: str, staged: Mapping[str, Path], like: os.stat_result) -> None:
        """Outputs take the input's date. The record is written first, so no kill leaves an output without one."""
        entry = Entry(
            fingerprint, kind, task, {name: str(file_digest(path)) for name, path in staged.items()}, self.run
        )
        for path in staged.values():
            os.utime(path, ns=(like.st_atime_ns, like.st_mtime_ns))
        with self.among_threads, self.among_runs:
            self.check_free(fingerprint, staged)
            self.manifest.add(entry)
            for name, path in reversed(list(staged.items())):
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                os.replace(path, self.folder / name)
