"""Standard input, whose kind is told by its first bytes."""

import io
import os
import stat
import sys
from contextlib import suppress
from typing import Any, BinaryIO

from hazecli.errors import UsageError
from hazecli.files.formats import HEAD_BYTES, Format, format_by_mark, video_by_mark

NUT = Format("NUT", (), container="nut")
PIPE_ONLY_FORMATS = {  # by their first bytes
    b"nut/multimedia": NUT,
    b"FLV\1": Format("FLV", (), container="flv"),
    b"DKIF": Format("IVF", (), container="ivf"),
    b"\0\0\1\xba": Format("MPEG-PS", (), container="mpeg"),
    b"\0\0\0\1\x40\1": Format("H.265", (), container="hevc"),
    b"\0\0\0\1\x46\1": Format("H.265", (), container="hevc"),
    b"\0\0\0\1": Format("H.264", (), container="h264"),
}


class Pipe(io.RawIOBase):
    """A stream that cannot seek. Its `head` is read at once, and is given again by the first reads."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.head = stream, b""
        while len(self.head) < HEAD_BYTES and (more := stream.read(HEAD_BYTES - len(self.head))):
            self.head += more
        self.replay = io.BytesIO(self.head)

    @classmethod
    def standard_input(cls) -> Pipe:
        """Unbuffered: a buffer would hold frames back, and a thread that waits in it would keep Python from exiting."""
        if sys.stdin is None or sys.stdin.isatty():
            raise UsageError("nothing is piped to standard input")
        return cls(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer))

    @property
    def video_format(self) -> Format | None:
        others = (format for mark, format in PIPE_ONLY_FORMATS.items() if self.head.startswith(mark))
        return None if format_by_mark(self.head) else video_by_mark(self.head) or next(others, None)

    @property
    def is_video(self) -> bool:
        return self.video_format is not None

    def file_status(self) -> os.stat_result | None:
        """Of the file that was redirected to it; None for a true pipe."""
        with suppress(io.UnsupportedOperation):
            if stat.S_ISREG((status := os.fstat(self.stream.fileno())).st_mode):
                return status
        return None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.replay.readinto(buffer) or self.stream.readinto(buffer)  # type: ignore[attr-defined]
