"""Decoding, restoring and encoding a video file."""

import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from hazecli.batch.handlers.base import Context
from hazecli.batch.streaming import restored_frames
from hazecli.extras import require
from hazecli.files.limits import Admit
from hazecli.inputs.scan import Input
from hazecli.options import BatchOptions
from hazecli.photo.smoothing import PhotoSmoother

if TYPE_CHECKING:
    from hazecli.files.video.decode import Clip


def open_clip(item: Input, admit: Admit) -> "Clip":
    return require("hazecli.files.video.decode", "video", "video").Clip(item.path, item.format, admit)


def video_name(item: Input, options: BatchOptions) -> str:
    return item.name


class VideoHandler:
    pipeline, kind = "photo", "video"

    def __init__(self, context: Context, clip: "Clip") -> None:
        self.context, self.clip, self.names = context, clip, [video_name(context.item, context.options)]

    def describe(self) -> None:
        """The task is the first frame's."""
        clip, restorer = self.clip, self.context.models.photo
        prediction = restorer.read(clip.pixels(clip.first), self.context.options.photo, clip.turns)
        self.context.outcome.task = PhotoSmoother(restorer, self.context.options.photo)(prediction).task

    def restore(self, targets: list[Path]) -> None:
        """The task is the one that most frames got. The outcome's times are those that the stream waited for."""
        context, clip, target = self.context, self.clip, targets[0]
        restorer, options, outcome = context.models.photo, context.options, context.outcome
        from hazecli.files.video.decode import frames_of, opened
        from hazecli.files.video.encode import writing

        tasks = Counter[str]()
        with opened(clip.path, clip.format) as source, writing(clip, source, target, options.save) as writer:
            frames = outcome.timed("decode", frames_of(source, writer.copy))
            with closing(
                restored_frames(restorer, frames, options.photo, clip.pixels, writer.converted, clip.turns)
            ) as done:
                for task, frame in outcome.timed("inference", done):
                    with outcome.timing("encode"):
                        writer.write(frame)
                    tasks[task] += 1
                    context.progress(clip.path, tasks.total(), clip.count)
        outcome.task, outcome.notes, outcome.frames = tasks.most_common(1)[0][0], writer.notes, tasks.total()
        if set(tasks) == {"none"} and not (options.save.strip or options.save.quality):
            shutil.copyfile(clip.path, target)  # encoding again would only lose
            outcome.notes = []
        outcome.megapixels = tasks.total() * clip.first.width * clip.first.height / 1e6
