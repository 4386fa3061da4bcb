"""All that one process does for the files of a run, on this machine or on one of a cluster."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass

from hazecli.batch.assess import assess
from hazecli.batch.flow import PixelBudget, cause
from hazecli.batch.ledger import file_digest
from hazecli.batch.outcome import Outcome
from hazecli.batch.report import card
from hazecli.batch.sequence import Glance, Steadied
from hazecli.batch.store import ExistsError, Store
from hazecli.batch.video import Watch
from hazecli.batch.work import Worker
from hazecli.files.decode import single_page
from hazecli.files.scan import Input
from hazecli.options import BatchOptions
from hazecli.polar.frame import Frame
from hazecli.polar.loading import load
from hazecli.polar.steady import read_fog


@dataclass(frozen=True)
class Run:
    """What all who work on a run share."""

    options: BatchOptions
    name: str  # random; see Store
    count: int  # of inputs


@dataclass(frozen=True)
class Job:
    item: Input
    sampled: bool  # its quality is measured even if the others' is not
    steadied: Steadied | None = None


class Desk:
    """Its methods are safe to call from several threads, and give the fault of a file as their result."""

    def __init__(self, run: Run, worker: Worker, watch: Watch = lambda *_: None) -> None:
        self.run, self.options, self.worker, self.watch = run, run.options, worker, watch
        self.budget = PixelBudget(run.options.max_megapixels)
        self.store = Store(run.options.output, run.options.overwrite, run.name)
        self.one_video = threading.Lock()  # it keeps all cores busy, and an encoder takes much memory

    def do(self, job: Job) -> tuple[Outcome, str | None]:
        """The outcome, and its card if there is to be a report."""
        options, outcome = self.options, Outcome(job.item.path)
        with self.one_video if job.item.is_video else nullcontext(), self.budget.share() as admit:
            try:
                self.worker.process(job.item, outcome, self.store, admit, job.steadied, self.watch)
            except Exception as error:
                outcome.status = "exists" if isinstance(error, ExistsError) else "failed"
                outcome.error = cause(error)
            scored = options.scores_all or (job.sampled and outcome.status == "ok")
            done = not (outcome.failed or options.dry_run)
            pair = assess(job.item, outcome, options, admit) if scored and done else None
            return outcome, card(outcome, pair, self.run.count) if options.report else None

    def glance(self, item: Input) -> Glance | None:
        """For steadying a sequence. None for what is no frame of one; `do` then says what is wrong with it."""
        with self.budget.share() as admit:
            try:
                loaded = load(item, self.options.kind, self.options.polar, admit)
                source = "".join(str(file_digest(path)) for path in item.paths)
                if isinstance(loaded, Frame):
                    return Glance(source, loaded.size, read_fog(self.worker.polar(), loaded))
                pixels = single_page(loaded)
                reading = self.worker.photo.read(pixels)
            except Exception:
                return None
        return Glance(source, pixels.shape[:2], reading) if reading else None
