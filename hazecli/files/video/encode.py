"""Writing a video like another, with new frames."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.codec.context import Flags
from av.container import OutputContainer

from hazecli.files.formats import Y4M
from hazecli.files.video.clip import open_video
from hazecli.files.video.containers import MP4_FAMILY, Destination, open_container
from hazecli.files.video.conversion import Coding, from_rgb
from hazecli.files.video.decode import Decoded, Video
from hazecli.files.video.encoders import VP9, coding_for, encoder_for, encoder_options
from hazecli.files.video.metadata import append_xmp, features, kept_tags, side_data_holds
from hazecli.files.video.timeline import Timeline
from hazecli.files.video.tracks import TrackCopier
from hazecli.imaging.pixels import resized
from hazecli.options import SaveOptions

LIVE_TIME_BASE = Fraction(1, 90_000)  # fine enough for times of arrival
SHORTEST_FRAME = Fraction(1, 1000)  # seconds; Matroska tells no closer times apart


def letterboxed(image: np.ndarray, stretch: Fraction, width: int, height: int) -> np.ndarray:
    """(H, W, C), made `stretch` times as wide, as large as fits in the middle of a black frame."""
    scale = min(width / (image.shape[1] * stretch), Fraction(height, len(image)))
    across, down = max(round(image.shape[1] * stretch * scale), 1), max(round(len(image) * scale), 1)
    result, top, left = (
        np.zeros((height, width, image.shape[2]), image.dtype),
        (height - down) // 2,
        (width - across) // 2,
    )
    result[top : top + down, left : left + across] = np.atleast_3d(resized(image, across, down))
    return result


class VideoWriter:
    """Keeps the times, rotation, colour tags and side data of `video`, and copies its sound and subtitles.

    With a `coding`, the frames are other pictures than the video's, such as previews, and are written as H.264.
    """

    def __init__(
        self, video: Video, target: OutputContainer, destination: Destination, save: SaveOptions, coding: Coding | None
    ) -> None:
        self.target, self.own, container = target, coding is None, str(destination.format.container)
        repacked = container not in video.container.format.name.split(",")
        codec = "h264" if coding or (repacked and video.codec == "rawvideo") else video.codec
        wanted = coding or video.coding
        self.encoder = encoder_for(codec, wanted, container, target.supported_codecs)
        self.options = encoder_options(self.encoder, save.quality, destination.prompt, video.first.frame)
        self.first = self.current = coding_for(self.encoder, wanted), video.first.aspect
        self.resizable = self.own and (container == "mpegts" or self.encoder == VP9)  # key frames carry their size
        in_slots = container == "yuv4mpegpipe" or (container == "avi" and repacked)
        self.rate, self.time_base = (
            video.rate,
            1 / video.rate if in_slots else LIVE_TIME_BASE if video.live else video.time_base,
        )
        self.timeline, self.tracks = Timeline(max(self.time_base, SHORTEST_FRAME)), TrackCopier(target)
        self.durations: dict[int | None, int] = {}  # of the frames in the encoder, which would give each the mean
        for stream in video.container.streams:
            made = self.add_video(video) if stream.index == video.stream.index else self.tracks.add(stream)
            if made is not None:
                made.disposition = stream.disposition
                made.metadata.update(kept_tags(stream.metadata, save.strip))
        target.metadata.update(kept_tags(video.container.metadata, save.strip))
        self.xmp = target.metadata.pop("xmp", None) if container in MP4_FAMILY else None
        target.set_chapters([] if save.strip or video.trimmed else video.container.chapters())
        self.notes = self.tracks.notes
        if video.first.frame.interlaced_frame:
            self.notes.append("it is interlaced, and was written as whole frames: deinterlace it first")

    def add_video(self, video: Video) -> av.VideoStream:
        """PyAV sets side data only on a copy of the input's stream, which then needs an encoder beside it."""
        if self.own and side_data_holds(video) and av.Codec(self.encoder, "w").canonical_name == video.codec:
            stream, self.context = self.target.add_stream_from_template(video.stream, True), self.new_encoder()
            self.context.flags |= stream.codec_context.flags & Flags.global_header
            self.context.open()
            self.configure(stream.codec_context).extradata = self.context.extradata
            stream.codec_context.reorder_depth = 0
        else:
            made = self.target.add_stream(self.encoder, self.rate, self.options)
            assert isinstance(made, av.VideoStream)
            stream, self.context = made, self.configure(made.codec_context)
        self.stream, stream.time_base = stream, self.time_base
        if aspect := self.current[1]:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):  # that the two ratios will part
                stream.sample_aspect_ratio = aspect
        if matrix := video.first.frame.side_data.get("DISPLAYMATRIX"):
            stream.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
        if self.context.codec.canonical_name == "hevc" and self.target.format.name in MP4_FAMILY:
            stream.codec_context.codec_tag = "hvc1"  # Apple's players take no other
        return stream

    def new_encoder(self) -> av.VideoCodecContext:
        context = av.CodecContext.create(self.encoder, "w")
        assert isinstance(context, av.VideoCodecContext)
        context.options = dict(self.options)
        return self.configure(context)

    def configure(self, context: av.VideoCodecContext) -> av.VideoCodecContext:
        coding, aspect = self.current
        for name, value in asdict(coding).items():
            setattr(context, name, value)
        context.framerate, context.bit_rate, context.sample_aspect_ratio = self.rate, 0, aspect or 0
        if context.is_encoder:
            context.time_base, context.thread_type = self.time_base, "SLICE" if "tune" in self.options else "AUTO"
        return context

    def layout_for(self, item: Decoded) -> tuple[Coding, Fraction | None]:
        """The coding and pixel shape in which a frame is written."""
        return (coding_for(self.encoder, Coding.of(item.frame)), item.aspect) if self.resizable else self.first

    def prepare(self, item: Decoded, image: np.ndarray | None) -> av.VideoFrame:
        """`image` (H, W, C) for the encoder; None stands for the frame as it is. Any thread may call this."""
        coding, aspect = self.layout_for(item)
        stretch = (item.aspect or Fraction(1)) / (aspect or 1)
        if image is None and Coding.of(item.frame) == coding and stretch == 1:
            return item.frame
        image = item.pixels if image is None else np.atleast_3d(image)
        if image.shape[:2] != (coding.height, coding.width) or stretch != 1:
            image = letterboxed(image, stretch, coding.width, coding.height)
            if (note := f"frames of another size were fitted into {coding.width}x{coding.height}") not in self.notes:
                self.notes.append(note)
        return from_rgb(image, coding, item.frame if self.own else None)

    def write(self, item: Decoded, frame: av.VideoFrame) -> None:
        """Encodes what `prepare` gave for `item`, and copies the packets that came with it."""
        if (layout := self.layout_for(item)) != self.current:
            self.encode(None)
            self.current = layout
            self.context = self.new_encoder()
        frame.pts = round(self.timeline.place(item.time, item.duration) / self.time_base)
        frame.time_base, frame.duration = self.time_base, max(round(item.duration / self.time_base), 1)
        frame.pict_type = 0  # or the encoder would follow the input's frame types
        self.durations[frame.pts] = frame.duration
        self.tracks.write(item.packets)
        self.encode(frame)

    def encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self.context.encode(frame):
            packet.stream, packet.duration = self.stream, self.durations.pop(packet.pts, packet.duration)
            self.target.mux(packet)


@contextmanager
def writing(
    video: Video, destination: Destination, save: SaveOptions, coding: Coding | None = None
) -> Iterator[VideoWriter]:
    """Afterwards the writer's notes name all that the output lacks."""
    place, wanted = destination.place, features(video, save.strip) if coding is None else set()
    with open_container(video, destination) as target:
        writer = VideoWriter(video, target, destination, save, coding)
        try:
            yield writer
        finally:  # what a broken stream gave so far is kept
            writer.encode(None)
        writer.tracks.write(video.packets if video.ended else [])
    if isinstance(place, Path):
        if writer.xmp:
            append_xmp(place, writer.xmp)
        if wanted:
            with open_video(place, destination.format, lambda *_: None) as written:
                wanted -= features(written)
    if wanted:  # a pipe cannot be read back
        verb = "lacks" if isinstance(place, Path) or destination.format is Y4M else "may lack"
        writer.notes.append(f"the output {verb} its {', '.join(sorted(wanted))}")
