"""hazecli bench"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hazecli.cli import arguments as shared
from hazecli.cli.terminal import FAILED, print_json, print_table, progress_bar, say
from hazecli.errors import UsageError
from hazecli.options import Hardware, parse_size

COLUMNS = {
    "median_ms": "median ms",
    "p95_ms": "p95",
    "megapixels_per_second": "MP/s",
    "decode_ms": "decode",
    "inference_ms": "inference",
    "encode_ms": "encode",
    "peak_memory_mb": "peak MB",
}


def bench(
    files: Annotated[
        list[Path] | None, Argument(metavar="[FILE...]", help="Time these, and no made-up inputs.")
    ] = None,
    size: Annotated[list[str] | None, Option(metavar="WxH", help="In place of the usual sizes; repeatable.")] = None,
    model: Annotated[
        list[str] | None, Option(metavar="default|fast|PATH", help="A photo or polarization model; repeatable.")
    ] = None,
    published: Annotated[bool, Option("--published", help="Also MKoIE's published layout; needs torch.")] = False,
    seconds: Annotated[float, Option(min=0, metavar="N", help="For each case, which runs at least three times.")] = 0.7,
    json: shared.Json = False,
    device: shared.Device = "auto",
    backend: shared.Backend = None,
) -> None:
    """Time each task and model and the polarization pipeline, from file to file, beside two classical methods."""
    from hazecli.bench.cases import cases, computer
    from hazecli.bench.run import run_bench
    from hazecli.inputs.scan import check_exists

    for path in files or ():
        check_exists(path)
        if not path.is_file():
            raise UsageError(f"{path} is no file")
    sizes, models = [parse_size(text) for text in size or ()], model or ["default", "fast"]
    plan, rows, errors = cases(files or (), sizes, models, published, Hardware(device, backend), seconds), [], {}
    with progress_bar() as bar:
        for row in filter(None, bar.track(run_bench(plan), len(plan), description="")):
            if json:
                print_json(row | {"hardware": computer()})
            if "error" in row:
                errors[f"{row['input']}: {row['error']}"] = row["model"] != "published"  # that layout fits few sizes
            else:
                rows.append(row)
    if not (rows or errors):
        raise UsageError("no file suits a model: a photo model takes photos, and a polarization model frames")
    if model and (idle := set(model) - {row["model"] for row in rows}) and not errors:
        say(f"Not timed, since no file is of its kind: {', '.join(sorted(idle))}", "yellow")
    if not json:
        cells = [
            [f"{r['input']} {r['task']} {r['model']}", *(f"{r[key]:.{int(r[key] < 100)}f}" for key in COLUMNS)]
            for r in rows
        ]
        print_table(["input, task, model", *COLUMNS.values()], cells, result=True)
    for error in errors:
        say(error, "yellow")
    say(f"{computer()}; " + "; ".join(dict.fromkeys(f"{row['provider']} on {row['device']}" for row in rows)))
    if any(errors.values()):
        raise typer.Exit(FAILED)
