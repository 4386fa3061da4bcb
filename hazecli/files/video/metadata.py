"""What a video carries beside its frames, and which of that an output lacks."""

import re
from pathlib import Path

from hazecli.files.video.conversion import has_alpha
from hazecli.files.video.decode import Video

STALE_TAGS = (
    *("encoder", "software", "bps", "duration", "number_of_", "_statistics_", "alpha_mode"),
    *("major_brand", "minor_version", "compatible_"),
)
TECHNICAL_TAGS = ("language", "filename", "mimetype", "stereo_mode")  # that --strip leaves
XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
SIDE_DATA = {  # what stays true of restored frames, by FFmpeg's name for it in a container
    "spherical": "360° projection",
    "stereo_3d": "stereo layout",
    "frame_cropping": "crop",
    "icc_profile": "ICC profile",
    "mastering_display_metadata": "HDR mastering display",
    "content_light_level": "HDR light levels",
    "ambient_viewing_environment": "HDR viewing environment",
}
STALE_SIDE_DATA = {"dovi_conf": "Dolby Vision data", "hevc_conf": "second layer or view"}  # of the input's bitstream
FRAME_SIDE_DATA = {
    "A53_CC": "closed captions",
    "DYNAMIC_HDR_PLUS": "HDR10+ data",
    "DOVI_RPU_BUFFER": STALE_SIDE_DATA["dovi_conf"],
    "MASTERING_DISPLAY_METADATA": SIDE_DATA["mastering_display_metadata"],
    "CONTENT_LIGHT_LEVEL": SIDE_DATA["content_light_level"],
}


def kept_tags(tags: dict[str, str], strip: bool) -> dict[str, str]:
    """Without the copies that FFmpeg makes for a language, such as title-eng."""
    wanted = [name for name in tags if name.lower() in TECHNICAL_TAGS] if strip else tags
    copies = {name for name in tags if re.search(r"-[a-z]{3}$", name) and tags.get(name[:-4]) == tags[name]}
    return {name: tags[name] for name in wanted if not (name.lower().startswith(STALE_TAGS) or name in copies)}


def tag_names(video: Video, strip: bool = False) -> set[str]:
    return set(map(str.lower, kept_tags(video.container.metadata, strip)))


def side_data_holds(video: Video) -> bool:
    """Whether the stream has side data to keep, and none that would point to what encoding removes."""
    kinds = video.stream.codec_context.coded_side_data.keys()
    return bool(kinds & SIDE_DATA.keys()) and not kinds & STALE_SIDE_DATA.keys()


def append_xmp(path: Path, xmp: str) -> None:
    """Adds XMP's top-level box to a finished MP4 or QuickTime file; FFmpeg reads that box, and writes none."""
    content = b"uuid" + XMP_UUID + xmp.encode("utf-8", "surrogateescape")
    with path.open("ab") as file:
        file.write((4 + len(content)).to_bytes(4) + content)


def features(video: Video, strip: bool = False) -> set[str]:
    """The names, for the user, of all that could get lost. With `strip`, without what that removes."""
    frame, coded = video.first.frame, video.stream.codec_context.coded_side_data
    names = {name for kind, name in (SIDE_DATA | STALE_SIDE_DATA).items() if kind in coded}
    names |= {name for kind, name in FRAME_SIDE_DATA.items() if frame.side_data.get(kind)}
    tags = tag_names(video, strip) | (kept_tags(video.stream.metadata, strip).keys() & {"timecode"})
    names |= {"XMP data" if name == "xmp" else f"tag {name}" for name in tags}
    present = {
        "transparency": has_alpha(frame.format),
        "depth of more than 8 bits": video.coding.bits > 8,
        "rotation": video.turns % 4,
        "chapters": not strip and video.container.chapters(),
    }
    return names | {name for name, found in present.items() if found}
