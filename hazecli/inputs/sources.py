"""Opening the one video of a stream run. This module needs the extra `video`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hazecli.files.formats import Format, identify
from hazecli.files.limits import Admit
from hazecli.files.video.clip import naming_faults, open_piped, open_video
from hazecli.files.video.decode import Decoded, Video
from hazecli.inputs.live import Connection
from hazecli.inputs.pipes import Pipe
from hazecli.options import VideoOptions

Source = str | Pipe | Path  # an address, standard input, or a file
STREAMED = Format("streamed", ())


@dataclass(frozen=True)
class Opened:
    video: Video
    rest: Iterable[Decoded]  # the frames after the first
    format: Format
    stop: Callable[[], None] = lambda: None  # ends the attempts to reconnect


@contextmanager
def open_source(source: Source, admit: Admit, options: VideoOptions, notify: Callable[[str], None]) -> Iterator[Opened]:
    """Only a file is closed afterwards: a thread may still be waiting in a pipe or a connection."""
    if isinstance(source, str):
        with naming_faults(STREAMED):
            connection = Connection(source, admit, options, notify)
            try:
                yield Opened(connection.video, connection.rest, STREAMED, connection.stopped.set)
            finally:
                connection.stopped.set()
    elif isinstance(source, Pipe):
        format = source.video_format
        assert format
        with naming_faults(format):
            video = open_piped(source, source.head, format, admit, options)
            yield Opened(video, video.rest, format)
    else:
        format = identify(source)
        assert format
        with open_video(source, format, admit, options) as video:
            yield Opened(video, video.rest, format)
