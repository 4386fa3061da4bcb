"""Writing an exported graph."""

import os
from pathlib import Path

from hazecli import __version__
from hazecli.errors import UsageError
from hazecli.export.folding import folded
from hazecli.export.opencv import for_opencv
from hazecli.export.photo import trace_photo
from hazecli.files.atomic import write_whole
from hazecli.options import PhotoOptions

SIDES = range(16, 8193)  # pixels


def export_graph(path: Path, width: int, height: int, options: PhotoOptions, overwrite: bool = False) -> None:
    """Writes one self-contained ONNX file, for images of this size."""
    if path.suffix.lower() != ".onnx":
        raise UsageError(f"the file's name must end in .onnx, and {path} does not")
    if os.path.lexists(path) and not overwrite:
        raise UsageError(f"{path} exists; --overwrite replaces it")
    if width not in SIDES or height not in SIDES:
        raise UsageError(f"a graph's sides are from {SIDES[0]} to {SIDES[-1]} pixels; not {width}x{height}")
    model = for_opencv(folded(trace_photo(options, width, height).model()))
    model.producer_name, model.producer_version = "hazecli", __version__
    write_whole(path, model.SerializeToString())
