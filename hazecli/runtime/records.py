"""A model on disk: a folder with ONNX graphs, safetensors weights, and a record that describes them."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from hazecli.architectures import ARCHITECTURES
from hazecli.errors import UsageError
from hazecli.runtime.migration import graphs_of_early_record
from hazecli.runtime.tiles import Tiling

FORMAT = 1
RECORD, WEIGHTS = "record.json", "weights.safetensors"
LARGEST_SIZE = 4096  # of a fixed axis of a graph's input, a margin or a multiple


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class GraphSpec:
    """What one graph needs, as its network declared it."""

    inputs: dict[str, list[int | None]]  # shapes with the batch axis; None for an axis of any size
    margin: int = 0  # pixels around a tile that its result depends on
    multiple: int = 1  # of the height and width that it takes

    def __post_init__(self) -> None:
        sizes = [size for shape in self.inputs.values() for size in shape if size is not None]
        if not all(type(n) is int and 0 < n <= LARGEST_SIZE for n in (*sizes, self.margin + 1, self.multiple)):
            raise ValueError("a graph's size is out of range")


def graph_specs(described: dict[str, dict[str, Any]]) -> dict[str, GraphSpec]:
    return {name: GraphSpec(**each) for name, each in described.items()}


@dataclass(frozen=True)
class Record:
    architecture: str
    config: dict[str, Any]  # keywords of the network
    version: str
    checksums: dict[str, str]  # file name: SHA-256
    training: dict[str, Any] = field(default_factory=dict)  # time, steps, recipe, and the data with its licences
    scores: dict[str, Any] = field(default_factory=dict)
    graphs: dict[str, GraphSpec] = field(default_factory=dict)
    format: int = FORMAT

    @property
    def pipeline(self) -> str:
        return ARCHITECTURES[self.architecture].pipeline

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

    def tiling(self, graph: str, side: int) -> Tiling:
        """Tiles of about `side` pixels that give the same result as the whole image."""
        spec = self.record.graphs[graph]
        return Tiling(side, spec.margin + -spec.margin % spec.multiple, spec.multiple)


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
    if table["architecture"] not in ARCHITECTURES:
        raise ValueError(f"its architecture {table['architecture']!r} is unknown")
    try:
        early = "graphs" not in table
        graphs = graph_specs(
            graphs_of_early_record(table["architecture"], table["config"]) if early else table["graphs"]
        )
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError("it does not describe its graphs") from error
    if not graphs:
        raise ValueError("it has no graphs")
    return Record(**{name: table[name] for name in kinds}, graphs=graphs)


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
    if record.pipeline != pipeline:
        raise UsageError(f"{path} is a {record.pipeline} model, and a {pipeline} model is needed")
    return StoredModel(folder, record)
