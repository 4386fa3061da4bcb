"""The record, kept in an output folder, of which input and settings each output came from."""

import hashlib
import json
import threading
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

FORMAT = 1
STORED_KEY = "receipt"  # of the fingerprint, in the file


@dataclass(frozen=True)
class Entry:
    fingerprint: str  # digest of the input's name and bytes, the settings and the weights
    kind: str
    task: str
    outputs: dict[str, str]  # name under the output folder: digest of its bytes; the main output is first
    run: str = ""  # the random name of the run that wrote them
    format: int = FORMAT


def file_digest(path: Path) -> str | None:
    """None if there is no such file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def parse_entry(line: bytes) -> Entry | None:
    """None for a line that a kill tore, or that has another format. Its outputs then count as someone else's."""
    try:
        entry = Entry(**{"fingerprint" if key == STORED_KEY else key: x for key, x in json.loads(line).items()})
        texts = (entry.fingerprint, entry.kind, entry.task, *entry.outputs.values())
    except ValueError, TypeError, AttributeError, RecursionError:
        return None
    return entry if entry.format == FORMAT and entry.outputs and all(isinstance(x, str) for x in texts) else None


class Manifest:
    """A file of JSON lines that only grows. Only the lines' places are kept in memory."""

    def __init__(self, path: Path) -> None:
        self.path, self.read_to, self.lock = path, 0, threading.Lock()
        self.places: dict[int, list[int]] = defaultdict(list)

    def entries(self, fingerprint: str) -> list[Entry]:
        """With what other runs have added since the last call."""
        if not self.path.exists():
            return []
        with self.lock, self.path.open("rb") as file:
            file.seek(self.read_to)
            while (line := file.readline()).endswith(b"\n"):
                if entry := parse_entry(line):
                    self.places[hash(entry.fingerprint)].append(self.read_to)
                self.read_to += len(line)
            found = []
            for place in self.places.get(hash(fingerprint), ()):
                file.seek(place)
                found.append(parse_entry(file.readline()))
        return [entry for entry in found if entry and entry.fingerprint == fingerprint]

    def add(self, entry: Entry) -> None:
        """The caller holds the folder's lock. The leading newline ends any torn line."""
        stored = {STORED_KEY if key == "fingerprint" else key: x for key, x in asdict(entry).items()}
        with self.path.open("ab") as file:
            file.write(b"\n" + json.dumps(stored).encode() + b"\n")
