"""Writing a video like another, with new frames."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from hazecli.files.formats import Y4M
from hazecli.files.video.clip import naming_faults, open_video
from hazecli.files.video.containers import MP4_FAMILY, Destination, open_container
from hazecli.files.video.conversion import Coding, from_rgb
from hazecli.files.video.decode import Decoded, Video
from hazecli.files.video.encoders import VP9, coding_for, encoder_for
from hazecli.files.video.metadata import append_xmp, features, kept_tags
from hazecli.files.video.tracks import TrackCopier
from hazecli.files.video.video_track import FrameFormat, VideoTrack
from hazecli.imaging.pixels import resized
from hazecli.options import SaveOptions

UNWRITABLE = "cannot be written: try another container"


def letterboxed(image: np.ndarray, stretch: Fraction, width: int, height: int) -> np.ndarray:
    """(H, W, C), made `stretch` times as wide, as large as fits in the middle of a black frame."""
    scale = min(width / (image.shape[1] * stretch), Fraction(height, len(image)))
    across, down = max(round(image.shape[1] * stretch * scale), 1), max(round(len(image) * scale), 1)
    top, left = (height - down) // 2, (width - across) // 2
    result = np.zeros((height, width, image.shape[2]), image.dtype)
    result[top : top + down, left : left + across] = np.atleast_3d(resized(image, across, down))
    return result


class VideoWriter:
    """Keeps the times, rotation, tags and side data of `video`, and copies its sound and subtitles.

    With a `coding`, the frames are other pictures than the video's, such as previews, and are written as H.264.
    """

    def __init__(
        self, video: Video, target: OutputContainer, destination: Destination, save: SaveOptions, coding: Coding | None
    ) -> None:
        container, wanted, self.own = target.format.name, coding or video.coding, coding is None
        unpacked = video.codec == "rawvideo" and container not in video.container.format.name.split(",")
        encoder = encoder_for("h264" if coding or unpacked else video.codec, wanted, container, target.supported_codecs)
        self.first = FrameFormat(coding_for(encoder, wanted), video.first.aspect)
        self.resizable = self.own and (container == "mpegts" or encoder == VP9)  # key frames carry their size
        self.format, self.copier = destination.format, TrackCopier(target, destination.prompt)
        for stream in video.container.streams:
            if stream.index == video.stream.index:
                self.track = VideoTrack(video, target, encoder, self.first, save.quality, destination.prompt)
                made: av.stream.Stream | None = self.track.stream
            else:
                made = self.copier.add(stream) if destination.main else None
            if made is not None:
                made.disposition = stream.disposition
                made.metadata.update(kept_tags(stream.metadata, save.strip))
        target.metadata.update(kept_tags(video.container.metadata, save.strip))
        self.xmp = target.metadata.pop("xmp", None) if container in MP4_FAMILY else None
        target.set_chapters([] if save.strip or video.trimmed else video.container.chapters())
        self.notes = self.copier.notes
        if video.first.frame.interlaced_frame:
            self.notes.append("it is interlaced, and was written as whole frames: deinterlace it first")

    def format_for(self, item: Decoded) -> FrameFormat:
        if not self.resizable:
            return self.first
        return FrameFormat(coding_for(self.track.encoder, Coding.of(item.frame)), item.aspect)

    def prepare(self, item: Decoded, image: np.ndarray | None) -> av.VideoFrame:
        """`image` (H, W[, C]) for the encoder; None stands for the frame as it is. Any thread may call this."""
        coding, aspect = self.format_for(item)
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
        with naming_faults(self.format, UNWRITABLE):
            self.copier.write(item.packets)
            self.track.write(frame, self.format_for(item), item)


@contextmanager
def writing(
    video: Video, destination: Destination, save: SaveOptions, coding: Coding | None = None
) -> Iterator[VideoWriter]:
    """Afterwards the writer's notes name all that the output lacks."""
    place, wanted = destination.place, features(video, save.strip) if coding is None else set()
    target, writer = open_container(video, destination), None
    try:
        yield (writer := VideoWriter(video, target, destination, save, coding))
    except BaseException:
        with suppress(av.FFmpegError, OSError), target:  # what was restored is kept, and the first error is the cause
            if writer:
                writer.track.encode(None)
        raise
    with naming_faults(destination.format, UNWRITABLE), target:
        writer.track.encode(None)
        writer.copier.write(video.packets if video.ended and not video.live else [])
    if isinstance(place, Path):
        if writer.xmp:
            append_xmp(place, writer.xmp)
        if wanted:
            with open_video(place, destination.format, lambda *_: None) as written:
                wanted -= features(written)
    if wanted:  # a pipe cannot be read back
        verb = "lacks" if isinstance(place, Path) or destination.format is Y4M else "may lack"
        writer.notes.append(f"the output {verb} its {', '.join(sorted(wanted))}")
