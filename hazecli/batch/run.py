"""A run over files and folders: what `hazecli enhance` and `hazecli polar` do, without the printing."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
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
from hazecli.batch.sequence import Smoothed, smoothed
from hazecli.batch.store import Store
from hazecli.batch.worker import Run, Worker, WorkItem
from hazecli.extras import require
from hazecli.options import BatchOptions, Hardware


class Batch:
    """Making one finds the inputs and loads the model, and raises UsageError for a wrong call.

    Iterating does the work, and gives an Outcome for each input in order. A bad file fails alone. `watch` is called
    after each frame of a video, from another thread.
    """

    def __init__(
        self, paths: Sequence[str | Path], options: BatchOptions = BatchOptions(), watch: Progress = lambda *_: None
    ) -> None:
        self.options, self.watch = options, watch
        self.scan = plan([Path(path) for path in paths], options)
        self.models = Models(replace(options, hardware=Hardware("cpu")) if options.ray else options)
        self.provider = f"Ray at {options.ray}" if options.ray else self.models.engine.provider

    def __len__(self) -> int:
        return len(self.scan.inputs)

    def __iter__(self) -> Iterator[Outcome]:
        options, run = self.options, Run(self.options, secrets.token_hex(8), len(self))
        report = Report(options.report) if options.report and not options.dry_run else None
        executor: Executor = (
            require("hazecli.batch.cluster", "ray", "--ray").RayExecutor(run)
            if options.ray
            else ThreadExecutor(run, self.models, self.watch)
        )
        with ExitStack() as stack:
            if not options.dry_run:
                stack.enter_context(Store(options.output, options.overwrite, run.name))
            if report:
                stack.enter_context(report)
            for outcome, its_card in stack.enter_context(executor).map(
                Worker.process, self.work_items(executor), self.lost
            ):
                if report and its_card:
                    report.add(outcome, its_card)
                yield outcome

    def work_items(self, executor: Executor) -> Iterator[WorkItem]:
        inputs, sample = self.scan.inputs, sample_of(len(self))
        decisions: Iterator[Smoothed | None] = repeat(None)
        if self.options.sequence:
            decisions = smoothed(
                self.models, zip(inputs, executor.map(Worker.predict, inputs, lambda _: None), strict=True)
            )
        return (WorkItem(item, n in sample, next(decisions)) for n, item in enumerate(inputs))

    def lost(self, work: WorkItem) -> tuple[Outcome, str | None]:
        outcome = Outcome(work.item.path, error="every worker that took it died, perhaps for lack of memory")
        return outcome, card(outcome, None, len(self))
