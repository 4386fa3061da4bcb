"""A run on one video that has no file at one end: a stream address or standard input, or standard output.

Unlike a batch it cannot be resumed, so its outputs grow under their own names, and what was written is kept.
"""

import os
import re
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from hazecli.batch.flow import cause
from hazecli.batch.models import Models
from hazecli.batch.outcome import Outcome
from hazecli.batch.video.naming import FORMATS, format_of_name, output_names, suffix_of
from hazecli.batch.video.pipeline import VideoPipeline
from hazecli.batch.video.restorations import restoration_for
from hazecli.errors import UsageError
from hazecli.files.atomic import ExistsError, refuse_replacing
from hazecli.files.formats import MATROSKA, Format
from hazecli.files.limits import check_size
from hazecli.inputs.access import ALL, Access, Limit, create_file
from hazecli.inputs.addresses import host_of, shown_address
from hazecli.inputs.pipes import NUT, Pipe
from hazecli.inputs.sources import Opened, Source, open_source
from hazecli.options import BatchOptions

STANDARD = Path("-")


class StreamRun:
    """With `pipe`, the output goes there and not to a file.

    Making one loads the model, and raises UsageError for a wrong call.
    """

    def __init__(self, source: Source, options: BatchOptions, pipe: BinaryIO | None = None) -> None:
        if options.report or options.score_all:
            raise UsageError("--report and --score need video files at both ends, and no pipe or stream")
        if options.output_name:
            format_of_name(options.output_name)
        self.source, self.options, self.pipe, self.models = source, options, pipe, Models(options)
        shown = shown_address(source) if isinstance(source, str) else source if isinstance(source, Path) else STANDARD
        self.outcome = Outcome(shown, device=self.models.engine.device)
        self.stoppers: list[Callable[[], None]] = []

    def stop(self) -> bool:
        """Ends the run in good order, from any thread or a signal handler. False if it has not begun to write."""
        for stop in self.stoppers:
            stop()
        return bool(self.stoppers)

    def run(self, progress: Callable[[], None], notify: Callable[[str], None]) -> Outcome:
        """`progress` is called after each frame, and `notify` is told of a live source's breaks."""
        outcome, options = self.outcome, self.options
        admit = partial(check_size, max_megapixels=options.max_megapixels)
        try:
            with open_source(self.source, admit, options.video, notify) as opened:
                self.restore(opened, progress)
            outcome.status = "planned" if options.dry_run else "ok"
        except UsageError:
            raise
        except Exception as error:
            outcome.status = "exists" if isinstance(error, ExistsError) else "failed"
            outcome.error = "standard output was closed" if isinstance(error, BrokenPipeError) else cause(error)
        return outcome

    def restore(self, opened: Opened, progress: Callable[[], None]) -> None:
        options, outcome, video, name = self.options, self.outcome, opened.video, self.main_name(opened.format)
        restoration = restoration_for(video, self.models, options)
        names, outcome.kind, outcome.found = (
            output_names(name, restoration.endings),
            restoration.kind,
            restoration.found,
        )
        if self.pipe and names[0].endswith(".tif"):
            raise UsageError("standard output takes the picture or the preview of a mosaic video, and no map")
        paths = [STANDARD] if self.pipe else [options.output / each for each in names]
        if options.dry_run:
            outcome.outputs, outcome.task = paths, restoration.analyse(video.first)[0].task
            return
        outputs = {names[0]: self.pipe} if self.pipe else dict(zip(names, self.created(paths), strict=True))
        outcome.outputs = paths
        # NUT holds any sound, and sends a frame at once where Matroska waits for the next.
        in_nut = self.pipe and (video.live or opened.format is NUT) and not options.video.container
        pipeline = VideoPipeline(video, opened.rest, restoration, outcome)
        self.stoppers = [pipeline.source.stop, opened.stop]
        try:
            pipeline.run(outputs, NUT if in_nut else format_of_name(name), options.save, progress)
        finally:
            if isinstance(self.source, Path):
                pipeline.source.join()

    def main_name(self, format: Format) -> str:
        """A recording is named after its host and the time, so that a restarted command keeps the earlier ones."""
        container, stem = self.options.video.container, "stdin"
        suffix = f".{container}" if container else suffix_of(format if format in FORMATS.values() else MATROSKA)
        if isinstance(self.source, str):
            stem = "-".join([*re.findall(r"[\w.]+", host_of(self.source) or "stream"), time.strftime("%Y%m%d-%H%M%S")])
        return self.options.output_name or stem + suffix

    def created(self, paths: list[Path]) -> list[Path]:
        """Empty files. A file that is redirected to standard input is an input too, and lends them its permissions."""
        origin = self.source.file_status() if isinstance(self.source, Pipe) else None
        for path in filter(os.path.lexists, paths):
            if origin and os.path.samestat(origin, path.lstat()):
                raise UsageError(f"{path} would replace the input")
            refuse_replacing(path, lambda: None if self.options.overwrite else "exists")
        self.options.output.mkdir(parents=True, exist_ok=True)
        access = Access([Limit(origin.st_gid, origin.st_mode >> 3 & ALL, origin.st_mode & ALL)] if origin else [])
        for path in paths:
            path.unlink(missing_ok=True)  # so that nothing is written through a link
            create_file(path, access)
        return paths
