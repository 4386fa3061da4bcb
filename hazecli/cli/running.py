"""What `enhance` and `polar` print while they run, and when they close."""

import shutil
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing, nullcontext, suppress
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, TextIO

import typer

import hazecli
from hazecli.cli.terminal import FAILED, print_json, print_table, progress_bar, results_only, say, say_passed_over
from hazecli.options import BatchOptions
from hazecli.text import number, printable

if TYPE_CHECKING:
    from hazecli.batch.outcome import Outcome

STAGES = ("decode", "inference", "encode")
STATUS_WORDS = {"ok": "written", "skipped": "already done", "exists": "kept out by another file"}


class Summary:
    def __init__(self) -> None:
        self.statuses: Counter[str] = Counter()
        self.found: Counter[str] = Counter()
        self.totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        self.scores: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self.devices: set[str] = set()
        self.scored = 0

    def add(self, outcome: Outcome) -> None:
        self.statuses[outcome.status] += 1
        self.devices.update([outcome.device] if outcome.device else [])
        self.found.update([outcome.found] if outcome.found else [])
        if outcome.status == "ok":
            for name, value in {"files": 1, "megapixels": outcome.megapixels, **outcome.stages}.items():
                self.totals[f"{outcome.kind}, {outcome.task}"][name] += value
        self.scored += outcome.after is not None
        for name, pair in outcome.score_pairs().items():
            self.scores[name].append(pair)

    @property
    def counts(self) -> str:
        counts = (f"{count} {STATUS_WORDS.get(status, status)}" for status, count in self.statuses.most_common())
        return ", ".join(counts) or "no files"

    @property
    def device(self) -> str:
        return ", ".join(sorted(self.devices)) or "no device"

    def print(self, whole: bool) -> None:
        for description, count in self.found.items():
            say(f"Found {count} x {description}")
        if self.totals:
            rows = [
                [
                    name,
                    f"{t['files']:.0f}",
                    f"{t['megapixels']:.1f}",
                    *(f"{1000 * t[s] / t['files']:.0f}" for s in STAGES),
                ]
                for name, t in sorted(self.totals.items())
            ]
            print_table(["kind, task", "files", "megapixels", *(f"{stage} ms" for stage in STAGES)], rows)
        if self.scores:
            count = self.statuses.total()
            sample = ("a sample, " if self.scored < count and not whole else "") + f"{self.scored} of {count} files"
            say(
                f"Mean quality of {sample}"
                + ("" if whole else ", with NIQE of the middle; --score measures everything")
                + ":"
            )
            means = [[number(fmean(pair[n] for pair in pairs)) for pairs in self.scores.values()] for n in (0, 1)]
            print_table(["", *self.scores], [["before", *means[0]], ["after", *means[1]]])


def say_outcome(outcome: Outcome, listed: bool) -> None:
    """Its error and notes; if `listed`, a line for a good file too."""
    if outcome.error:
        say(f"{outcome.input}: {outcome.error}", "red")
    elif listed:
        say(f"{outcome.input}: {outcome.found or outcome.kind}, task {outcome.task} -> {outcome.outputs[0]}")
    for note in outcome.notes:
        say(f"{outcome.input}: note: {note}", "yellow")


def send(outcome: Outcome, stream: TextIO) -> None:
    """Copies the main output to `stream`, and names it - in the outcome."""
    main, *others = outcome.outputs
    if outcome.status == "ok":
        with main.open("rb") as file:
            shutil.copyfileobj(file, stream.buffer)
        stream.buffer.flush()
    outcome.outputs = [Path("-")]
    outcome.notes += [f"standard output takes one file, so {len(others)} more were left out"] * bool(others)


def run_and_print(
    inputs: list[Path],
    options: BatchOptions,
    as_json: bool,
    *,
    watch: bool = False,
    piped_in: bool = False,
    piped_out: bool = False,
) -> None:
    """With `piped_in` the input is a copy of standard input; with `piped_out` its output goes to standard output."""

    def progress(video: Path, done: int, count: int) -> None:
        bar.update(line, description=f"{printable(video.name)}: frame {done}" + (f" of {count}" if count else ""))

    started, summary = time.perf_counter(), Summary()
    batch = (hazecli.Watch if watch else hazecli.Batch)(inputs, options, progress)
    if piped_out:
        batch.sample.clear()
    if watch:
        say(f"Watching {', '.join(map(str, inputs))}; Ctrl-C ends it.")
    ended_by_user = suppress(KeyboardInterrupt) if watch else nullcontext()
    with (
        ended_by_user,
        progress_bar(shown=not watch) as bar,
        results_only() as results,
        closing(iter(batch)) as outcomes,
    ):
        line = bar.add_task("", total=len(batch))
        for outcome in outcomes:
            bar.update(line, advance=1, description=outcome.device)
            outcome.input = "-" if piped_in else outcome.input
            if piped_out and outcome.outputs:
                send(outcome, results)
            summary.add(outcome)
            say_outcome(outcome, (options.dry_run or (watch and outcome.status == "ok")) and not as_json)
            if as_json:
                print_json(outcome.to_json(), sys.stderr if piped_out else results)
    say_passed_over(batch.scan.passed_over)
    summary.print(options.scores_all)
    target = "on standard output" if piped_out else f"in {options.output / (options.output_name or '')}"
    place = (
        "nothing written" if options.dry_run else f"output{'' if piped_out or options.output_name else 's'} {target}"
    )
    say(
        f"{summary.counts} in {time.perf_counter() - started:.1f} s on {summary.device} ({batch.provider}); {place}",
        "bold",
    )
    if options.report and not options.dry_run:
        say(f"Report: {options.report}")
    if summary.statuses["failed"] or summary.statuses["exists"]:
        raise typer.Exit(FAILED)
