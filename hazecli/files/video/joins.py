"""MPEG-TS recordings that were joined end to end, each with a clock of its own."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import av

from hazecli.files.video.timeline import MOST_INTERLEAVE_SECONDS, packet_time, seconds_of, shift_packets

MOST_BACK, MOST_AHEAD = Fraction(1, 2), 10  # seconds between two packets on one clock; the second is FFmpeg's too
MOST_OVERLAP = Fraction(1, 10)  # seconds of a recording's sound with which the next picture may begin


@dataclass
class Progress:
    """How far one stream has come."""

    position: int = 0  # bytes into the file
    time: Fraction | None = None  # of decoding, by the recording's own clock
    recording: int = 0

    def jumps_to(self, packet: av.Packet, usual_step: Fraction = Fraction()) -> bool:
        """Moves on to the packet, and tells whether it is on another clock."""
        before, self.position = self.time, self.position if packet.pos is None else packet.pos
        if packet.dts is None:
            return False
        self.time = seconds_of(packet.dts, packet)
        return before is not None and not before - MOST_BACK <= self.time <= before + usual_step + MOST_AHEAD


@dataclass
class Waiting:
    """A packet of another stream than the picture."""

    packet: av.Packet
    position: int
    jumped: bool
    since: Fraction  # where the picture was when it came


class Joins:
    """Puts all streams on one clock. Each recording is moved as a whole, so that its sound stays in step.

    A jump of the picture's clock tells where in the file a recording begins. The demuxer gives the other streams a
    little earlier or later than the picture, so their packets wait until it has passed them.
    """

    def __init__(self, picture: av.VideoStream, frame_seconds: Fraction) -> None:
        self.index, self.frame_seconds = picture.index, frame_seconds
        self.picture, self.others, self.waiting = Progress(), dict[int, Progress](), deque[Waiting]()
        self.starts, self.offsets = [0], [Fraction()]  # of each recording: its position, and what its times gain
        self.end = Fraction()  # where the next recording may begin

    def on_one_clock(self, packets: Iterable[av.Packet]) -> Iterator[av.Packet]:
        for packet in packets:
            if packet.stream_index != self.index:
                progress = self.others.setdefault(packet.stream_index, Progress())
                jumped = progress.jumps_to(packet) and isinstance(packet.stream, av.AudioStream)
                self.waiting.append(Waiting(packet, progress.position, jumped, self.end))
                continue
            jumped = self.picture.jumps_to(packet, self.frame_seconds)
            yield from self.passed(self.picture.position)
            if jumped and (time := packet_time(packet)) is not None:
                self.starts.append(self.picture.position)
                self.offsets.append(self.end - time)
            yield self.moved(packet, self.offsets[-1], self.frame_seconds)
        yield from self.passed(None)

    def passed(self, position: int | None) -> Iterator[av.Packet]:
        """The waiting packets before `position`, or all, up to one whose recording has yet to begin."""
        while self.waiting and (position is None or self.waiting[0].position < position):
            entry = self.waiting[0]
            progress, latest = self.others[entry.packet.stream_index], len(self.starts) - 1
            recording = max(bisect_right(self.starts, entry.position) - 1, progress.recording + entry.jumped)
            if recording > latest and position is not None and self.end < entry.since + MOST_INTERLEAVE_SECONDS:
                return
            progress.recording = min(recording, latest)
            yield self.moved(self.waiting.popleft().packet, self.offsets[progress.recording], -MOST_OVERLAP)

    def moved(self, packet: av.Packet, offset: Fraction, reach: Fraction) -> av.Packet:
        """No recording may then begin before `reach` seconds after it."""
        if (time := packet_time(packet)) is not None:
            shift_packets([packet], offset)
            if packet.stream_index == self.index or isinstance(packet.stream, av.AudioStream):
                self.end = max(self.end, time + offset + reach)
        return packet
