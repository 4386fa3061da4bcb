"""Copying the sound, subtitles and attachments of a video."""

from collections.abc import Iterable
from fractions import Fraction

import av
from av.container import OutputContainer
from av.stream import Stream

from hazecli.files.video.timeline import Timeline, fraction, seconds_of, shift_packets

TRANSPORT_CODECS = (  # MPEG-TS accepts any other too, as data that no player finds
    *("aac", "aac_latm", "ac3", "eac3", "dts", "mp2", "mp3", "opus", "pcm_bluray", "s302m", "truehd"),
    *("dvb_subtitle", "dvb_teletext", "hdmv_pgs_subtitle", "hdmv_text_subtitle"),
)
WORDS = {"audio": "sound", "subtitle": "subtitles"}


def codec_of(stream: Stream) -> str | None:
    return stream.codec_context.codec.canonical_name if stream.codec_context else None


def can_copy(stream: Stream, target: OutputContainer) -> bool:
    if stream.type == "attachment":
        return target.format.name == "matroska"
    context = stream.codec_context
    if stream.type not in WORDS or not context or (isinstance(context, av.AudioCodecContext) and not context.rate):
        return False
    if target.format.name == "mpegts":
        return codec_of(stream) in TRANSPORT_CODECS
    return context.name in target.supported_codecs


class TrackCopier:
    """Adds the streams that it can copy to `target`, and has a note for each other one."""

    def __init__(self, target: OutputContainer) -> None:
        self.target, self.notes = target, list[str]()
        self.copies: dict[int, tuple[Stream, Timeline]] = {}

    def add(self, stream: Stream) -> Stream | None:
        if can_copy(stream, self.target):
            made = self.target.add_stream_from_template(stream, opaque=True)
            self.copies[stream.index] = made, Timeline(fraction(stream.time_base) or Fraction())
            return made
        if "timecode" not in stream.metadata or stream.type != "data":  # that track is made again from the video's tag
            codec = codec_of(stream) or "an unknown codec"
            what = f"{WORDS[stream.type]} in {codec}" if stream.type in WORDS else stream.type
            self.notes.append(f"its stream {stream.index} ({what}) was left out")
        return None

    def write(self, packets: Iterable[av.Packet]) -> None:
        for packet in packets:
            if packet.stream_index in self.copies:
                stream, timeline = self.copies[packet.stream_index]
                if packet.dts is not None:
                    time, duration = (seconds_of(ticks, packet) for ticks in (packet.dts, packet.duration or 0))
                    shift_packets([packet], timeline.place(time, duration) - time)
                packet.stream = stream
                self.target.mux(packet)
