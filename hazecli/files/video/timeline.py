"""Times of packets and frames, in seconds."""

from collections.abc import Iterable
from fractions import Fraction

import av

MOST_INTERLEAVE_SECONDS = 2  # by which a file's sound may lie behind its picture
RESTART_SECONDS = 1  # a longer step back is a new clock, as where two recordings were joined


def fraction(ratio: av.AVRational | Fraction | None) -> Fraction | None:
    return Fraction(ratio.numerator, ratio.denominator) if ratio else None


def seconds_of(ticks: int, packet: av.Packet) -> Fraction:
    return Fraction(ticks * packet.time_base.numerator, packet.time_base.denominator)


def packet_time(packet: av.Packet) -> Fraction | None:
    ticks = packet.dts if packet.pts is None else packet.pts
    return None if ticks is None else seconds_of(ticks, packet)


def shift_packets(packets: Iterable[av.Packet], seconds: Fraction) -> None:
    for packet in packets:
        ticks = round(seconds / seconds_of(1, packet))
        packet.pts, packet.dts = (None if time is None else time + ticks for time in (packet.pts, packet.dts))


class Timeline:
    """Makes the times of one stream advance by at least `step`, which muxers demand."""

    def __init__(self, step: Fraction) -> None:
        self.step, self.offset, self.end = step, Fraction(), Fraction()
        self.last: Fraction | None = None

    def place(self, time: Fraction, duration: Fraction) -> Fraction:
        if self.last is not None and time + self.offset < self.last - RESTART_SECONDS:
            self.offset = self.end - time
        self.last = time + self.offset if self.last is None else max(time + self.offset, self.last + self.step)
        self.end = self.last + duration
        return self.last
