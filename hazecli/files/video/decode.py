"""Decoding an open container frame by frame, whether it is a file, a pipe or a connection."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import cast

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from hazecli.errors import HazeError
from hazecli.files.limits import Admit
from hazecli.files.video.conversion import Coding, to_rgb
from hazecli.files.video.joins import Joins
from hazecli.files.video.timeline import MOST_INTERLEAVE_SECONDS, fraction, packet_time, seconds_of, shift_packets
from hazecli.imaging.colour_space import ColourSpace, from_cicp
from hazecli.options import VideoOptions

MOST_MISSING_SECONDS = 0.5
UNKNOWN_AVI_LENGTH = 2**30  # frames that FFmpeg states when it writes to a pipe
USUAL_RATE = 25  # frames a second, where a source does not say
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders skip WebM's transparency


@dataclass
class Decoded:
    """A frame of the main stream, with the packets of the other streams that came before it."""

    frame: av.VideoFrame
    time: Fraction  # seconds
    duration: Fraction
    aspect: Fraction | None  # a pixel's width over its height
    packets: list[av.Packet] = field(default_factory=list)

    @cached_property
    def pixels(self) -> np.ndarray:
        """(H, W, C) in the video's own colour space, and not turned upright."""
        return to_rgb(self.frame)

    @property
    def space(self) -> ColourSpace:
        return from_cicp(self.frame.color_primaries, self.frame.color_trc)

    def shift(self, seconds: Fraction) -> None:
        self.time += seconds
        shift_packets(self.packets, seconds)


def main_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if stream.codec_context and not stream.disposition & (Disposition.attached_pic | Disposition.timed_thumbnails):
            return stream
    raise HazeError("it has no video stream that can be decoded")


class Video:
    """The main stream of an open container, within a time range. `first` is decoded at once, and `rest` follows.

    `prompt` gives each frame as soon as its packet has come, where a file's decoder works on several at once.
    `live` steps over damaged packets, as a lossy connection has them.
    """

    def __init__(
        self,
        container: InputContainer,
        admit: Admit,
        part: VideoOptions = VideoOptions(),
        prompt: bool = False,
        live: bool = False,
    ) -> None:
        self.container, self.stream, self.admit, self.part = container, main_stream(container), admit, part
        self.prompt, self.live, self.decoder = prompt, live, self.stream.codec_context
        if self.decoder.width:
            admit(self.decoder.width, self.decoder.height)
        self.codec = self.decoder.codec.canonical_name
        if self.codec in ALPHA_DECODERS and "alpha_mode" in map(str.lower, self.stream.metadata):
            self.decoder = cast(av.VideoCodecContext, av.CodecContext.create(ALPHA_DECODERS[self.codec], "r"))
        self.decoder.thread_type = "SLICE" if prompt else "AUTO"
        self.rate = fraction(self.stream.guessed_rate) or Fraction(USUAL_RATE)
        self.time_base = fraction(self.stream.time_base) or 1 / self.rate
        self.origin = Fraction(container.start_time or 0, av.time_base)
        self.seconds = (container.duration or 0) / av.time_base  # 0 if unknown
        if container.format.name == "avi" and (self.stream.duration or 0) < (slots := self.stream.frames):
            self.seconds = float(slots * self.time_base) if slots < UNKNOWN_AVI_LENGTH else 0  # FFmpeg scaled it down
        self.trimmed, self.packets, self.ended = bool(part.start or part.end), list[av.Packet](), False
        # MPEG-TS has no index, and a seek may land after the last key frame.
        if part.start and not prompt and container.format.name != "mpegts":
            container.seek(round((self.origin + part.start) * av.time_base))
        self.rest = self.frames()
        if (first := next(self.rest, None)) is None:
            raise HazeError(f"the video has no frames{' in that time range' * self.trimmed}")
        self.first, self.coding = first, Coding.of(first.frame)
        self.turns = round(first.frame.rotation / 90)  # quarter turns to the left that make it upright

    @property
    def count(self) -> int:
        """About how many frames there are; 0 if unknown."""
        seconds = min(self.seconds, self.part.end or np.inf) - self.part.start
        return (not self.trimmed and self.stream.frames) or max(round(seconds * self.rate), 0)

    def frames(self) -> Iterator[Decoded]:
        """When they have `ended`, `packets` holds those of the other streams that came after the last."""
        yield from self.in_range() if self.trimmed else self.decoded()
        self.ended = True

    def demuxed(self) -> Iterator[av.Packet]:
        if self.container.format.name != "mpegts" or self.live:
            return self.container.demux()
        return Joins(self.stream, 1 / self.rate).on_one_clock(self.container.demux())

    def decoded(self) -> Iterator[Decoded]:
        container, earliest, latest = self.container, np.inf, -np.inf
        aspect, coded_aspect = fraction(self.stream.sample_aspect_ratio), None
        slots = deque[int | None]()  # AVI stores no times: its nth frame is shown in the slot of its nth packet
        following, begun = Fraction(), False
        for packet in self.demuxed():
            if (seconds := packet_time(packet)) is not None:
                earliest = min(earliest, float(seconds))
                latest = max(latest, float(seconds + seconds_of(packet.duration or 0, packet)))
            if packet.stream_index != self.stream.index:
                self.packets += [packet] * (packet.size > 0)
                continue
            slots += [packet.dts] * (container.format.name == "avi" and packet.size > 0)
            try:
                frames = self.decoder.decode(packet)
            except av.InvalidDataError:
                if begun and not self.live:
                    raise
                continue  # a recording may begin between key frames
            for frame in frames:
                self.admit(frame.width, frame.height)
                if (now := fraction(self.decoder.sample_aspect_ratio)) != coded_aspect:
                    aspect, coded_aspect = now if begun else aspect or now, now  # at first the container's counts
                ticks = slots.popleft() if slots else frame.pts
                time = following if ticks is None else ticks * self.time_base
                duration, packets, self.packets = frame.duration * self.time_base or 1 / self.rate, self.packets, []
                following, begun = time + duration, True
                yield Decoded(frame, time, duration, aspect, packets)
        found = max(latest, latest - earliest)
        indexed = container.format.name.startswith(("mov", "matroska"))  # others have no true length in a pipe
        stated = container.duration_estimation_method == "stream" and (indexed or not self.prompt)
        if stated and 0 < found < self.seconds - MOST_MISSING_SECONDS:
            raise HazeError(f"the video is cut short: it states {self.seconds:.1f} s and holds {found:.1f} s")

    def in_range(self) -> Iterator[Decoded]:
        """The frames and packets of the time range, with their times counted from its start."""
        start = self.origin + Fraction(str(self.part.start))
        end = np.inf if self.part.end is None else self.origin + Fraction(str(self.part.end))
        waiting: list[av.Packet] = []

        def within(packets: list[av.Packet]) -> list[av.Packet]:
            return [packet for packet in packets if (time := packet_time(packet)) is not None and start <= time < end]

        for item in self.decoded():
            waiting += within(item.packets)
            if item.time >= end + MOST_INTERLEAVE_SECONDS * bool(self.container.streams.audio):
                break
            if start <= item.time < end:
                item.packets, waiting = waiting, []
                item.shift(-start)
                yield item
        self.packets = waiting + within(self.packets)
        shift_packets(self.packets, -start)
