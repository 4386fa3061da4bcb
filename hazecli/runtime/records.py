"""A model on disk: a folder with ONNX graphs, safetensors weights, and a record that describes them."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from hazecli.errors import UsageError

FORMAT = 1
RECORD, WEIGHTS = "record.json", "weights.safetensors"
PIPELINES = {"mkoie-bundled": "photo", "mkoie-published": "photo", "polar-two-stage": "polar"}


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Record:
    architecture: str
    config: dict[str, Any]  # keywords of the network
    version: str
    checksums: dict[str, str]  # file name: SHA-256
    training: dict[str, Any] = field(default_factory=dict)  # time, steps, recipe, and the data with its licences
    scores: dict[str, Any] = field(default_factory=dict)
    format: int = FORMAT

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2, ensure_ascii=False) + "\n"


@dataclass(frozen=True)
class StoredModel:
    folder: Path
    record: Record

    def read(self, name: str) -> bytes:
        """One of the model's files, checked against the record."""
        try:
            content = (self.folder / name).read_bytes()
        except OSError as error:
            raise UsageError(f"the model in {self.folder} lacks {name}: {error.strerror}") from error
        if checksum(content) != self.record.checksums.get(name):
            raise UsageError(f"{self.folder / name} is damaged: it does not match the checksum in its record")
        return content


def parse_record(content: bytes) -> Record:
    """Raises ValueError for anything but a whole record of a known format."""
    table = json.loads(content)
    if not isinstance(table, dict) or not isinstance(table.get("format"), int):
        raise ValueError("it has no format number")
    if table["format"] > FORMAT:
        raise ValueError(f"it has format {table['format']}, from a newer hazecli")
    kinds = {"architecture": str, "config": dict, "version": str, "checksums": dict, "training": dict, "scores": dict}
    if wrong := [name for name, kind in kinds.items() if not isinstance(table.get(name), kind)]:
        raise ValueError(f"its {wrong[0]} is missing or of the wrong type")
    if table["architecture"] not in PIPELINES:
        raise ValueError(f"its architecture {table['architecture']!r} is unknown")
    size = table["config"].get("size")
    if table["architecture"] != "mkoie-published" and not (isinstance(size, int) and 0 < size <= 4096):
        raise ValueError("its config has no valid size")
    return Record(**{name: table[name] for name in kinds})


def find_model(model: str | Path, pipeline: str) -> StoredModel:
    """The bundled model of a pipeline for "default", or else an exported one by its folder or any file of it."""
    path = Path(str(files("hazecli.weights") / pipeline)) if model == "default" else Path(model)
    folder = path if path.is_dir() else path.parent
    if not path.exists():
        raise UsageError(f"no model at {path}")
    try:
        record = parse_record((folder / RECORD).read_bytes())
    except OSError as error:
        raise UsageError(f"{path} is not a model exported by hazecli train: it has no {RECORD}") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{folder / RECORD} is not a usable model record: {error}") from error
    if path != folder and path.name not in (RECORD, *record.checksums):
        raise UsageError(f"{path} is not one of the files of the model in {folder}")
    if PIPELINES[record.architecture] != pipeline:
        raise UsageError(f"{path} is a {PIPELINES[record.architecture]} model, and a {pipeline} model is needed")
    return StoredModel(folder, record)
