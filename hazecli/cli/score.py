"""hazecli score"""

import csv
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated, Any

import typer
from typer import Argument, Option

from hazecli.cli import arguments as shared
from hazecli.cli.terminal import FAILED, print_json, print_table, progress_bar, say, say_passed_over
from hazecli.errors import UsageError
from hazecli.options import MAX_MEGAPIXELS, BatchOptions
from hazecli.text import number, printable

Row = dict[str, Any]


def csv_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, dict):
        value = "; ".join(f"{name}: {reason}" for name, reason in value.items())
    if not isinstance(value, str):
        return value
    return "'" * value.lstrip().startswith(("=", "+", "-", "@")) + printable(value)


def table_rows(rows: list[Row], names: Sequence[str]) -> Iterator[list[str]]:
    """The cells of each row, then those of the mean and of the standard deviation."""

    def cell(value: float | None, change: float | None) -> str:
        return number(value) + ("" if change is None else f" ({'+' * (change >= 0)}{number(change)})")

    def summed(statistic: Any, key: str, least: int) -> float | None:
        values = [row[key] for row in rows if row.get(key) is not None]
        return statistic(values) if len(values) >= least else None

    for row in rows:
        yield [row["input"], *(cell(row[name], row.get(f"{name}_change")) for name in names)]
    yield ["mean", *(cell(summed(fmean, name, 1), summed(fmean, f"{name}_change", 1)) for name in names)]
    yield ["deviation", *(number(summed(stdev, name, 2)) for name in names)]


def score(
    inputs: Annotated[list[Path] | None, Argument(metavar="[INPUT...]", help="By default the folder enhanced.")] = None,
    reference: Annotated[Path | None, Option(metavar="DIR", help="The true pictures or polarization maps.")] = None,
    before: Annotated[Path | None, Option(metavar="DIR", help="The originals, to show each change.")] = None,
    metric: Annotated[list[str] | None, Option(metavar="NAME", help="Also this metric of pyiqa; repeatable.")] = None,
    recursive: shared.Recursive = False,
    json: shared.Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV on standard output.")] = False,
    max_megapixels: shared.MaxMegapixels = MAX_MEGAPIXELS,
) -> None:
    """Measure NIQE, brightness, contrast, noise, clipping and haze; with a reference, PSNR and SSIM too."""
    from hazecli.scoring.folders import Scoring

    if json and as_csv:
        raise UsageError("give --json or --csv, not both")
    scoring = Scoring(inputs or [BatchOptions.output], reference, before, metric or (), recursive, max_megapixels)
    tables, failed = defaultdict[str, list[Row]](list), False
    with progress_bar() as bar:
        for index, row in enumerate(map(scoring.row, bar.track(scoring, len(scoring), description=""))):
            if row["error"]:
                failed = True
                say(f"{row['input']}: {row['error']}", "red")
            if json:
                print_json(row)
            elif as_csv:
                csv.writer(sys.stdout, lineterminator="\n").writerows(
                    [list(row)] * (index == 0) + [list(map(csv_cell, row.values()))]
                )
            elif not row["error"]:
                tables[scoring.maps.get(scoring.inputs[index], "photo")].append(row)
    for kind, rows in tables.items():  # a mean over different kinds would say nothing
        names = scoring.names_by_kind[kind]
        print_table(["input", *names], table_rows(rows, names), result=True)
    for row in (row for rows in tables.values() for row in rows if row["reasons"]):
        say(f"{row['input']}: {csv_cell(row['reasons'])}")
    for path, lacking in scoring.unpaired():
        say(f"No partner: {path} has no {lacking}", "yellow")
    say_passed_over(scoring.scan.passed_over)
    if failed:
        raise typer.Exit(FAILED)
