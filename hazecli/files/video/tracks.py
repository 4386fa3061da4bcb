"""Copying the sound, subtitles and attachments of a video."""

from collections.abc import Iterable
from fractions import Fraction
from typing import cast

import av
from av.container import OutputContainer
from av.stream import Stream

from hazecli.files.video.timeline import Timeline, fraction, seconds_of, shift_packets

TRANSPORT_CODECS = (  # MPEG-TS accepts any other too, as data that no player finds
    *("aac", "aac_latm", "ac3", "eac3", "dts", "mp2", "mp3", "opus", "pcm_bluray", "s302m", "truehd"),
    *("dvb_subtitle", "dvb_teletext", "hdmv_pgs_subtitle", "hdmv_text_subtitle"),
)
G711, PLAIN_SOUND = ("pcm_alaw", "pcm_mulaw"), "pcm_s16le"  # that of most network cameras, and what holds it exactly
ADTS_IN_AVI = "\x10\x16\0\0"  # the tag that AVI needs for AAC as MPEG-TS has it, with a header in each packet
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


class Expansion:
    """Adds a stream to `target` for G.711 sound as 16-bit samples."""

    def __init__(self, source: av.AudioCodecContext, target: OutputContainer) -> None:
        layout = av.AudioLayout(f"{source.channels}c")
        self.stream = cast(av.AudioStream, target.add_stream(PLAIN_SOUND, source.rate, layout=layout))
        self.decoder = cast(av.AudioCodecContext, av.CodecContext.create(source.name, "r"))
        self.decoder.sample_rate, self.decoder.layout = source.rate, layout

    def __call__(self, packet: av.Packet) -> av.Packet:
        expanded = av.Packet(b"".join(frame.to_ndarray().tobytes() for frame in self.decoder.decode(packet)))
        for name in ("time_base", "pts", "dts", "duration", "is_keyframe"):
            setattr(expanded, name, getattr(packet, name))
        return expanded


class TrackCopier:
    """Adds the streams that it can copy to `target`, and has a note for each other one."""

    def __init__(self, target: OutputContainer) -> None:
        self.target, self.notes = target, list[str]()
        self.copies: dict[int, tuple[Stream, Timeline]] = {}
        self.expansions: dict[int, Expansion] = {}

    def add(self, stream: Stream) -> Stream | None:
        made: Stream | None = None
        if can_copy(stream, self.target):
            made = self.target.add_stream_from_template(stream, opaque=True)
            if self.target.format.name == "avi" and codec_of(stream) == "aac" and not stream.codec_context.extradata:
                made.codec_context.codec_tag = ADTS_IN_AVI
        elif codec_of(stream) in G711 and PLAIN_SOUND in self.target.supported_codecs:
            expansion = Expansion(cast(av.AudioCodecContext, stream.codec_context), self.target)
            self.expansions[stream.index] = expansion
            made = expansion.stream
        if made is not None:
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
                if expansion := self.expansions.get(packet.stream_index):
                    packet = expansion(packet)
                if packet.dts is not None:
                    time, duration = (seconds_of(ticks, packet) for ticks in (packet.dts, packet.duration or 0))
                    shift_packets([packet], timeline.place(time, duration) - time)
                packet.stream = stream
                self.target.mux(packet)
