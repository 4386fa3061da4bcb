"""Decoding, restoring and encoding a video file."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np

from hazecli.batch.handlers.base import Context
from hazecli.batch.video.naming import format_of_name, mosaic_endings, output_names
from hazecli.batch.video.restorations import holds_mosaics, restoration_for
from hazecli.extras import require
from hazecli.files.formats import identify
from hazecli.files.limits import Admit
from hazecli.inputs.scan import Input
from hazecli.options import BatchOptions, VideoOptions
from hazecli.options.video import VIDEO_SUFFIXES

CLIP_MODULE = "hazecli.files.video.clip", "video", "video"  # for `require`


def video_name(item: Input, options: BatchOptions) -> str:
    if not (container := options.video.container) or options.output_name:
        return item.name
    stem = Path(item.name).with_suffix("") if item.name.lower().endswith(VIDEO_SUFFIXES) else item.name
    return f"{stem}.{container}"


def video_names(item: Input, kind: str, options: BatchOptions) -> set[str]:
    """All that the outputs may be called, if the video is of the `kind` auto, photo or dofp."""
    endings = [""] * (kind != "dofp") + mosaic_endings(options) * (kind != "photo")
    return set(output_names(video_name(item, options), endings))


def video_kind(item: Input, options: BatchOptions, admit: Admit) -> str:
    """photo or dofp."""
    with require(*CLIP_MODULE).open_video(item.path, item.format, admit, options.video) as video:
        return "dofp" if holds_mosaics(video, options) else "photo"


def middle_frame(path: Path, admit: Admit, part: VideoOptions = VideoOptions()) -> np.ndarray:
    """The frame that stands for a video in scores: upright sRGB (H, W, C)."""
    return require(*CLIP_MODULE).middle_frame(path, identify(path), admit, part)


class VideoHandler:
    """Making one decodes the first frame, which tells footage from mosaics."""

    def __init__(self, context: Context, admit: Admit) -> None:
        item, options = context.item, context.options
        self.open = partial(require(*CLIP_MODULE).open_video, item.path, item.format, admit, options.video)
        with self.open() as video:
            self.first, self.restoration = video.first, restoration_for(video, context.models, options)
        self.context, self.pipeline, self.kind = context, self.restoration.pipeline, self.restoration.kind
        self.names = output_names(video_name(item, options), self.restoration.endings)
        context.outcome.found = self.restoration.found

    def describe(self) -> None:
        """The task is the first frame's."""
        self.context.outcome.task = self.restoration.analyse(self.first)[0].task

    def restore(self, targets: list[Path]) -> None:
        from hazecli.batch.video.pipeline import VideoPipeline

        context, item, outcome, save = self.context, self.context.item, self.context.outcome, self.context.options.save
        name = video_name(item, context.options)
        format = item.format if Path(name).suffix == item.path.suffix else format_of_name(name)
        assert format
        with self.open() as video:
            pipeline, count = VideoPipeline(video, video.rest, self.restoration, outcome), video.count
            try:
                outputs = dict(zip(self.names, targets, strict=True))
                pipeline.run(outputs, format, save, lambda: context.progress(item.path, outcome.frames, count))
            finally:
                pipeline.source.join()
        if not (pipeline.changed or video.trimmed or save.strip or save.quality) and format is item.format:
            shutil.copyfile(item.path, targets[0])  # encoding again would only lose
            outcome.notes = []
