"""The work on one input: read it, restore it, and encode its outputs."""

import json
import threading
from dataclasses import asdict
from functools import cached_property

from hazecli.batch.ledger import file_digest
from hazecli.batch.outcome import Outcome
from hazecli.batch.plan import frame_names, photo_name, possible_names
from hazecli.batch.store import Store
from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.decode import single_page
from hazecli.files.encode import encode_photo, encode_plain, output_format, output_type
from hazecli.files.limits import Admit
from hazecli.files.picture import Picture
from hazecli.files.scan import Input
from hazecli.options import BatchOptions
from hazecli.photo.restorer import PhotoRestorer
from hazecli.polar.frame import Frame
from hazecli.polar.loading import load
from hazecli.polar.preview import preview
from hazecli.polar.restorer import PolarRestorer, PolarResult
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
        self.engine: Engine = self.polar.engine if options.kind == "dofp" else self.photo.engine
        if options.kind != "dofp":
            self.photo.check_task(options.photo.task)
        self.settings = {kind: self.settings_of(kind) for kind in ("photo", "dofp") if options.kind in ("auto", kind)}

    @cached_property
    def photo(self) -> PhotoRestorer:
        return PhotoRestorer(self.options.photo.model, self.options.hardware)

    @cached_property
    def polar(self) -> PolarRestorer:
        return PolarRestorer(self.options.polar.model, self.options.hardware)

    def settings_of(self, pipeline: str) -> str:
        """All that decides a pipeline's output. Defaults are left out, so that a new option keeps old records."""
        groups = (self.options.photo, self.options.save) if pipeline == "photo" else (self.options.polar,)
        chosen = {k: v for group in groups for k, v in asdict(group).items() if v != getattr(type(group), k)}
        model = self.photo.model if pipeline == "photo" else find_model(self.options.polar.model, "polar")
        chosen |= {"model": chosen.get("model") == "fast", "weights": model.record.checksums}
        return json.dumps(chosen, sort_keys=True)

    def receipts(self, item: Input) -> dict[str, str]:
        """For each pipeline that the input may go to, a digest of that work."""
        source = json.dumps([item.name, *map(file_digest, item.paths)])
        return {pipeline: checksum((source + settings).encode()) for pipeline, settings in self.settings.items()}

    def process(self, item: Input, outcome: Outcome, store: Store, admit: Admit) -> None:
        """Fills in `outcome`; raises HazeError or OSError for an input that fails."""
        options, outcome.device = self.options, self.engine.device
        if item.problem:
            raise HazeError(item.problem)
        with outcome.timing("decode"):
            receipts = self.receipts(item)
            for receipt in receipts.values():
                if entry := store.finished(receipt, possible_names(item, options.kind, options.save)):
                    outcome.status, outcome.kind, outcome.task = "skipped", entry.kind, entry.task
                    outcome.outputs = [options.output / name for name in entry.outputs]
                    return
            loaded = load(item, options.kind, options.polar, admit)
        if isinstance(loaded, Frame):
            receipt, names = receipts["dofp"], frame_names(item)
            outcome.kind, outcome.found = loaded.kind, loaded.description
            outcome.task = "polar" if options.polar.dehaze else "polar-no-dehaze"
        else:
            receipt, names = receipts["photo"], [photo_name(item, options.save)]
            outcome.kind = "photo"
        store.check_free(receipt, names)
        contents = (
            self.restore_frame(loaded, outcome)
            if isinstance(loaded, Frame)
            else self.restore_photo(item, loaded, outcome)
        )
        if not options.dry_run:
            with outcome.timing("encode"):
                store.commit(
                    receipt, outcome.kind, str(outcome.task), dict(zip(names, contents, strict=True)), item.path.stat()
                )
        outcome.status, outcome.outputs = (
            "planned" if options.dry_run else "ok",
            [options.output / name for name in names],
        )

    def restore_photo(self, item: Input, picture: Picture, outcome: Outcome) -> list[bytes]:
        choices, save, notes = self.options.photo, self.options.save, list(picture.notes)
        with outcome.timing("decode"):
            pixels = single_page(picture)
        with outcome.timing("inference"):
            analysis, dtype = self.photo.analyse(pixels, choices.task), output_type(picture, save, notes)
            outcome.task, outcome.megapixels = analysis.task, pixels.shape[0] * pixels.shape[1] / 1e6
            if self.options.dry_run:
                return []
            same_format = output_format(picture.format, save) is picture.format and dtype == pixels.dtype
            if (analysis.task == "none" or choices.strength == 0) and same_format and not (save.strip or save.quality):
                return [item.path.read_bytes()]  # encoding again would only lose
            restored = self.photo.render(pixels, analysis, choices.strength, dtype)
        with outcome.timing("encode"):
            content, outcome.notes = encode_photo(restored, picture, save, notes), notes
        return [content]

    def restore_frame(self, frame: Frame, outcome: Outcome) -> list[bytes]:
        outcome.megapixels = frame.size[0] * frame.size[1] / 1e6
        if self.options.dry_run:
            return []
        with self.loading:
            restorer = self.polar
        with outcome.timing("inference"):
            result = restorer(frame, self.options.polar.dehaze)
        if self.options.polar.dehaze and not result.dehazed:
            outcome.found = f"{outcome.found}; no fog found"
        with outcome.timing("encode"):
            return encode_frame(frame, result)
