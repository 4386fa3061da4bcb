"""Where `enhance` and `polar` read and write: files and folders, one named output, or the standard streams."""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from hazecli.cli.running import run_and_print
from hazecli.errors import UsageError
from hazecli.options import BatchOptions
from hazecli.options.run import FILE_SUFFIXES

STANDARD = "-"


def with_output(options: BatchOptions, output: str) -> BatchOptions:
    """`output` is a file if it ends in a picture's or a video's suffix, and is no folder already."""
    path = Path(output)
    if output.lower().endswith(FILE_SUFFIXES) and not os.path.isdir(path):
        return replace(options, output=path.parent, output_name=path.name)
    return replace(options, output=path)


def spooled(content: bytes, folder: Path) -> Path:
    """Standard input's photo as the file stdin.EXT, with the suffix of its format."""
    from hazecli.files.formats import identify

    if not content:
        raise UsageError("standard input is empty")
    path = folder / "stdin"
    path.write_bytes(content)
    format = identify(path)
    return path.rename(path.with_suffix(f".{format.suffixes[0]}")) if format and format.suffixes else path


def dispatch(inputs: list[str], output: str, options: BatchOptions, as_json: bool, watch: bool = False) -> None:
    if "" in (*inputs, output):
        raise UsageError("an input or the output has an empty name")
    if STANDARD not in (*inputs, output):
        return run_and_print([Path(text) for text in inputs], with_output(options, output), as_json, watch=watch)
    if len(inputs) > 1 or watch or (inputs != [STANDARD] and os.path.isdir(inputs[0])):
        raise UsageError("standard input or output (-) goes with one input, which is no folder")
    if options.ray:
        raise UsageError("a Ray cluster cannot reach standard input or output (-)")
    if output == STANDARD and sys.stdout.isatty():
        raise UsageError("standard output is a terminal: redirect it, or name a file with -o")
    with tempfile.TemporaryDirectory(prefix="hazecli-") as folder:
        piped = inputs == [STANDARD]
        source = spooled(sys.stdin.buffer.read(), Path(folder)) if piped else Path(inputs[0])
        if output != STANDARD:
            return run_and_print([source], with_output(options, output), as_json, piped_in=True)
        run_and_print([source], replace(options, output=Path(folder, "out")), as_json, piped_in=piped, piped_out=True)
