"""Reading a video frame by frame. This module needs the extra `video`."""

import errno
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import ColorTrc, Interpolation, VideoReformatter

from hazecli.errors import HazeError
from hazecli.files.formats import Format
from hazecli.files.limits import Admit

# Without these, FFmpeg's quick conversions darken by about a level, which a dark frame's gain would multiply.
EXACT = (
    Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.FULL_CHR_H_INP
)
MOST_MISSING_SECONDS = 0.5


@contextmanager
def opened(path: Path, format: Format) -> Iterator[InputContainer]:
    """FFmpeg gets an open file and its demuxer, so neither a name nor a playlist can send it elsewhere."""
    try:
        with path.open("rb") as file, av.open(file, "r", format.container) as container:
            yield container
    except av.FFmpegError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # from an output that is written while this is open
            raise
        cause = f"corrupt, cut short or of an unsupported kind ({error.strerror})"
        raise HazeError(f"the {format.name} video is {cause}") from error


def main_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if stream.codec_context and not stream.disposition & (Disposition.attached_pic | Disposition.timed_thumbnails):
            stream.codec_context.thread_type = "AUTO"
            return stream
    raise HazeError("it has no video stream that can be decoded")


class Clip:
    """A video file. Its first frame stands for all in size, pixel format, colour tags and rotation."""

    def __init__(self, path: Path, format: Format, admit: Admit) -> None:
        self.path, self.format = path, format
        with opened(path, format) as container:
            stream = main_stream(container)
            admit(stream.codec_context.width, stream.codec_context.height)
            self.seconds = (container.duration or 0) / av.time_base
            self.count = stream.frames or round(self.seconds * float(stream.guessed_rate or 0))  # 0 if unknown
            if (first := next(container.decode(stream), None)) is None:
                raise HazeError("the video has no frames")
        if first.color_trc == ColorTrc.SMPTE2084:
            raise HazeError("it is HDR video with the PQ curve, which the model would misread: tone-map it first")
        self.first, self.turns = first, round(first.rotation / 90)
        deep, self.alpha = first.format.components[0].bits > 8, any(part.is_alpha for part in first.format.components)
        self.rgb = [["rgb24", "rgba"], ["rgb48le", "rgba64le"]][deep][self.alpha]

    def pixels(self, frame: av.VideoFrame) -> np.ndarray:
        """RGB as stored, not turned upright."""
        size = self.first.width, self.first.height
        return VideoReformatter().reformat(frame, *size, self.rgb, interpolation=EXACT, threads=1).to_ndarray()

    def middle(self) -> np.ndarray:
        """The frame halfway through, upright."""
        with opened(self.path, self.format) as container:
            stream, frame = main_stream(container), self.first
            start = (container.start_time or 0) / av.time_base
            if self.format.container != "mpegts":  # it has no index, and a seek may land after the last key frame
                container.seek(round((start + self.seconds / 2) * av.time_base))
            for frame in container.decode(stream):
                if frame.time is None or frame.time >= start + self.seconds / 2:
                    break
        return np.ascontiguousarray(np.rot90(self.pixels(frame), self.turns))


def frames_of(container: InputContainer, others: Callable[[av.Packet], None]) -> Iterator[av.VideoFrame]:
    """The main stream's frames. Packets of the other streams go to `others` as they come."""
    stream, start, end = main_stream(container), np.inf, -np.inf
    slots = deque[int | None]()  # AVI stores no times: its nth frame is shown in the slot of its nth packet
    for packet in container.demux():
        if (time := packet.dts if packet.pts is None else packet.pts) is not None:
            start = min(start, float(time * packet.time_base))
            end = max(end, float((time + (packet.duration or 0)) * packet.time_base))
        if packet.stream_index == stream.index:
            slots += [packet.dts] * (container.format.name == "avi" and packet.size > 0)
            for frame in stream.decode(packet):
                frame.pts = slots.popleft() if slots else frame.pts
                yield frame
        elif packet.size:
            others(packet)
    stated, found = (container.duration or 0) / av.time_base, max(end, end - start)
    if container.duration_estimation_method == "stream" and found < stated - MOST_MISSING_SECONDS:
        raise HazeError(f"the video is cut short: it states {stated:.1f} s and holds {found:.1f} s")
