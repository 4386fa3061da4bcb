"""Sound that a container takes only in another form. No sample is changed."""

from collections.abc import Iterator
from fractions import Fraction
from typing import cast

import av
from av.bitstream import BitStreamFilterContext
from av.container import OutputContainer

from hazecli.files.video.timeline import seconds_of, shift_packets

G711, PLAIN_SOUND = ("pcm_alaw", "pcm_mulaw"), "pcm_s16le"  # that of most network cameras, and what holds it exactly
SILENT_BYTES = {"pcm_alaw": 0xD5, "pcm_mulaw": 0xFF, "pcm_u8": 0x80}  # 0 in other PCM
AAC_RATES = (96000, 88200, 64000, 48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000, 7350)
AAC_LOW_COMPLEXITY, AAC_MOST_CHANNELS = 2, 7  # the object type, and the code for eight channels
LEAST_GAP = Fraction(1, 10)  # seconds; less is the jitter of a network


def packet_like(packet: av.Packet, content: bytes) -> av.Packet:
    made = av.Packet(content)
    for name in ("time_base", "pts", "dts", "duration", "is_keyframe"):
        setattr(made, name, getattr(packet, name))
    return made


class Expansion:
    """Adds a stream to `target` for G.711 sound as 16-bit samples."""

    def __init__(self, source: av.AudioCodecContext, target: OutputContainer) -> None:
        layout = av.AudioLayout(f"{source.channels}c")
        self.stream = cast(av.AudioStream, target.add_stream(PLAIN_SOUND, source.rate, layout=layout))
        self.decoder = cast(av.AudioCodecContext, av.CodecContext.create(source.name, "r"))
        self.decoder.sample_rate, self.decoder.layout = source.rate, layout

    def __call__(self, packet: av.Packet) -> list[av.Packet]:
        return [packet_like(packet, b"".join(frame.to_ndarray().tobytes() for frame in self.decoder.decode(packet)))]


class BareAac:
    """Takes the header off each packet of AAC from MPEG-TS, and describes the sound once in `made`.

    FFmpeg does so by itself only where it can go back to the start of the output.
    """

    def __init__(self, source: av.AudioStream, made: av.AudioStream) -> None:
        self.filter, context = BitStreamFilterContext("aac_adtstoasc", source), source.codec_context
        rate = context.rate // 2 if context.profile in ("HE-AAC", "HE-AACv2") else context.rate  # that of the core
        channels = 1 if context.profile == "HE-AACv2" else min(context.channels, AAC_MOST_CHANNELS)
        config = AAC_LOW_COMPLEXITY << 11 | AAC_RATES.index(rate) << 7 | channels << 3  # ISO/IEC 14496-3
        made.codec_context.extradata = config.to_bytes(2)

    def __call__(self, packet: av.Packet) -> list[av.Packet]:
        try:
            filtered = self.filter.filter(packet_like(packet, bytes(packet)))  # which takes the copy's content
        except av.FFmpegError:  # a lossy connection's damaged packet
            return []
        return [packet_like(packet, bytes(bare)) for bare in filtered]


class GapFiller:
    """Silence for PCM in a container that counts its samples and stores no times for them."""

    def __init__(self, codec: str) -> None:
        self.silent_byte = bytes([SILENT_BYTES.get(codec, 0)])
        self.end: Fraction | None = None  # of the samples so far

    def before(self, packet: av.Packet, time: Fraction) -> Iterator[av.Packet]:
        """The silent packets that bring the sound to `time`, at which `packet` begins."""
        duration, end = seconds_of(packet.duration or 0, packet), time if self.end is None else self.end
        count = int((time - end) / duration) if duration and time - end > LEAST_GAP else 0
        self.end = end + (count + 1) * duration
        for left in range(count, 0, -1):
            shift_packets([silence := packet_like(packet, self.silent_byte * packet.size)], -left * duration)
            yield silence
