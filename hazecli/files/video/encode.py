"""Writing a video like another, with new frames. This module needs the extra `video`."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
from av.codec import find_best_pix_fmt_of_list
from av.container import InputContainer, OutputContainer
from av.video.reformatter import VideoReformatter

from hazecli.errors import HazeError
from hazecli.files.video.decode import EXACT, Clip, main_stream
from hazecli.options import SaveOptions

QUALITY = 88
H264 = "libx264"
ENCODERS = {"hevc": "libx265", "vp8": "libvpx-vp9", "vp9": "libvpx-vp9", "av1": "libsvtav1", "prores": "prores_ks"}
LOSSLESS = ("ffv1", "ffvhuff", "huffyuv", "png", "qtrle", "rawvideo", "utvideo")
TUNING = {  # encoder: its worst CRF, and its other options
    H264: (51, {"preset": "veryfast", "x264-params": "cpu-independent=1"}),  # or its bytes vary with AVX-512
    "libx265": (51, {"preset": "veryfast", "x265-params": "log-level=none:bframes=0"}),  # or its bytes vary
    "libvpx-vp9": (63, {"b": "0", "cpu-used": "4", "row-mt": "1"}),
    "libsvtav1": (63, {"preset": "9"}),
}
COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
STALE_TAGS = ("encoder", "bps", "duration", "number_of_", "_statistics_", "major_brand", "minor_version", "compatible_")


def encoder_options(encoder: str, quality: int, container: str | None) -> dict[str, str]:
    if encoder not in TUNING:
        return {}
    worst, options = TUNING[encoder]
    in_order = {"bf": "0"} if container == "avi" else {}  # AVI cannot say when a reordered frame is shown
    return options | in_order | {"crf": str(max(round(worst * (1 - quality / 100) ** 0.5), encoder != H264))}


def pixel_format(encoder: str, clip: Clip) -> str:
    """The frame's own, or the nearest that the encoder has. H.264 and H.265 cannot halve the colour of an odd side."""
    frame = clip.first
    known = av.Codec(encoder, "w").video_formats or [frame.format]
    if encoder in (H264, "libx265") and (frame.width % 2 or frame.height % 2):
        known = [format for format in known if "444" in format.name]
    best = find_best_pix_fmt_of_list(known, frame.format, clip.alpha)[0]
    return best.name if best else known[0].name


class ClipWriter:
    """Keeps the timestamps, rotation and colour tags, and copies the sound and subtitles as they are."""

    def __init__(self, clip: Clip, source: InputContainer, target: OutputContainer, save: SaveOptions) -> None:
        self.clip, self.target, self.notes, self.last_time = clip, target, list[str](), -np.inf
        original, self.copies = main_stream(source), dict[int, av.stream.Stream]()
        for stream in source.streams:
            if stream.index == original.index:
                made: av.stream.Stream = self.add_video(original, save.quality or QUALITY)
            elif stream.type == "attachment" or (stream.type in ("audio", "subtitle") and stream.codec_context):
                made = self.copies[stream.index] = target.add_stream_from_template(stream, opaque=True)
            elif stream.type == "audio":
                raise HazeError("its sound is in a codec that cannot be copied")
            else:
                if "timecode" not in stream.metadata:  # that track is made again from the video's tag
                    self.notes.append(f"its {stream.type} stream {stream.index} was left out")
                continue
            made.disposition = stream.disposition
            made.metadata.update(self.kept(stream.metadata, save.strip))
        target.metadata.update(self.kept(source.metadata, save.strip))
        target.set_chapters([] if save.strip else source.chapters())
        if clip.first.interlaced_frame:
            self.notes.append("it is interlaced, and was written as whole frames: deinterlace it first")

    @staticmethod
    def kept(tags: dict[str, str], strip: bool) -> dict[str, str]:
        wanted = [name for name in tags if name in ("language", "filename", "mimetype")] if strip else tags
        return {name: tags[name] for name in wanted if not name.lower().startswith(STALE_TAGS)}

    def add_video(self, original: av.VideoStream, quality: int) -> av.VideoStream:
        first, codec = self.clip.first, original.codec_context.codec.canonical_name
        encoder, container = codec if codec in LOSSLESS else ENCODERS.get(codec, H264), self.clip.format.container
        os.environ.setdefault("SVT_LOG", "1")  # the AV1 encoder would print its settings
        options = encoder_options(encoder, quality, container)
        stream = self.target.add_stream(encoder, original.guessed_rate or None, options)
        assert isinstance(stream, av.VideoStream)
        self.video, self.context = stream, stream.codec_context
        self.context.width, self.context.height = first.width, first.height
        self.context.pix_fmt, self.context.thread_type = pixel_format(encoder, self.clip), "AUTO"
        self.context.time_base = stream.time_base = original.time_base
        for tag in COLOUR_TAGS:
            setattr(self.context, tag, getattr(first, tag))
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # that the two ratios will part
            if ratio := original.sample_aspect_ratio or original.codec_context.sample_aspect_ratio:
                self.context.sample_aspect_ratio = stream.sample_aspect_ratio = ratio
        if matrix := first.side_data.get("DISPLAYMATRIX"):
            stream.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
        if codec == "hevc" and container in ("mp4", "mov"):
            self.context.codec_tag = "hvc1"  # Apple's players take no other
        return stream

    def copy(self, packet: av.Packet) -> None:
        if stream := self.copies.get(packet.stream_index):
            packet.stream = stream
            self.target.mux(packet)

    def converted(self, original: av.VideoFrame, pixels: np.ndarray) -> av.VideoFrame:
        """`pixels` in the encoder's format, at the time of `original`. Any thread may call this."""
        rgb = av.VideoFrame.from_numpy_buffer(pixels, self.clip.rgb)
        colour = {"dst_colorspace": self.context.colorspace, "dst_color_range": self.context.color_range}
        frame = VideoReformatter().reformat(
            rgb, None, None, self.context.pix_fmt, interpolation=EXACT, threads=1, **colour
        )
        frame.pts, frame.time_base = original.pts, self.context.time_base
        frame.duration = original.duration
        return frame

    def write(self, frame: av.VideoFrame) -> None:
        """A frame with no time, or one that does not advance, follows the last."""
        if frame.pts is None or frame.pts <= self.last_time:
            frame.pts = int(max(self.last_time + (frame.duration or 1), 0))
        self.last_time = frame.pts
        self.target.mux(self.video.encode(frame))


@contextmanager
def writing(clip: Clip, source: InputContainer, path: Path, save: SaveOptions) -> Iterator[ClipWriter]:
    """`bitexact` keeps random identifiers out, so that a repeated run gives the same bytes."""
    own_tags = any("." in name for name in source.metadata)  # such as a phone's com.apple.quicktime.location.ISO6709
    options = {"fflags": "+bitexact"}
    if clip.format.container in ("mp4", "mov"):
        options["movflags"] = "+faststart" + "+use_metadata_tags" * own_tags
    with av.open(f"file:{path}", "w", clip.format.container, container_options=options) as target:
        writer = ClipWriter(clip, source, target, save)
        yield writer
        target.mux(writer.video.encode(None))
