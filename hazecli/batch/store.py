"""The output folder: a file appears in it only when whole, and replaces another only on request."""

import os
import secrets
import shutil
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from hazecli.batch.manifest import Entry, Manifest, file_digest
from hazecli.errors import HazeError, UsageError
from hazecli.files.atomic import PARTIAL_PREFIX, refuse_replacing
from hazecli.inputs.access import ALL, Access, Limit, access_of, access_through, create_file, create_folder, limit_of
from hazecli.inputs.scan import Input
from hazecli.options import BatchOptions

OWN_FOLDER = ".hazecli"
WRITE = 0o2


class Store:
    """Writes outputs in a staging folder, and moves them into place. By itself it keeps no record.

    One process of a run holds it `opened`. Any store with the same name of the run may then write.
    """

    def __init__(self, folder: Path, overwrite: bool, run: str) -> None:
        self.folder, self.overwrite, self.run = folder, overwrite, run
        self.staging = folder / f"{PARTIAL_PREFIX}{run}"

    @contextmanager
    def opened(self, sources: Sequence[Path] = ()) -> Iterator[None]:
        """If the folder is new, it opens to no more users than `sources`, the files and folders given to the run."""
        try:
            limits = ((access_of if os.path.isdir(path) else access_through)(path, self.folder) for path in sources)
            create_folder(self.folder, Access().union(*limits))
            self.begin()
        except OSError as error:
            raise UsageError(f"cannot write to {self.folder}: {error.strerror}") from error
        try:
            yield
        finally:
            self.end()

    def begin(self) -> None:
        self.staging.mkdir()

    def end(self) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)

    def finished(self, fingerprint: str, names: set[str]) -> Entry | None:
        """The record of this very work, if all its outputs are among `names` and are still as they were written."""
        return None

    def check_free(self, fingerprint: str, names: Iterable[str]) -> None:
        """Raises ExistsError unless each name may be written."""
        for name in [] if self.overwrite else names:
            refuse_replacing(self.folder / name, partial(self.why_kept, fingerprint, name))

    def why_kept(self, fingerprint: str, name: str) -> str | None:
        return "exists"

    @contextmanager
    def staged(self, names: Sequence[str], item: Input) -> Iterator[dict[str, Path]]:
        """An empty file to write for each output, which opens to no more users than the input does."""
        paths = {name: self.staging / secrets.token_hex(8) for name in names}
        access = Access().union(*(access_of(path, self.folder) for path in item.paths))
        try:
            for path in paths.values():
                create_file(path, access)
            yield paths
        except OSError as error:
            raise HazeError(f"cannot write {self.folder / names[0]}: {error.strerror}") from error
        finally:
            for path in paths.values():
                path.unlink(missing_ok=True)

    def commit(self, fingerprint: str, kind: str, task: str, staged: Mapping[str, Path], item: Input) -> None:
        self.check_free(fingerprint, staged)
        self.move_in(staged, item)

    def move_in(self, staged: Mapping[str, Path], item: Input) -> None:
        """Outputs take the input's date, and new folders the limits of those they mirror. The main one comes last."""
        mirrors = zip(Path(item.name).parents[:-1], item.path.parents, strict=False)
        for mirror, source in reversed(list(mirrors)):
            if not (self.folder / mirror).is_dir():
                create_folder(self.folder / mirror, access_of(source, self.folder))
        status = item.path.stat()
        for name, path in reversed(list(staged.items())):
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
            os.replace(path, self.folder / name)


class ResumableStore(Store):
    """Keeps a manifest of its outputs. A staging folder is locked; one whose lock is free is what a killed run left."""

    def __init__(self, folder: Path, overwrite: bool, run: str) -> None:
        super().__init__(folder, overwrite, run)
        self.own = folder / OWN_FOLDER
        self.manifest, self.staging = Manifest(self.own / "done.jsonl"), self.own / f"run-{run}"
        self.running = FileLock(self.staging / "lock", thread_local=False)
        self.among_runs, self.among_threads = FileLock(self.own / "lock", thread_local=False), threading.Lock()

    def begin(self) -> None:
        """The manifest names private files too, so it is only for those who may write in the output folder."""
        group, members, others = limit_of(self.folder)
        create_folder(self.own, Access({Limit(group, ALL * bool(members & WRITE), ALL * bool(others & WRITE))}))
        with self.among_runs:
            for left in self.own.glob("run-*"):
                with suppress(Timeout, OSError):
                    FileLock(left / "lock").acquire(timeout=0).lock.release()
                    shutil.rmtree(left)
            super().begin()
            self.running.acquire()

    def end(self) -> None:
        self.running.release()
        super().end()

    def finished(self, fingerprint: str, names: set[str]) -> Entry | None:
        """Under `overwrite` only this run's own counts, which a worker finds when it takes over from one that died."""
        for entry in self.manifest.entries(fingerprint):
            if (entry.run == self.run or not self.overwrite) and all(
                name in names and file_digest(self.folder / name) == made for name, made in entry.outputs.items()
            ):
                return entry
        return None

    def why_kept(self, fingerprint: str, name: str) -> str | None:
        """None for a part of this very work, which a killed run left."""
        ours = {entry.outputs[name] for entry in self.manifest.entries(fingerprint) if name in entry.outputs}
        if ours and file_digest(self.folder / name) in ours:
            return None
        return "exists and did not come from this input with these settings, weights and version"

    def commit(self, fingerprint: str, kind: str, task: str, staged: Mapping[str, Path], item: Input) -> None:
        """The record is written first, so no kill leaves an output without one."""
        digests = {name: str(file_digest(path)) for name, path in staged.items()}
        with self.among_threads, self.among_runs:
            self.check_free(fingerprint, staged)
            self.manifest.add(Entry(fingerprint, kind, task, digests, self.run))
            self.move_in(staged, item)


def store_for(options: BatchOptions, run: str) -> Store:
    """A run with one named output leaves nothing beside it."""
    return (Store if options.output_name else ResumableStore)(options.output, options.overwrite, run)
