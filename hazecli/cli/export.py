"""hazecli export"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hazecli.cli.terminal import say
from hazecli.extras import require
from hazecli.options import PhotoOptions, parse_size
from hazecli.tasks import TASKS, task_name


def export(
    file: Annotated[Path, Argument(metavar="FILE.onnx", help="The file to write.", show_default=False)],
    task: Annotated[str, Option(metavar="NAME", help="id, llie, nhie or denoise.")],
    size: Annotated[str, Option(metavar="WxH", help="Of the images that it will take, such as 1280x720.")],
    model: Annotated[str, Option(metavar="default|fast|PATH", help="As for enhance.")] = "default",
    denoise: Annotated[float | None, Option(metavar="AMOUNT", help="Photos: 0 to 1; by default as needed.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a whole pipeline as one ONNX file, for ONNX Runtime or OpenCV's DNN module."""
    options = PhotoOptions(task_name(task, (*TASKS, "denoise")), model, denoise=denoise)
    require("hazecli.export.run", "export", "exporting").export_graph(file, *parse_size(size), options, overwrite)
    say(f"Wrote {file}", "bold")
