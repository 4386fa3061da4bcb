"""Recordings that were joined end to end, as MPEG-TS allows, each with a clock of its own."""

from collections.abc import Iterable
from fractions import Fraction

import av

from hazecli.files.video.timeline import MOST_INTERLEAVE_SECONDS, RESTART_SECONDS, packet_time, shift_packets

MOST_OVERLAP = Fraction(1, 10)  # seconds of a recording's sound with which the next picture may begin


class Joins:
    """Gives the times of all streams on one clock. Each recording is moved as a whole, so its sound stays in step.

    The picture tells where a recording begins. Other streams cross that join a little earlier or later.
    """

    def __init__(self) -> None:
        self.offsets = [Fraction()]  # of each recording so far
        self.shown: Fraction | None = None  # the time of the last frame
        self.joined = self.end = Fraction()  # where the last recording began, and where the next one may
        self.streams: dict[int, tuple[int, Fraction]] = {}  # by index: the last packet's recording, and its own time
        self.waiting: list[tuple[av.Packet, int, Fraction]] = []  # with its recording, and `shown` when it came

    def frame_time(self, time: Fraction, duration: Fraction) -> Fraction:
        if self.shown is None:
            self.joined = self.end = time
        elif time + self.offsets[-1] < self.shown - RESTART_SECONDS:
            self.offsets.append(self.end - time)
            self.joined = self.end
        self.shown = time + self.offsets[-1]
        self.end = max(self.end, self.shown + duration)
        return self.shown

    def recording_of(self, stream: int, time: Fraction) -> int:
        """Its number, which is one more than the picture's if the stream has crossed a join first."""
        current = len(self.offsets) - 1
        recording, last = self.streams.get(stream, (current, time))
        recording = min(recording + (time < last - RESTART_SECONDS), current + 1)
        if self.shown is not None and self.shown > self.joined + MOST_INTERLEAVE_SECONDS:
            recording = max(recording, current)  # some recording lacked this stream
        self.streams[stream] = recording, time
        return recording

    def placed(self, packets: Iterable[av.Packet], last: bool = False) -> list[av.Packet]:
        """Those whose time is known by now, moved there; all of them if these are the `last`."""
        now, current, ready = self.shown or Fraction(), len(self.offsets) - 1, list[av.Packet]()
        for packet in packets:
            if (time := packet_time(packet)) is None:
                ready.append(packet)
            else:
                self.waiting.append((packet, self.recording_of(packet.stream_index, time), now))
        if self.waiting and (last or now > self.waiting[0][2] + MOST_INTERLEAVE_SECONDS):  # no picture has followed
            self.waiting = [(packet, min(recording, current), came) for packet, recording, came in self.waiting]
            self.streams = {index: (min(number, current), time) for index, (number, time) in self.streams.items()}
        for packet, recording, _ in self.waiting:
            if recording <= current:
                shift_packets([packet], self.offsets[recording])
                if isinstance(packet.stream, av.AudioStream) and (time := packet_time(packet)) is not None:
                    self.end = max(self.end, time - MOST_OVERLAP)
                ready.append(packet)
        self.waiting = [entry for entry in self.waiting if entry[1] > current]
        return ready
