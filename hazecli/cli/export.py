"""hazecli export"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hazecli.cli import arguments as shared
from hazecli.cli.terminal import say
from hazecli.errors import UsageError
from hazecli.extras import require
from hazecli.options import PhotoOptions, PolarOptions, parse_size
from hazecli.tasks import TASKS, task_name


def export(
    file: Annotated[Path, Argument(metavar="FILE.onnx", help="The file to write.", show_default=False)],
    task: Annotated[str, Option(metavar="NAME", help="id, llie, nhie, denoise, or polar for mosaics.")],
    size: Annotated[str, Option(metavar="WxH", help="Of the images that it will take, such as 1280x720.")],
    model: Annotated[str, Option(metavar="default|fast|PATH", help="As for enhance.")] = "default",
    denoise: Annotated[float | None, Option(metavar="AMOUNT", help="Photos: 0 to 1; by default as needed.")] = None,
    sensor: Annotated[str | None, Option(metavar="mono|colour", help="Mosaics: by default mono.")] = None,
    layout: shared.CellLayout = None,
    no_dehaze: shared.NoDehaze = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")] = False,
) -> None:
    """Write a whole pipeline as one ONNX file, for ONNX Runtime or OpenCV's DNN module."""
    options: PhotoOptions | PolarOptions
    if (task := task_name(task, (*TASKS, "denoise", "polar"))) == "polar":
        if denoise is not None or model == "fast":
            raise UsageError("--denoise and --model fast are for photos")
        options = PolarOptions(not no_dehaze, model, sensor or "mono", shared.angles(layout))
    elif sensor or layout or no_dehaze:
        raise UsageError("--sensor, --layout and --no-dehaze are for --task polar")
    else:
        options = PhotoOptions(task, model, denoise=denoise)
    require("hazecli.export.run", "export", "exporting").export_graph(file, *parse_size(size), options, overwrite)
    say(f"Wrote {file}", "bold")
