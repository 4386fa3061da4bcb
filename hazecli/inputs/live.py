"""Video from a stream address. This module needs the extra `video`."""

import math
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import chain

import av

from hazecli.errors import HazeError, UsageError
from hazecli.files.limits import Admit
from hazecli.files.video.decode import Decoded, Video
from hazecli.files.video.tracks import codec_of
from hazecli.options import VideoOptions

TIMEOUT_SECONDS = 10.0  # of silence, after which a connection counts as broken
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 4.0  # seconds between two attempts to connect
SEGMENTED = ("hls", "dash")  # their frames arrive seconds at a time
UNTIMED = ("mpjpeg", "mjpeg", "h264", "hevc")  # FFmpeg makes their times up
OPTIONS = {
    "protocol_whitelist": "crypto,data,http,https,httpproxy,rtmp,rtmps,rtmpt,rtp,srt,srtp,tcp,tls,udp",  # no files
    "rtsp_flags": "prefer_tcp",  # UDP loses packets
    "reconnect": "1",  # a download goes on where it broke
    "analyzeduration": "1000000",  # microseconds
}


def reason(error: Exception) -> str:
    """FFmpeg's own message has the address in it."""
    return str(error.strerror if isinstance(error, av.FFmpegError | OSError) else error)


def tracks_of(video: Video) -> list[tuple[object, ...]]:
    """What must stay the same for one output to take the packets of a later connection."""
    streams = video.container.streams
    sounds = filter(None, (stream.codec_context for stream in streams.audio))
    return [*((stream.type, codec_of(stream)) for stream in streams), *((each.rate, each.channels) for each in sounds)]


class Connection:
    """Making one connects, and decodes the first frame. No error, message or tag holds the address.

    A source that states a length or a size is a file: it is read whole and once. Any other is live.
    """

    def __init__(self, address: str, admit: Admit, options: VideoOptions, notify: Callable[[str], None]) -> None:
        self.address, self.admit, self.options, self.notify = address, admit, options, notify
        self.stopped, self.breaks = threading.Event(), 0
        try:
            self.video = self.connect()
        except av.FFmpegError as error:
            raise HazeError(f"the stream cannot be opened: {reason(error)}") from None
        self.began, self.tracks = time.monotonic(), tracks_of(self.video)
        self.offset = -self.video.first.time if self.video.live else Fraction()  # from the source's clock to ours
        self.video.first.shift(self.offset)
        self.rest = self.live_frames() if self.video.live else self.video.rest

    def connect(self) -> Video:
        with warnings.catch_warnings(action="ignore"):  # each protocol leaves the options of the others unused
            container = av.open(self.address, "r", container_options=OPTIONS, timeout=TIMEOUT_SECONDS)
        live = not container.duration and (container.format.name in SEGMENTED or not container.size)
        try:
            if not live:
                return Video(container, self.admit, self.options)
            if self.options.start:
                raise UsageError("a live source cannot be started at a time; --end alone limits the recording")
            video = Video(container, self.admit, prompt=True, live=True)
        except BaseException:
            container.close()
            raise
        container.metadata.clear()  # a server may repeat the address there
        video.first.packets = []  # sound from before the first picture
        return video

    def elapsed(self) -> Fraction:
        return Fraction(round((time.monotonic() - self.began) * 1000), 1000)

    def live_frames(self) -> Iterator[Decoded]:
        """Those after the first, over all connections, with times from the first frame on. A break leaves a gap."""
        video, end, latest = self.video, self.options.end or math.inf, Fraction()
        items: Iterable[Decoded] = video.rest
        while True:
            protocol, same_tracks, cause = video.container.format.name, tracks_of(video) == self.tracks, "it ended"
            if not same_tracks:
                self.notify("its streams have another format now, so only the picture is kept")
            try:
                for item in items:
                    item.packets *= same_tracks
                    item.shift(self.elapsed() - item.time if protocol in UNTIMED else self.offset)
                    early = min(float(item.time - self.elapsed()), 1.0) if protocol in SEGMENTED else 0
                    if (latest := item.time) >= end or self.stopped.wait(early):
                        return
                    yield item
            except av.FFmpegError as error:
                cause = reason(error)
            finally:
                video.container.close()
            if not (following := self.reconnect(cause)):
                return
            video, items = following, chain([following.first], following.rest)
            self.offset = max(self.elapsed(), latest + 1 / video.rate) - video.first.time

    def reconnect(self, cause: str) -> Video | None:
        """None if the recording is stopped or over meanwhile."""
        self.breaks += 1
        self.notify(f"the connection broke ({cause})" + "; trying again" * (self.options.reconnect > 0))
        deadline, pause = time.monotonic() + self.options.reconnect, FIRST_PAUSE
        while (left := deadline - time.monotonic()) > 0:
            if self.stopped.wait(min(pause, left)) or self.elapsed() >= (self.options.end or math.inf):
                return None
            try:
                video = self.connect()
            except (av.FFmpegError, HazeError) as error:
                cause, pause = reason(error), min(2 * pause, LONGEST_PAUSE)
            else:
                self.notify("connected again")
                return video
        raise HazeError(f"the stream did not come back within {self.options.reconnect:g} s ({cause})")
