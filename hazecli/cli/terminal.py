"""Printing. Messages and progress go to standard error, results to standard output, and users' text stays text."""

import atexit
import functools
import gc
import io
import json
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TextIO, cast

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from hazecli.errors import HazeError, UsageError
from hazecli.text import counted, printable

FAILED, WRONG_CALL, INTERRUPTED = 1, 2, 130
RESUMING = ("enhance", "polar", "train")  # the commands that skip what is done
UNLIMITED_WIDTH = 10_000

messages = Console(stderr=True, highlight=False)


def say(text: object, style: str = "") -> None:
    messages.print(Text(printable(text), style), soft_wrap=True)


def say_passed_over(counts: Counter[str]) -> None:
    if counts:
        say(f"Passed over: {counted(counts)}")


@contextmanager
def results_only() -> Iterator[TextIO]:
    """Gives standard output. What libraries print meanwhile, as Ray does when a worker dies, goes to standard error."""
    results = sys.stdout
    with redirect_stdout(sys.stderr):
        yield results


def print_json(row: object, file: TextIO | None = None) -> None:
    print(json.dumps(row, allow_nan=False), file=file, flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], result: bool = False) -> None:
    """The first column is text, and the others are numbers. A `result` goes to standard output."""
    table = Table(box=None, pad_edge=False)
    for n, name in enumerate(header):
        table.add_column(Text(printable(name)), justify="right" if n else "left", overflow="fold", no_wrap=n > 0)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(stderr=not result, highlight=False)
    console.width = console.width if console.is_terminal else UNLIMITED_WIDTH
    with console.capture() as captured:  # rich would end the program in silence at a closed pipe
        console.print(table)
    print(captured.get(), end="", file=console.file, flush=True)


def progress_bar(counted: bool = True, shown: bool = True) -> Progress:
    count = [MofNCompleteColumn()] * counted
    columns = (
        BarColumn(),
        *count,
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    return Progress(
        *columns,
        console=messages,
        transient=True,
        disable=not (shown and messages.is_terminal),
        redirect_stdout=sys.stdout.isatty(),
    )


def replace_closed_streams() -> None:
    """Stands in for the standard streams that the caller closed, so that no file of ours takes their numbers.

    Standard output becomes a pipe that nobody reads, which fails only if a result is written to it.
    """
    if sys.stdin is None:
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_RDONLY))
    if sys.stdout is None:
        reading, writing = os.pipe()
        os.dup2(writing, reading)
        os.close(writing)
        sys.stdout = os.fdopen(reading, "w")
    if sys.stderr is None:
        sys.stderr = os.fdopen(os.open(os.devnull, os.O_WRONLY), "w")


def skip_last_collection() -> None:
    """It would take a tenth of a one-photo run. Triton, which torch may load, prints a page of leaks without it."""
    if "triton" not in sys.modules:
        gc.freeze()


def reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Turns what a command raises into one line and an exit status."""

    @functools.wraps(command)
    def run(**options: object) -> None:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and take a core from ours
        atexit.register(skip_last_collection)
        replace_closed_streams()
        cast(io.TextIOWrapper, sys.stdout).reconfigure(errors="backslashreplace")  # for names beyond its encoding
        try:
            command(**options)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it again when it exits
            say("Error: standard output was closed before all was written", "red")
            raise typer.Exit(FAILED) from None
        except (HazeError, OSError) as error:
            say(f"Error: {error}", "red")
            raise typer.Exit(WRONG_CALL if isinstance(error, UsageError) else FAILED) from error
        except KeyboardInterrupt:
            say("Interrupted." + " The same command goes on from here." * (command.__name__ in RESUMING), "yellow")
            raise typer.Exit(INTERRUPTED) from None

    return run
