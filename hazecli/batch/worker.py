"""The way of one input: skip it if it is done, or load it, hand it to its handler, store its outputs and score them."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from hazecli.batch.assess import assess
from hazecli.batch.decoded import KEPT_BYTES, DecodedFrames
from hazecli.batch.fingerprint import content_digest, fingerprints, run_settings
from hazecli.batch.flow import PixelBudget, cause
from hazecli.batch.handlers.base import Context, Handler, Progress
from hazecli.batch.handlers.frame import FrameHandler
from hazecli.batch.handlers.photo import PhotoHandler
from hazecli.batch.handlers.video import VideoHandler
from hazecli.batch.models import Models
from hazecli.batch.outcome import Outcome
from hazecli.batch.plan import possible_names
from hazecli.batch.report import card
from hazecli.batch.sequence import FramePrediction, Smoothed, predict_frame
from hazecli.batch.store import store_for
from hazecli.errors import HazeError
from hazecli.files.atomic import ExistsError
from hazecli.files.limits import Admit
from hazecli.files.picture import Picture
from hazecli.inputs.loading import load
from hazecli.inputs.scan import Input
from hazecli.options import BatchOptions
from hazecli.options.video import VIDEO_SUFFIXES
from hazecli.polar.frame import Frame


@dataclass(frozen=True)
class Run:
    """What all workers of a run share."""

    options: BatchOptions
    name: str  # random; see Store
    count: int  # of inputs


@dataclass(frozen=True)
class WorkItem:
    item: Input
    sampled: bool = False  # its quality is measured even if the others' is not
    smoothed: Smoothed | None = None


def output_names(handler: Handler, asked: str | None) -> list[str]:
    """The handler's names. If the user `asked` for a name, it is among them."""
    names = handler.names
    if asked is None or asked in names:
        return names
    if len(names) == 1 and Path(names[0]).suffix.lower() == Path(asked).suffix.lower():
        return [asked]
    advice = "give a folder" if asked.lower().endswith(VIDEO_SUFFIXES) else f"name the output {names[0]}, or a folder"
    raise HazeError(f"it cannot be written as {asked}: {advice}")


class Worker:
    """Does one process's share of a run, on this machine or one of a cluster. It is thread-safe."""

    def __init__(self, run: Run, models: Models, progress: Progress = lambda *_: None) -> None:
        self.run, self.options, self.models, self.progress = run, run.options, models, progress
        self.settings, self.budget = run_settings(run.options), PixelBudget(run.options.max_megapixels)
        self.store = store_for(run.options, run.name)
        self.decoded = DecodedFrames(0 if run.options.ray else KEPT_BYTES)  # Ray gives a frame to any worker
        self.one_video = threading.Lock()  # it keeps all cores busy, and an encoder takes much memory

    def process(self, work: WorkItem) -> tuple[Outcome, str | None]:
        """The outcome, which holds any fault of the file, and its card if there is to be a report."""
        options, outcome = self.options, Outcome(work.item.path, device=self.models.engine.device)
        with self.one_video if work.item.is_video else nullcontext(), self.budget.share() as admit:
            decoded = list[Picture]()
            try:
                decoded = self.restore(work, outcome, admit)
            except Exception as error:
                outcome.status = "exists" if isinstance(error, ExistsError) else "failed"
                outcome.error = cause(error)
            self.decoded.take(work.item)  # if it was skipped
            scored = options.scores_all or (work.sampled and outcome.status == "ok")
            done = not (outcome.failed or options.dry_run)
            pair = assess(work.item, outcome, options, admit, decoded) if scored and done else None
            return outcome, card(outcome, pair, self.run.count) if options.report else None

    def restore(self, work: WorkItem, outcome: Outcome, admit: Admit) -> list[Picture]:
        """Fills in `outcome`, and gives any photo that it decoded. Raises HazeError or OSError if the input fails."""
        item, options, store = work.item, self.options, self.store
        history, analysis = (work.smoothed.history, work.smoothed.analysis) if work.smoothed else (None, None)
        if item.problem:
            raise HazeError(item.problem)
        with outcome.timing("decode"):
            candidates = fingerprints(item, history or content_digest(item), options, self.settings)
            if self.resume(item, candidates, outcome):
                return []
            handler = self.handler_for(Context(item, options, self.models, outcome, analysis, self.progress), admit)
        fingerprint, outcome.kind = candidates[handler.pipeline], handler.kind
        names = output_names(handler, options.output_name)
        store.check_free(fingerprint, names)
        if options.dry_run:
            handler.describe()
        else:
            with outcome.timing("encode"), store.staged(names, item) as staged:
                handler.restore(list(staged.values()))
                store.commit(fingerprint, handler.kind, str(outcome.task), staged, item)
        outcome.status = "planned" if options.dry_run else "ok"
        outcome.outputs = [options.output / name for name in names]
        return [handler.picture] if isinstance(handler, PhotoHandler) else []

    def handler_for(self, context: Context, admit: Admit) -> Handler:
        """Loads the input, which tells its kind."""
        item, options = context.item, self.options
        if item.is_video:
            return VideoHandler(context, admit)
        loaded = self.decoded.take(item, admit) or load(item, options.kind, options.polar, admit)
        return FrameHandler(context, loaded) if isinstance(loaded, Frame) else PhotoHandler(context, loaded)

    def resume(self, item: Input, candidates: dict[str, str], outcome: Outcome) -> bool:
        """Whether the manifest shows this very work as done; if so, `outcome` is filled in from it."""
        for fingerprint in candidates.values():
            if entry := self.store.finished(fingerprint, possible_names(item, self.options.kind, self.options)):
                outcome.status = "ok" if entry.run == self.store.run else "skipped"
                outcome.kind, outcome.task = entry.kind, entry.task
                outcome.outputs = [self.options.output / name for name in entry.outputs]
                return True
        return False

    def predict(self, item: Input) -> FramePrediction | None:
        """For smoothing a sequence. None for what is no frame of one; `process` then says what is wrong with it."""
        with self.budget.share() as admit:
            try:
                loaded = load(item, self.options.kind, self.options.polar, admit)
                self.decoded.keep(item, loaded)
                return predict_frame(item, loaded, self.models)
            except Exception:
                return None
