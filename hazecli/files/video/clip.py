"""Opening a video file or a pipe."""

import errno
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import RawIOBase
from pathlib import Path
from typing import Any

import av
import numpy as np

from hazecli.errors import HazeError
from hazecli.files.formats import Format
from hazecli.files.limits import Admit
from hazecli.files.video.decode import Video
from hazecli.options import VideoOptions

OUTPUT_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EPIPE)
PIPE_BUFFER_BYTES = 2**20


def demuxer_options(format: Format) -> dict[str, str]:
    return {"export_xmp": "1"} if format.container in ("mp4", "mov") else {}


@contextmanager
def naming_faults(format: Format, fault: str = "is corrupt, cut short or of an unsupported kind") -> Iterator[None]:
    """Turns FFmpeg's errors into a HazeError. The default `fault` is that of reading."""
    try:
        yield
    except av.FFmpegError as error:
        if error.errno in OUTPUT_FAULTS:  # from an output that is written meanwhile
            raise
        raise HazeError(f"the {format.name} video {fault} ({error.strerror})") from error


@contextmanager
def open_video(path: Path, format: Format, admit: Admit, part: VideoOptions = VideoOptions()) -> Iterator[Video]:
    """FFmpeg gets an open file and its demuxer, so neither a name nor a playlist can send it elsewhere."""
    with (
        naming_faults(format),
        path.open("rb") as file,
        av.open(file, "r", format.container, container_options=demuxer_options(format)) as container,
    ):
        yield Video(container, admit, part)


def open_piped(pipe: RawIOBase, head: bytes, format: Format, admit: Admit, part: VideoOptions) -> Video:
    """`head` is the first bytes of `pipe`. An MP4 with its index at the end is first copied to a temporary file."""
    file: Any = pipe
    if spooled := format.container in ("mp4", "mov") and b"moov" not in head:
        shutil.copyfileobj(pipe, file := tempfile.TemporaryFile())  # noqa: SIM115
        file.seek(0)
    options = demuxer_options(format) | {"analyzeduration": "1000000"}  # microseconds
    container = av.open(file, "r", format.container, container_options=options, buffer_size=PIPE_BUFFER_BYTES)
    return Video(container, admit, part, prompt=not spooled)


def middle_frame(path: Path, format: Format, admit: Admit, part: VideoOptions = VideoOptions()) -> np.ndarray:
    """The frame halfway through `part`, as a viewer shows it: upright sRGB (H, W, C)."""
    with open_video(path, format, admit, part) as video:
        item, middle = video.first, (part.start + min(video.seconds, part.end or np.inf)) / 2
    with suppress(HazeError), open_video(path, format, admit, VideoOptions(middle)) as later:
        item = later.first  # a short or uneven video may have no frame from there on
    return np.ascontiguousarray(np.rot90(item.space.to_srgb(item.pixels), video.turns))
