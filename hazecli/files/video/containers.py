"""Opening a container to write."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import av
from av.container import OutputContainer

from hazecli.files.formats import Format
from hazecli.files.video.clip import PIPE_BUFFER_BYTES
from hazecli.files.video.decode import Video
from hazecli.files.video.metadata import side_data_holds, tag_names

MP4_FAMILY = ("mp4", "mov")
COMMON_TAGS = {
    "title",
    "artist",
    "album",
    "date",
    "comment",
    "description",
    "genre",
    "copyright",
    "location",
    "keywords",
}
STANDARD_TAGS = {  # that have a place of their own, or are written apart
    "mp4": COMMON_TAGS | {"creation_time", "xmp", "album_artist", "composer", "synopsis", "show", "track"},
    "mov": COMMON_TAGS | {"creation_time", "xmp", "make", "model"},
}


@dataclass(frozen=True)
class Destination:
    place: Path | BinaryIO  # an empty file, or a pipe
    name: str  # that it will have
    format: Format
    prompt: bool = False  # each frame is written through at once, and what is written so far can be played
    main: bool = True  # of a video's outputs, the one that gets its sound


class Outlet:
    """A pipe as FFmpeg is to see it: flushed at once, and never sought in, even if it leads to a file."""

    def __init__(self, pipe: BinaryIO) -> None:
        self.pipe = pipe

    def write(self, data: bytes) -> None:
        self.pipe.write(data)
        self.pipe.flush()


def muxer_options(video: Video, destination: Destination) -> dict[str, str]:
    """`bitexact` keeps random identifiers out, so that a repeated run gives the same bytes."""
    container, piped = destination.format.container, not isinstance(destination.place, Path)
    options = {"fflags": "+bitexact"}
    if container == "yuv4mpegpipe" or side_data_holds(video):
        options["strict"] = "unofficial"  # as FFmpeg rates Y4M of more than 8 bits, and MP4's boxes for 360°
    if destination.prompt:
        options |= {"flush_packets": "1", "max_interleave_delta": "1"}
    if container in MP4_FAMILY:
        own_tags = bool(tag_names(video) - STANDARD_TAGS[container])  # such as a phone's com.android.version
        fragments = "+empty_moov+delay_moov" if piped else "+hybrid_fragmented+delay_moov"
        options["movflags"] = (fragments if destination.prompt else "+faststart") + "+use_metadata_tags" * own_tags
        if destination.prompt:  # in microseconds; the flag frag_every_frame would give two packets one time
            options["frag_duration"] = "1" if piped else "1000000"
    elif container == "mpegts":  # Blu-ray's sound has a stream type only in its 192-byte packets
        codecs = [stream.codec_context.name for stream in video.container.streams.audio if stream.codec_context]
        options["mpegts_m2ts_mode"] = str(
            int(destination.name.lower().endswith((".mts", ".m2ts")) or "pcm_bluray" in codecs)
        )
    elif container == "avi":  # it would fill the time before the first frame with empty ones
        options["avoid_negative_ts"] = "make_zero"
    elif container in ("matroska", "webm") and destination.prompt:
        options["cluster_time_limit"] = "0" if piped else "1000"  # milliseconds
    return options


def open_container(video: Video, destination: Destination) -> OutputContainer:
    place, options = destination.place, muxer_options(video, destination)
    file = f"file:{place}" if isinstance(place, Path) else Outlet(place)
    return av.open(file, "w", destination.format.container, container_options=options, buffer_size=PIPE_BUFFER_BYTES)
