"""Restoring a stream of video frames, smoothed over time."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from hazecli.batch.flow import ordered
from hazecli.options import PhotoOptions
from hazecli.photo.analysis import Analysis, Observation
from hazecli.photo.restorer import PhotoRestorer
from hazecli.photo.smoothing import PhotoSmoother
from hazecli.runtime.tiles import cores

T = TypeVar("T")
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
    smoother, ahead = PhotoSmoother(restorer, options), min(cores(), MOST_FRAMES_AT_ONCE) + 1

    def read(frame: T) -> tuple[T, np.ndarray, Observation]:
        return frame, (pixels := pixels_of(frame)), restorer.read(pixels, options, turns)

    def render(decided: tuple[T, np.ndarray, Analysis]) -> tuple[str, Any]:
        frame, pixels, analysis = decided
        return analysis.task, finish(frame, restorer.render(pixels, analysis, options.strength))

    with ThreadPoolExecutor(ahead, "hazecli-frame") as pool:
        predictions = ordered(lambda frame: pool.submit(read, frame), frames, ahead)
        decided = ((frame, pixels, smoother(prediction)) for frame, pixels, prediction in predictions)
        yield from ordered(lambda each: pool.submit(render, each), decided, ahead)
