"""The way of a video's frames: decoded, analysed in order, rendered side by side, and encoded in order."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from hazecli.batch.outcome import Outcome
from hazecli.batch.video.prefetch import Prefetcher
from hazecli.batch.video.restorations import Render, Restoration
from hazecli.batch.video.shots import FrameFacts, ShotLog
from hazecli.files.formats import Format
from hazecli.files.video.containers import Destination
from hazecli.files.video.decode import Decoded, Video
from hazecli.files.video.encode import VideoWriter, writing
from hazecli.files.video.encoders import picture_coding
from hazecli.files.video.pages import PageWriter
from hazecli.options import SaveOptions
from hazecli.runtime.tiles import cores

MOST_FRAMES_AT_ONCE = 4  # being rendered; a frame's tiles use the other cores
DECODED_AHEAD = 2  # frames; a live source's older ones are dropped
Finished = tuple[Decoded, FrameFacts, list[Any]]  # with what each writer is to write


class VideoPipeline:
    """Restores the first frame of `video`, and then `rest`. Stopping `source` ends the outputs in good order.

    No frame waits for a later one. Those of a live source go through one at a time, so that they stay fresh.
    """

    def __init__(self, video: Video, rest: Iterable[Decoded], restoration: Restoration, outcome: Outcome) -> None:
        self.video, self.restoration, self.outcome = video, restoration, outcome
        self.source = Prefetcher(rest, DECODED_AHEAD, self.drop if video.live else None)
        self.writers: list[VideoWriter | PageWriter] = []
        self.log, self.changed = ShotLog(), False

    def drop(self, dropped: Decoded, following: Decoded) -> None:
        following.packets[:0] = dropped.packets  # the sound goes on
        self.outcome.dropped += 1

    def run(
        self, outputs: Mapping[str, Path | BinaryIO], format: Format, save: SaveOptions, progress: Callable[[], None]
    ) -> None:
        """`outputs` has an empty file for the name of each of the restoration's endings, or a pipe for the first alone.

        The outcome is filled in even if this raises. Its times are those that the encoding thread spent or waited.
        """
        outcome, video, first = self.outcome, self.video, self.video.first
        with outcome.timing("inference"):
            facts, render = self.restoration.analyse(first)
            images = render()
        with ExitStack() as stack:
            stack.callback(self.summarize)
            for (name, place), ending, image in zip(outputs.items(), self.restoration.endings, images, strict=False):
                if ending.endswith(".tif"):
                    self.writers.append(stack.enter_context(PageWriter(place)))
                    continue
                coding = None if image is None or self.restoration.pipeline == "photo" else picture_coding(image)
                prompt, main = video.live or not isinstance(place, Path), not self.writers
                destination = Destination(place, name, format, prompt, main)
                self.writers.append(stack.enter_context(writing(video, destination, save, coding)))
            finished = chain([self.finish(first, facts, lambda: images)], stack.enter_context(self.finishing()))
            for item, facts, prepared in outcome.timed("inference", finished):
                with outcome.timing("encode"):
                    for writer, content in zip(self.writers, prepared, strict=True):
                        writer.write(item, content)
                self.log.add(facts, float(item.time - first.time), float(item.duration))
                outcome.frames, outcome.task = outcome.frames + 1, facts.task
                outcome.megapixels += item.frame.width * item.frame.height / 1e6
                progress()

    def finish(self, item: Decoded, facts: FrameFacts, render: Render) -> Finished:
        images = render()
        if images[0] is not None:
            self.changed = True
        return item, facts, [writer.prepare(item, image) for writer, image in zip(self.writers, images, strict=False)]

    @contextmanager
    def finishing(self) -> Iterator[Iterator[Finished]]:
        """The frames after the first."""
        analysed = ((item, *self.restoration.analyse(item)) for item in self.source)
        with ExitStack() as stack:
            if self.video.live:
                finished = (self.finish(*step) for step in analysed)
            else:
                threads = min(cores(), MOST_FRAMES_AT_ONCE)
                pool = stack.enter_context(ThreadPoolExecutor(threads, "hazecli-frame"))
                futures = Prefetcher((pool.submit(self.finish, *step) for step in analysed), threads)
                stack.callback(futures.join)
                finished = (future.result() for future in futures)
            stack.callback(self.source.stop)
            yield finished

    def summarize(self) -> None:
        self.log.summarize(self.outcome)
        self.outcome.notes += dict.fromkeys(note for writer in self.writers for note in writer.notes)
