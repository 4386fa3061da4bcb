"""Copying the sound, subtitles and attachments of a video."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import chain
from typing import cast

import av
from av.container import OutputContainer
from av.stream import Stream

from hazecli.files.video.containers import MP4_FAMILY
from hazecli.files.video.sound import G711, PLAIN_SOUND, BareAac, Expansion, GapFiller
from hazecli.files.video.timeline import Timeline, fraction, seconds_of, shift_packets

TRANSPORT_CODECS = (  # MPEG-TS accepts any other too, as data that no player finds
    *("aac", "aac_latm", "ac3", "eac3", "dts", "mp2", "mp3", "opus", "pcm_bluray", "s302m", "truehd"),
    *("dvb_subtitle", "dvb_teletext", "hdmv_pgs_subtitle", "hdmv_text_subtitle"),
)
ADTS_IN_AVI = "\x10\x16\0\0"  # the tag that AVI needs for AAC as MPEG-TS has it, with a header in each packet
WORDS = {"audio": "sound", "subtitle": "subtitles"}
Convert = Callable[[av.Packet], list[av.Packet]]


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


class Track:
    """A stream of the output, for the packets of `source`. `convert` gives each in the form that the output takes."""

    def __init__(self, source: Stream, target: OutputContainer, stream: Stream, convert: Convert | None = None) -> None:
        self.target, self.stream, self.convert = target, stream, convert
        self.timeline, codec = Timeline(fraction(source.time_base) or Fraction()), codec_of(stream) or ""
        counts_samples = target.format.name in (*MP4_FAMILY, "avi") and codec.startswith("pcm_")
        self.filler = GapFiller(codec) if counts_samples else None

    def write(self, original: av.Packet) -> None:
        for packet in self.convert(original) if self.convert else [original]:
            silence: Iterable[av.Packet] = ()
            if packet.dts is not None:
                time, duration = (seconds_of(ticks, packet) for ticks in (packet.dts, packet.duration or 0))
                if self.target.format.name == "avi":  # it has slots in place of times, so no two packets overlap
                    self.timeline.step = duration or self.timeline.step
                shift_packets([packet], (placed := self.timeline.place(time, duration)) - time)
                silence = self.filler.before(packet, placed) if self.filler else ()
            for each in chain(silence, [packet]):
                each.stream = self.stream
                self.target.mux(each)


def track_for(source: Stream, target: OutputContainer, prompt: bool) -> Track | None:
    """None if `target` cannot hold it. A `prompt` output is never sought in."""
    container, context = target.format.name, source.codec_context
    if can_copy(source, target):
        made = target.add_stream_from_template(source, opaque=True)
        if isinstance(source, av.AudioStream) and codec_of(source) == "aac" and not source.codec_context.extradata:
            made = cast(av.AudioStream, made)
            if container == "avi":
                made.codec_context.codec_tag = ADTS_IN_AVI
            elif prompt and container != "mpegts":
                return Track(source, target, made, BareAac(source, made))
        return Track(source, target, made)
    if codec_of(source) in G711 and PLAIN_SOUND in target.supported_codecs:
        expansion = Expansion(cast(av.AudioCodecContext, context), target)
        return Track(source, target, expansion.stream, expansion)
    return None


class TrackCopier:
    """Adds the streams that it can copy to `target`, and has a note for each other one."""

    def __init__(self, target: OutputContainer, prompt: bool) -> None:
        self.target, self.prompt, self.notes = target, prompt, list[str]()
        self.tracks: dict[int, Track] = {}

    def add(self, stream: Stream) -> Stream | None:
        if track := track_for(stream, self.target, self.prompt):
            self.tracks[stream.index] = track
            return track.stream
        if "timecode" not in stream.metadata or stream.type != "data":  # that track is made again from the video's tag
            codec = codec_of(stream) or "an unknown codec"
            what = f"{WORDS[stream.type]} in {codec}" if stream.type in WORDS else stream.type
            self.notes.append(f"its stream {stream.index} ({what}) was left out")
        return None

    def write(self, packets: Iterable[av.Packet]) -> None:
        for packet in packets:
            if track := self.tracks.get(packet.stream_index):
                track.write(packet)
