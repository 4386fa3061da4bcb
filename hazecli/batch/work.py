"""The work on one input: read it, restore it, and encode its outputs."""

import json
import threading
from dataclasses import asdict
from functools import cached_property

from hazecli.batch.ledger import file_digest
from hazecli.batch.outcome import Outcome
from hazecli.batch.plan import frame_names, photo_name, possible_names
from hazecli.batch.sequence import Steadied
from hazecli.batch.store import Store
from hazecli.batch.video import Watch, first_task, open_clip, restore_video
from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.decode import single_page
from hazecli.files.encode import encode_photo, encode_plain, output_format, output_type
from hazecli.files.limits import Admit
from hazecli.files.picture import Picture
from hazecli.files.scan import Input
from hazecli.options import BatchOptions
from hazecli.photo.restorer import Analysis, PhotoRestorer
from hazecli.polar.frame import Frame
from hazecli.polar.loading import load
from hazecli.polar.preview import preview
from hazecli.polar.restorer import Look, PolarRestorer, PolarResult
from hazecli.runtime.engine import Engine
from hazecli.runtime.records import checksum, find_model


def encode_frame(frame: Frame, result: PolarResult) -> list[bytes]:
    """In the order of `frame_names`."""
    from hazecli.files.tiff import encode_map

    maps = [encode_map(plane) for plane in (result.s0, result.dolp, result.aop)]
    return [encode_plain(result.picture, formats.PNG), *maps, encode_plain(preview(frame, result), formats.JPEG)]


class Worker:
    """Holds the models of a run. The one that the command is for is loaded at once, so that its faults show first."""

    def __init__(self, options: BatchOptions) -> None:
        self.options, self.loading = options, threading.Lock()
        self.loaded_polar: PolarRestorer | None = None
        self.engine: Engine = self.polar().engine if options.kind == "dofp" else self.photo.engine
        if options.kind != "dofp":
            self.photo.check_task(options.photo.task)
        self.settings = {kind: self.settings_of(kind) for kind in ("photo", "dofp") if options.kind in ("auto", kind)}

    @cached_property
    def photo(self) -> PhotoRestorer:
        return PhotoRestorer(self.options.photo.model, self.options.hardware)

    def polar(self) -> PolarRestorer:
        with self.loading:
            self.loaded_polar = self.loaded_polar or PolarRestorer(self.options.polar.model, self.options.hardware)
            return self.loaded_polar

    def settings_of(self, pipeline: str) -> str:
        """All that decides a pipeline's output. Defaults are left out, so that a new option keeps old records."""
        groups = (self.options.photo, self.options.save) if pipeline == "photo" else (self.options.polar,)
        chosen = {k: v for group in groups for k, v in asdict(group).items() if v != getattr(type(group), k)}
        model = self.photo.model if pipeline == "photo" else find_model(self.options.polar.model, "polar")
        chosen |= {"model": chosen.get("model") == "fast", "weights": model.record.checksums}
        return json.dumps(chosen, sort_keys=True)

    def receipts(self, item: Input, steadied: Steadied | None) -> dict[str, str]:
        """For each pipeline that the input may go to, a digest of that work."""
        source = json.dumps([item.name, *map(file_digest, item.paths), *([steadied.history] if steadied else [])])
        return {pipeline: checksum((source + settings).encode()) for pipeline, settings in self.settings.items()}

    def process(
        self,
        item: Input,
        outcome: Outcome,
        store: Store,
        admit: Admit,
        steadied: Steadied | None = None,
        watch: Watch = lambda *_: None,
    ) -> None:
        """Fills in `outcome`; raises HazeError or OSError for an input that fails."""
        options, outcome.device, decision = self.options, self.engine.device, steadied and steadied.decision
        if item.problem:
            raise HazeError(item.problem)
        with outcome.timing("decode"):
            receipts = self.receipts(item, steadied)
            for receipt in receipts.values():
                if entry := store.finished(receipt, possible_names(item, options.kind, options.save)):
                    outcome.status = "ok" if entry.run == store.run else "skipped"
                    outcome.kind, outcome.task = entry.kind, entry.task
                    outcome.outputs = [options.output / name for name in entry.outputs]
                    return
            is_video = item.is_video and options.kind != "dofp"
            loaded = open_clip(item, admit) if is_video else load(item, options.kind, options.polar, admit)
        if isinstance(loaded, Frame):
            receipt, names, outcome.kind = receipts["dofp"], frame_names(item), loaded.kind
        else:
            receipt, names = receipts["photo"], [photo_name(item, options.save)]
            outcome.kind = "video" if is_video else "photo"
        store.check_free(receipt, names)
        contents: list[bytes] = []
        if isinstance(loaded, Frame):
            contents = self.restore_frame(loaded, outcome, decision if isinstance(decision, Look) else None)
        elif isinstance(loaded, Picture):
            contents = self.restore_photo(item, loaded, outcome, decision if isinstance(decision, Analysis) else None)
        elif options.dry_run:
            outcome.task = first_task(self.photo, loaded, options.photo.task)
        if not options.dry_run:
            with outcome.timing("encode"), store.staged(names, like := item.path.stat()) as staged:
                for path, content in zip(staged.values(), contents, strict=False):
                    path.write_bytes(content)
                if not isinstance(loaded, Frame | Picture):
                    restore_video(self.photo, loaded, staged[names[0]], options, outcome, watch)
                store.commit(receipt, outcome.kind, str(outcome.task), staged, like)
        outcome.status = "planned" if options.dry_run else "ok"
        outcome.outputs = [options.output / name for name in names]

    def restore_photo(self, item: Input, picture: Picture, outcome: Outcome, decided: Analysis | None) -> list[bytes]:
        choices, save, notes = self.options.photo, self.options.save, list(picture.notes)
        with outcome.timing("decode"):
            pixels = single_page(picture)
        with outcome.timing("inference"):
            analysis, dtype = decided or self.photo.analyse(pixels, choices.task), output_type(picture, save, notes)
            outcome.task, outcome.megapixels = analysis.task, pixels.shape[0] * pixels.shape[1] / 1e6
            if self.options.dry_run:
                return []
            same_format = output_format(picture.format, save) is picture.format and dtype == pixels.dtype
            if (analysis.changes_nothing or choices.strength == 0) and same_format and not (save.strip or save.quality):
                return [item.path.read_bytes()]  # encoding again would only lose
            restored = self.photo.render(pixels, analysis, choices.strength, dtype)
        with outcome.timing("encode"):
            content, outcome.notes = encode_photo(restored, picture, save, notes), notes
        return [content]

    def restore_frame(self, frame: Frame, outcome: Outcome, look: Look | None) -> list[bytes]:
        outcome.found, outcome.task = frame.description, "polar" if self.options.polar.dehaze else "polar-no-dehaze"
        outcome.megapixels = frame.size[0] * frame.size[1] / 1e6
        if self.options.dry_run:
            return []
        restorer = self.polar()
        with outcome.timing("inference"):
            result = restorer(frame, self.options.polar.dehaze, look)
        if self.options.polar.dehaze and not result.dehazed:
            outcome.found = f"{outcome.found}; no fog found"
        with outcome.timing("encode"):
            return encode_frame(frame, result)
