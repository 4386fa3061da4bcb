"""hazecli enhance"""

from typing import Annotated

from typer import Option

from hazecli.cli import arguments as shared
from hazecli.cli.dispatch import dispatch
from hazecli.options import (
    MAX_MEGAPIXELS,
    BatchOptions,
    Hardware,
    PhotoOptions,
    PolarOptions,
    SaveOptions,
    VideoOptions,
)
from hazecli.options.photo import checked_region

TASK_HELP = (
    "id or dehaze: day haze. llie or lowlight. nhie or night: night haze. denoise changes no tone. "
    "auto picks one of the first three, and leaves good photos alone."
)


def enhance(
    inputs: shared.Sources,
    output: shared.Target = str(BatchOptions.output),
    task: Annotated[str, Option(metavar="auto|id|llie|nhie|denoise", help=TASK_HELP)] = "auto",
    model: Annotated[str, Option(metavar="default|fast|PATH", help="fast leaves the denoiser out.")] = "default",
    strength: Annotated[float, Option(metavar="0..2", help="0 gives the input, and 1 the model's result.")] = 1.0,
    denoise: Annotated[
        float | None, Option(metavar="0..1", help="By default, as much as the noise would show.")
    ] = None,
    exposure: Annotated[float, Option(metavar="STOPS", help="Make the result brighter or darker; -4 to 4.")] = 0.0,
    region: Annotated[str | None, Option(metavar="X,Y,W,H", help="Judge by this part, in pixels.")] = None,
    format: Annotated[str | None, Option(metavar="EXT", help="jpg, png, tif, webp, avif, heic or bmp.")] = None,
    depth: Annotated[int | None, Option(metavar="8|16|32", help="Bits a channel; 32 is float.")] = None,
    quality: Annotated[int | None, Option(metavar="1..100", help="Of a lossy format; 95 for JPEG.")] = None,
    strip: Annotated[bool, Option("--strip", help="Remove all metadata but the colour profile.")] = False,
    recursive: shared.Recursive = False,
    exclude: shared.Exclude = None,
    watch: shared.Watch = False,
    sequence: shared.Sequence = False,
    container: shared.Container = None,
    start: shared.Start = None,
    end: shared.End = None,
    reconnect: shared.Reconnect = VideoOptions.reconnect,
    overwrite: shared.Overwrite = False,
    json: shared.Json = False,
    dry_run: shared.DryRun = False,
    score: shared.ScoreAll = False,
    report: shared.Report = None,
    kind: Annotated[
        str, Option(metavar="auto|photo|dofp", help="What the inputs are; auto tells by the pixels.")
    ] = "auto",
    sensor: shared.Sensor = "auto",
    layout: shared.CellLayout = None,
    black_level: shared.BlackLevel = 0.0,
    no_dehaze: shared.NoDehaze = False,
    device: shared.Device = "auto",
    backend: shared.Backend = None,
    ray: shared.Ray = None,
    max_megapixels: shared.MaxMegapixels = MAX_MEGAPIXELS,
) -> None:
    """Restore hazy, dark and night-haze photos and videos.

    Outputs keep the input's name, size, format, depth and metadata. A polarization-camera frame among the inputs goes
    to the pipeline of `hazecli polar`.
    """
    options = BatchOptions(
        kind=kind,
        recursive=recursive,
        exclude=tuple(exclude or ()),
        overwrite=overwrite,
        dry_run=dry_run,
        score_all=score,
        report=report,
        max_megapixels=max_megapixels,
        photo=PhotoOptions(task, model, strength, denoise, exposure, checked_region(region) if region else None),
        polar=PolarOptions(not no_dehaze, sensor=sensor, layout=shared.angles(layout), black_level=black_level),
        save=SaveOptions(format, depth, quality, strip),
        hardware=Hardware(device, backend),
        sequence=sequence,
        ray=ray,
        video=shared.video_options(start, end, reconnect, container),
    )
    dispatch(inputs, output, options, json, watch)
