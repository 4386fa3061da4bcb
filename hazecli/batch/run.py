"""A run over files and folders: what `hazecli enhance` and `hazecli polar` do, without the printing."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from hazecli.batch.assess import assess, sample_of
from hazecli.batch.flow import PixelBudget, cause, in_order
from hazecli.batch.outcome import Outcome
from hazecli.batch.plan import plan
from hazecli.batch.report import Report
from hazecli.batch.store import ExistsError, Store
from hazecli.batch.work import Worker
from hazecli.options import BatchOptions


class Batch:
    """Making one finds the inputs and loads the model, and raises UsageError for a wrong call.

    Iterating does the work, and gives an Outcome for each input in order. A bad file fails alone.
    """

    def __init__(self, paths: Sequence[str | Path], options: BatchOptions = BatchOptions()) -> None:
        self.options = options
        self.scan = plan([Path(path) for path in paths], options)
        self.worker = Worker(options)
        self.scores_all = options.score_all or options.report is not None

    def __len__(self) -> int:
        return len(self.scan.inputs)

    def __iter__(self) -> Iterator[Outcome]:
        options, sample = self.options, sample_of(len(self))
        store, budget = Store(options.output, options.overwrite), PixelBudget(options.max_megapixels)
        report = Report(options.report, len(self)) if options.report and not options.dry_run else None

        def work(index: int) -> Outcome:
            item = self.scan.inputs[index]
            outcome = Outcome(item.path)
            with budget.share() as admit:
                try:
                    self.worker.process(item, outcome, store, admit)
                except Exception as error:
                    outcome.status = "exists" if isinstance(error, ExistsError) else "failed"
                    outcome.error = cause(error)
                wanted = self.scores_all or (index in sample and outcome.status == "ok")
                pair = (
                    wanted
                    and not (outcome.failed or options.dry_run)
                    and assess(item, outcome, options, self.scores_all, admit)
                )
                if report:
                    report.add(outcome, pair or None)
            return outcome

        with ExitStack() as stack:
            if not options.dry_run:
                stack.enter_context(store)
            if report:
                stack.enter_context(report)
            yield from stack.enter_context(closing(in_order(work, range(len(self)))))
