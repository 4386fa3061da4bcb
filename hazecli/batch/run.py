"""A run over files and folders: what `hazecli enhance` and `hazecli polar` do, without the printing."""

import secrets
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import repeat
from pathlib import Path

from hazecli.batch.assess import sample_of
from hazecli.batch.executors import Executor, ThreadExecutor
from hazecli.batch.handlers.base import Progress
from hazecli.batch.models import Models
from hazecli.batch.outcome import Outcome
from hazecli.batch.plan import plan
from hazecli.batch.report import Report, card
from hazecli.batch.sequence import SequenceSmoother, Smoothed
from hazecli.batch.store import store_for
from hazecli.batch.worker import Run, Worker, WorkItem
from hazecli.extras import require
from hazecli.inputs.scan import Input, Scan
from hazecli.options import BatchOptions, Hardware


class Batch:
    """Restores files and folders. Iterating does the work, and gives an Outcome for each input in order.

    The constructor finds the inputs and loads the model, and raises UsageError for a wrong call. A bad file fails
    alone. `progress` is called after each frame of a video, from another thread.
    """

    def __init__(
        self, paths: Sequence[str | Path], options: BatchOptions = BatchOptions(), progress: Progress = lambda *_: None
    ) -> None:
        self.paths, self.options, self.progress = [Path(path) for path in paths], options, progress
        self.scan = self.plan()
        self.sample = {self.scan.inputs[n] for n in sample_of(len(self))}  # these are scored even without `score_all`
        self.models = Models(replace(options, hardware=Hardware("cpu")) if options.ray else options)
        self.provider = f"Ray at {options.ray}" if options.ray else self.models.engine.provider

    def __len__(self) -> int:
        return len(self.scan.inputs)

    def plan(self) -> Scan:
        return plan(self.paths, self.options)

    def rounds(self) -> Generator[list[Input]]:
        """The inputs, in groups that are worked off one after another."""
        yield self.scan.inputs

    def __iter__(self) -> Generator[Outcome]:
        options, run = self.options, Run(self.options, secrets.token_hex(8), len(self))
        store, smoother = store_for(options, run.name), SequenceSmoother(self.models)
        with ExitStack() as stack:
            report = stack.enter_context(Report(options.report)) if options.report and not options.dry_run else None
            this_round = stack.enter_context(ExitStack())  # after a fault, it ends when the workers have stopped
            executor = stack.enter_context(self.executor(run))
            for inputs in stack.enter_context(closing(self.rounds())):
                if not options.dry_run:
                    this_round.enter_context(store.opened(self.paths))
                results = executor.map(Worker.process, self.work_items(inputs, executor, smoother), self.lost)
                for item, (outcome, its_card) in zip(inputs, results, strict=True):
                    if report and its_card:
                        report.add(item, outcome, its_card)
                    yield outcome
                this_round.close()

    def executor(self, run: Run) -> Executor:
        if self.options.ray:
            return require("hazecli.batch.cluster", "ray", "--ray").RayExecutor(run)
        return ThreadExecutor(run, self.models, self.progress)

    def work_items(self, inputs: list[Input], executor: Executor, smoother: SequenceSmoother) -> Iterator[WorkItem]:
        smoothed: Iterator[Smoothed | None] = repeat(None)
        if self.options.sequence:
            smoothed = map(smoother, inputs, executor.map(Worker.predict, inputs, lambda _: None), strict=True)
        return (WorkItem(item, item in self.sample, next(smoothed)) for item in inputs)

    def lost(self, work: WorkItem) -> tuple[Outcome, str | None]:
        outcome = Outcome(work.item.path, error="every worker that took it died, perhaps for lack of memory")
        return outcome, card(outcome, None, len(self))
