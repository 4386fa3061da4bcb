"""hazecli polar"""

from pathlib import Path
from typing import Annotated

from typer import Option

from hazecli.cli import arguments as shared
from hazecli.cli.dispatch import dispatch
from hazecli.options import MAX_MEGAPIXELS, BatchOptions, Hardware, PolarOptions, VideoOptions, parse_size

ORDER_HELP = "Angles of a stack's pages or channels; by default 0,45,90,135."
TILES_HELP = "The image is the four angles side by side: their angles, row by row."
DARK_HELP = "A frame taken with no light, or a folder of them to average."
FLAT_HELP = "A frame of even, unpolarized light, or a folder of them to average."
METHOD_HELP = "bilinear only interpolates, to compare with."
OUTPUTS_HELP = "Any of picture, s0, dolp, aop, preview, s1, s2, angles and valid."


def polar(
    inputs: shared.Sources,
    output: shared.Target = str(BatchOptions.output),
    no_dehaze: shared.NoDehaze = False,
    outputs: Annotated[str, Option(metavar="NAME,...", help=OUTPUTS_HELP)] = ",".join(PolarOptions.outputs),
    dark: Annotated[Path | None, Option(metavar="FILE|DIR", help=DARK_HELP)] = None,
    flat: Annotated[Path | None, Option(metavar="FILE|DIR", help=FLAT_HELP)] = None,
    method: Annotated[str, Option(metavar="network|bilinear", help=METHOD_HELP)] = PolarOptions.method,
    sensor: shared.Sensor = "auto",
    layout: shared.CellLayout = None,
    order: Annotated[str | None, Option(metavar="A,B,C,D", help=ORDER_HELP)] = None,
    tiles: Annotated[str | None, Option(metavar="A,B,C,D", help=TILES_HELP)] = None,
    black_level: shared.BlackLevel = 0.0,
    raw_size: shared.RawSize = None,
    pixel_format: shared.PixelFormat = None,
    model: Annotated[str, Option(metavar="default|PATH", help="A model exported by hazecli train.")] = "default",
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
    device: shared.Device = "auto",
    backend: shared.Backend = None,
    ray: shared.Ray = None,
    max_megapixels: shared.MaxMegapixels = MAX_MEGAPIXELS,
) -> None:
    """Denoise and dehaze polarization-camera (DoFP) frames.

    For NAME.tif it writes the picture NAME.png, the float maps NAME_s0.tif, NAME_dolp.tif and NAME_aop.tif, and
    NAME_preview.jpg. --outputs chooses others.
    """
    frames = PolarOptions(
        dehaze=not no_dehaze,
        model=model,
        sensor=sensor,
        layout=shared.angles(layout),
        order=shared.angles(order),
        tiles=shared.angles(tiles),
        black_level=black_level,
        raw_size=parse_size(raw_size) if raw_size else None,
        pixel_format=pixel_format,
        dark=dark,
        flat=flat,
        method=method,
        outputs=tuple(name.strip().lower() for name in outputs.split(",")),
    )
    options = BatchOptions(
        kind="dofp",
        recursive=recursive,
        exclude=tuple(exclude or ()),
        overwrite=overwrite,
        dry_run=dry_run,
        score_all=score,
        report=report,
        max_megapixels=max_megapixels,
        polar=frames,
        hardware=Hardware(device, backend),
        sequence=sequence,
        ray=ray,
        video=shared.video_options(start, end, reconnect, container),
    )
    dispatch(inputs, output, options, json, watch)
