"""Where `enhance` and `polar` read and write: files and folders, one named output, or the standard streams."""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from hazecli.cli.running import run_and_print
from hazecli.cli.streaming import stream_and_print
from hazecli.errors import UsageError
from hazecli.inputs.addresses import is_address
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


def names_video(text: str) -> bool:
    from hazecli.files.formats import identify

    return os.path.isfile(text) and bool((format := identify(Path(text))) and format.container)


def dispatch(inputs: list[str], output: str, options: BatchOptions, as_json: bool, watch: bool = False) -> None:
    from hazecli.inputs.pipes import Pipe

    if "" in (*inputs, output):
        raise UsageError("an input or the output has an empty name")
    if is_address(output):
        raise UsageError("an output cannot be a stream address: pipe -o - to a program that sends it")
    if STANDARD not in (*inputs, output) and not any(map(is_address, inputs)):
        return run_and_print([Path(text) for text in inputs], with_output(options, output), as_json, watch=watch)
    if len(inputs) > 1 or watch or (inputs != [STANDARD] and os.path.isdir(inputs[0])):
        raise UsageError("a stream address, or standard input or output (-), goes with one input, which is no folder")
    if options.ray:
        raise UsageError("a Ray cluster cannot reach a stream address, or standard input or output (-)")
    (text,), piped_out = inputs, output == STANDARD
    if piped_out and sys.stdout.isatty():
        raise UsageError("standard output is a terminal: redirect it, or name a file with -o")
    options, pipe = (
        options if piped_out else with_output(options, output),
        Pipe.standard_input() if text == STANDARD else None,
    )
    if pipe.is_video if pipe else is_address(text) or names_video(text):
        return stream_and_print(pipe or (text if is_address(text) else Path(text)), options, as_json, piped_out)
    with tempfile.TemporaryDirectory(prefix="hazecli-") as folder:
        source = spooled(pipe.readall(), Path(folder)) if pipe else Path(text)
        options = replace(options, output=Path(folder, "out")) if piped_out else options
        run_and_print([source], options, as_json, piped_in=bool(pipe), piped_out=piped_out)
