"""Writing an exported graph."""

from pathlib import Path

from hazecli import __version__
from hazecli.errors import UsageError
from hazecli.export.folding import folded
from hazecli.export.opencv import for_opencv
from hazecli.export.photo import trace_photo
from hazecli.export.polar import trace_polar
from hazecli.files.atomic import refuse_replacing, write_whole
from hazecli.options import PhotoOptions, PolarOptions

SIDES = range(16, 8193)  # pixels


def export_graph(
    path: str | Path, width: int, height: int, options: PhotoOptions | PolarOptions, overwrite: bool = False
) -> None:
    """Writes one self-contained ONNX file, for images of this size."""
    path = Path(path)
    if path.suffix.lower() != ".onnx":
        raise UsageError(f"the file's name must end in .onnx, and {path} does not")
    if not overwrite:
        refuse_replacing(path, lambda: "exists")
    if width not in SIDES or height not in SIDES:
        raise UsageError(f"a graph's sides are from {SIDES[0]} to {SIDES[-1]} pixels; not {width}x{height}")
    if isinstance(options, PolarOptions):
        builder = trace_polar(options, width, height)
    else:
        builder = trace_photo(options, width, height)
    model = for_opencv(folded(builder.model()))
    model.producer_name, model.producer_version = "hazecli", __version__
    write_whole(path, model.SerializeToString())
