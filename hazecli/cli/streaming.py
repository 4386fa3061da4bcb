"""What `enhance` and `polar` print for a video from a pipe or a stream address, or to a pipe."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from hazecli.cli.terminal import FAILED, print_json, progress_bar, results_only, say
from hazecli.extras import require
from hazecli.options import BatchOptions

if TYPE_CHECKING:
    from hazecli.batch.outcome import Outcome
    from hazecli.inputs.pipes import Pipe

KILLED = 128  # a shell's exit status is this plus the signal's number


@contextmanager
def stopping_on_signals(stop: Callable[[], bool]) -> Iterator[list[int]]:
    """The first Ctrl-C or SIGTERM calls `stop`, and a second interrupts. Gives the list of those that came."""
    received: list[int] = []

    def handle(number: int, _: object) -> None:
        received.append(number)
        if len(received) > 1 or not stop():
            raise KeyboardInterrupt

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def counts(outcome: Outcome) -> str:
    return f"{outcome.frames} frames" + f", {outcome.dropped} dropped" * (outcome.dropped > 0)


def stream_and_print(source: str | Pipe | Path, options: BatchOptions, as_json: bool, piped_out: bool) -> None:
    """With `piped_out` the video goes to standard output, and the JSON to standard error."""
    stream = require("hazecli.batch.video.stream", "video", "video")
    with results_only() as results, progress_bar(counted=False) as bar:
        run = stream.StreamRun(source, options, results.buffer if piped_out else None)
        outcome, line, started = run.outcome, bar.add_task("", total=None), time.perf_counter()
        with stopping_on_signals(run.stop) as received:
            run.run(
                lambda: bar.update(line, description=f"{counts(outcome)}, task {outcome.task}"),
                lambda text: say(f"{outcome.input}: {text}", "yellow"),
            )
    seconds = time.perf_counter() - started
    for note in outcome.notes:
        say(f"{outcome.input}: note: {note}", "yellow")
    if outcome.error:
        say(f"{outcome.input}: {outcome.error}", "red")
    if outcome.frames or outcome.status == "planned":
        done = f"{counts(outcome)} in {seconds:.1f} s on {outcome.device}" if outcome.frames else "nothing written"
        say(f"{outcome.input}: {outcome.found or outcome.kind}, task {outcome.task} -> {outcome.outputs[0]}; {done}")
    if as_json:
        print_json(outcome.to_json(), sys.stderr if piped_out else None)
    if received or outcome.failed:
        raise typer.Exit(KILLED + received[0] if received else FAILED)
