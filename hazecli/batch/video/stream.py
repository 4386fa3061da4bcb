"""A run on one video that has no file at one end: a stream address or standard input, or standard output.

Unlike a batch it cannot be resumed, so its outputs grow under their own names, and what was written is kept.
"""

import os
import re
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import BinaryIO

from hazecli.batch.flow import cause
from hazecli.batch.models import Models
from hazecli.batch.outcome import Outcome
from hazecli.batch.video.naming import FORMATS, format_of_name, output_names, suffix_of
from hazecli.batch.video.pipeline import VideoPipeline
from hazecli.batch.video.restorations import restoration_for
from hazecli.errors import HazeError, UsageError
from hazecli.files.atomic import ExistsError
from hazecli.files.formats import MATROSKA, Format, identify
from hazecli.files.limits import check_size
from hazecli.files.video.clip import naming_faults, open_piped, open_video
from hazecli.inputs.access import ALL, Access, Limit, create_file
from hazecli.inputs.addresses import host_of, shown_address
from hazecli.inputs.live import Connection
from hazecli.inputs.pipes import Pipe
from hazecli.options import BatchOptions

STANDARD = Path("-")


class StreamRun:
    """`source` is an address, standard input or a file. With `pipe`, the output goes there and not to a file.

    Making one loads the model, and raises UsageError for a wrong call.
    """

    def __init__(self, source: str | Pipe | Path, options: BatchOptions, pipe: BinaryIO | None = None) -> None:
        if options.ray or options.report or options.score_all:
            raise UsageError("--ray, --report and --score need video files at both ends, and no pipe or stream")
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
        outcome = self.outcome
        try:
            with ExitStack() as stack:
                self.restore(stack, progress, notify)
            outcome.status = "planned" if self.options.dry_run else "ok"
        except UsageError:
            raise
        except (HazeError, OSError, MemoryError) as error:
            outcome.status = "exists" if isinstance(error, ExistsError) else "failed"
            outcome.error = "standard output was closed" if isinstance(error, BrokenPipeError) else cause(error)
        return outcome

    def restore(self, stack: ExitStack, progress: Callable[[], None], notify: Callable[[str], None]) -> None:
        source, options, outcome = self.source, self.options, self.outcome
        admit, connection = partial(check_size, max_megapixels=options.max_megapixels), None
        format = (
            MATROSKA
            if isinstance(source, str)
            else identify(source)
            if isinstance(source, Path)
            else source.video_format
        )
        assert format
        stack.enter_context(naming_faults(format))
        with outcome.timing("decode"):
            if isinstance(source, str):
                video = (connection := Connection(source, admit, options.video, notify)).video
            elif isinstance(source, Path):
                video = stack.enter_context(open_video(source, format, admit, options.video))
            else:
                video = open_piped(source, source.head, format, admit, options.video)
        restoration = restoration_for(video, self.models, options)
        outcome.kind, outcome.found, name = restoration.kind, restoration.found, self.main_name(format)
        names = output_names(name, restoration.endings)
        outcome.outputs = [STANDARD] if self.pipe else [options.output / each for each in names]
        if options.dry_run:
            outcome.task = restoration.analyse(video.first)[0].task
            return
        pipeline = VideoPipeline(video, connection.rest if connection else video.rest, restoration, outcome)
        self.stoppers = [pipeline.source.stop, *([connection.stopped.set] if connection else [])]
        stack.callback(pipeline.source.join if isinstance(source, Path) else self.stop)  # others may never answer
        outputs = {names[0]: self.pipe} if self.pipe else dict(zip(names, self.created(outcome.outputs), strict=True))
        as_it_came = self.pipe and format.container == "nut" and not options.video.container  # raw frames with sound
        pipeline.run(outputs, format if as_it_came else format_of_name(name), options.save, progress)

    def main_name(self, format: Format) -> str:
        """A recording is named after its host and the time, so that a restarted command keeps the earlier ones."""
        container = self.options.video.container
        suffix = f".{container}" if container else suffix_of(format if format in FORMATS.values() else MATROSKA)
        if isinstance(self.source, str):
            stem = re.sub(
                r"[^\w.]+", "-", f"{host_of(self.source) or 'stream'} {time.strftime('%Y%m%d %H%M%S')}"
            ).strip("-")
        else:
            stem = "stdin"
        return self.options.output_name or stem + suffix

    def created(self, paths: list[Path]) -> list[Path]:
        """Empty files. A file that is redirected to standard input is an input too, and lends them its permissions."""
        origin = self.source.file_status() if isinstance(self.source, Pipe) else None
        for path in filter(os.path.lexists, paths):
            if origin and os.path.samestat(origin, path.lstat()):
                raise UsageError(f"{path} would replace the input")
            if not self.options.overwrite:
                raise ExistsError(f"{path} exists; --overwrite replaces it")
        self.options.output.mkdir(parents=True, exist_ok=True)
        access = Access([Limit(origin.st_gid, origin.st_mode >> 3 & ALL, origin.st_mode & ALL)] if origin else [])
        for path in paths:
            path.unlink(missing_ok=True)  # so that nothing is written through a link
            create_file(path, access)
        return paths
