"""Restoring a stream of frames, and a video file."""

import shutil
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from hazecli.batch.flow import ordered
from hazecli.batch.outcome import Outcome
from hazecli.extras import require
from hazecli.files.limits import Admit
from hazecli.files.scan import Input
from hazecli.options import BatchOptions, PhotoOptions
from hazecli.photo.restorer import Analysis, PhotoRestorer, Reading
from hazecli.photo.steady import PhotoSteadier
from hazecli.runtime.tiles import cores

if TYPE_CHECKING:
    from hazecli.files.video_reading import Clip

T = TypeVar("T")
Watch = Callable[[Path, int, int], None]  # told a video, its frames that are done, and their number (0 if unknown)
MOST_FRAMES_AT_ONCE = 4  # in each of the two steps; a frame's tiles use the other cores


def restored_frames(
    restorer: PhotoRestorer,
    frames: Iterable[T],
    options: PhotoOptions,
    pixels_of: Callable[[T], np.ndarray],
    finish: Callable[[T, np.ndarray], Any] = lambda _, restored: restored,
    turns: int = 0,
) -> Generator[tuple[str, Any], None, None]:
    """Each frame's task and finished result. Only the steadying runs in the caller's thread, a few frames ahead."""
    restorer.check_task(options.task)
    steadier, ahead = PhotoSteadier(restorer, options.task), min(cores(), MOST_FRAMES_AT_ONCE) + 1

    def read(frame: T) -> tuple[T, np.ndarray, Reading | None]:
        return frame, (pixels := pixels_of(frame)), restorer.read(pixels, turns)

    def render(decided: tuple[T, np.ndarray, Analysis]) -> tuple[str, Any]:
        frame, pixels, analysis = decided
        return analysis.task, finish(frame, restorer.render(pixels, analysis, options.strength))

    with ThreadPoolExecutor(ahead, "hazecli-frame") as pool:
        readings = ordered(lambda frame: pool.submit(read, frame), frames, ahead)
        decided = ((frame, pixels, steadier(reading)) for frame, pixels, reading in readings)
        yield from ordered(lambda each: pool.submit(render, each), decided, ahead)


def open_clip(item: Input, admit: Admit) -> "Clip":
    return require("hazecli.files.video_reading", "video", "video").Clip(item.path, item.format, admit)


def first_task(restorer: PhotoRestorer, clip: "Clip", task: str) -> str:
    return PhotoSteadier(restorer, task)(restorer.read(clip.pixels(clip.first), clip.turns)).task


def restore_video(
    restorer: PhotoRestorer, clip: "Clip", target: Path, options: BatchOptions, outcome: Outcome, watch: Watch
) -> None:
    """Sets the outcome's task to the one that most frames got. Its times are those that the stream waited for."""
    from hazecli.files.video_reading import frames_of, opened
    from hazecli.files.video_writing import writing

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
                watch(clip.path, tasks.total(), clip.count)
    outcome.task, outcome.notes, outcome.frames = tasks.most_common(1)[0][0], writer.notes, tasks.total()
    if set(tasks) == {"none"} and not (options.save.strip or options.save.quality):
        shutil.copyfile(clip.path, target)  # encoding again would only lose
        outcome.notes = []
    outcome.megapixels = tasks.total() * clip.first.width * clip.first.height / 1e6
