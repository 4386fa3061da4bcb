"""hazecli polar"""

from typing import Annotated

from typer import Option

from hazecli.cli import arguments as shared
from hazecli.cli.running import run_and_print
from hazecli.options import MAX_MEGAPIXELS, BatchOptions, Hardware, PolarOptions, parse_size

ORDER_HELP = "Angles of a stack's pages or channels; by default 0,45,90,135."
TILES_HELP = "The image is the four angles side by side: their angles, row by row."


def polar(
    inputs: shared.Inputs,
    output: shared.Output = BatchOptions.output,
    no_dehaze: shared.NoDehaze = False,
    sensor: shared.Sensor = "auto",
    layout: shared.CellLayout = None,
    order: Annotated[str | None, Option(metavar="A,B,C,D", help=ORDER_HELP)] = None,
    tiles: Annotated[str | None, Option(metavar="A,B,C,D", help=TILES_HELP)] = None,
    black_level: shared.BlackLevel = 0.0,
    raw_size: shared.RawSize = None,
    pixel_format: shared.PixelFormat = None,
    model: Annotated[str, Option(metavar="default|PATH", help="A model exported by hazecli train.")] = "default",
    recursive: shared.Recursive = False,
    sequence: shared.Sequence = False,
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
    NAME_preview.jpg.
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
    )
    run = (output, "dofp", recursive, overwrite, dry_run, score, report, max_megapixels)
    options = BatchOptions(*run, polar=frames, hardware=Hardware(device, backend), sequence=sequence, ray=ray)
    run_and_print(inputs, options, json)
