"""The video stream of an output, and its encoder."""

import warnings
from dataclasses import asdict
from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np
from av.codec.context import Flags
from av.container import OutputContainer

from hazecli.files.video.containers import MP4_FAMILY
from hazecli.files.video.conversion import Coding
from hazecli.files.video.decode import Decoded, Video
from hazecli.files.video.encoders import encoder_options
from hazecli.files.video.metadata import side_data_holds
from hazecli.files.video.timeline import Timeline

LIVE_TIME_BASE = Fraction(1, 90_000)  # fine enough for times of arrival
SHORTEST_FRAMES = dict.fromkeys(("matroska", "webm"), Fraction(1, 1000))  # seconds; they tell no closer times apart


class FrameFormat(NamedTuple):
    coding: Coding
    aspect: Fraction | None  # a pixel's width over its height


def time_base_for(video: Video, target: OutputContainer) -> Fraction:
    """Y4M and AVI have a slot for each frame in place of times."""
    if target.format.name in ("yuv4mpegpipe", "avi") and video.container.format.name != "avi":
        return 1 / video.rate
    return LIVE_TIME_BASE if video.live else video.time_base


class VideoTrack:
    """Adds a stream like that of `video` to `target`. A `prompt` one holds no frame back."""

    def __init__(
        self,
        video: Video,
        target: OutputContainer,
        encoder: str,
        format: FrameFormat,
        quality: int | None,
        prompt: bool,
    ) -> None:
        self.target, self.encoder, self.format, self.prompt = target, encoder, format, prompt
        self.options = encoder_options(encoder, quality, prompt, video.first.frame)
        self.rate, self.time_base = video.rate, time_base_for(video, target)
        self.timeline = Timeline(max(self.time_base, SHORTEST_FRAMES.get(target.format.name, Fraction())))
        self.durations: dict[int | None, int] = {}  # of the frames in the encoder, which would give each the mean
        codec = av.Codec(encoder, "w").canonical_name
        self.stream, self.context = (
            self.copied(video) if side_data_holds(video) and codec == video.codec else self.new()
        )
        self.stream.time_base = self.time_base
        if format.aspect:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):  # that the two ratios will part
                self.stream.sample_aspect_ratio = format.aspect
        if matrix := video.first.frame.side_data.get("DISPLAYMATRIX"):
            self.stream.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
        if codec == "hevc" and target.format.name in MP4_FAMILY:
            self.stream.codec_context.codec_tag = "hvc1"  # Apple's players take no other

    def new(self) -> tuple[av.VideoStream, av.VideoCodecContext]:
        stream = self.target.add_stream(self.encoder, self.rate, self.options)
        assert isinstance(stream, av.VideoStream)
        return stream, self.configured(stream.codec_context)

    def copied(self, video: Video) -> tuple[av.VideoStream, av.VideoCodecContext]:
        """PyAV gives side data only to a copy of the input's stream, which then needs an encoder beside it."""
        stream, context = self.target.add_stream_from_template(video.stream, opaque=True), self.separate_encoder()
        context.flags |= stream.codec_context.flags & Flags.global_header
        context.open()
        described = self.configured(stream.codec_context)
        described.extradata, described.reorder_depth = context.extradata, 0
        return stream, context

    def separate_encoder(self) -> av.VideoCodecContext:
        context = av.CodecContext.create(self.encoder, "w")
        assert isinstance(context, av.VideoCodecContext)
        context.options = dict(self.options)
        return self.configured(context)

    def configured(self, context: av.VideoCodecContext) -> av.VideoCodecContext:
        for name, value in asdict(self.format.coding).items():
            setattr(context, name, value)
        context.framerate, context.bit_rate, context.sample_aspect_ratio = self.rate, 0, self.format.aspect or 0
        if context.is_encoder:
            context.time_base, context.thread_type = self.time_base, "SLICE" if self.prompt else "AUTO"
        return context

    def write(self, frame: av.VideoFrame, format: FrameFormat, original: Decoded) -> None:
        """`frame` gets the time of `original`. Another `format` than the last starts a new encoder."""
        if format != self.format:
            self.encode(None)
            self.format = format
            self.context = self.separate_encoder()
        frame.pts = round(self.timeline.place(original.time, original.duration) / self.time_base)
        frame.duration = self.durations[frame.pts] = max(round(original.duration / self.time_base), 1)
        frame.time_base, frame.pict_type = self.time_base, 0  # or the encoder would follow the input's frame types
        self.encode(frame)

    def encode(self, frame: av.VideoFrame | None) -> None:
        """None drains the encoder."""
        for packet in self.context.encode(frame):
            packet.stream, packet.duration = self.stream, self.durations.pop(packet.pts, packet.duration)
            self.target.mux(packet)
