"""What phones append to a picture: gain maps, depth maps and the video of a motion photo.

It is kept whole, so that all offsets within it and from the end of the file stay right. A gain map is a ratio to the
picture, and so gives the restored picture the headroom that the old one had.
"""

import re
import struct

from hazecli.files.metadata.boxes import boxes
from hazecli.files.metadata.containers import APP2, jpeg_segment
from hazecli.files.metadata.exif import Exif
from hazecli.files.picture import Attachments

MPF_PREFIX, MPF_ENTRIES, MPF_ENTRY_BYTES = b"MPF\0", 0xB002, 16  # CIPA DC-007
MPF_OLD_PICTURES = {1: "previews", 2: "other views"}  # by the class of their type; they would stay unrestored
GAIN_MAP_PREFIXES = (b"urn:iso:std:iso:ts:21496:-1\0", b"AROT\0")  # of ISO's and Apple's segments
VIDEO, GAIN_MAP = "video", "gain map"
MARKS = {VIDEO: rb"ftyp(?:mp4|iso|qt )", GAIN_MAP: rb"hdr-gain-map|hdrgainmap|iso:ts:21496"}
SAMSUNG_END, SAMSUNG_VIDEO_POINTER = b"SEFT", b"mpv2"


def index_entries(index: Exif) -> range:
    """Where each picture's type, size and offset are in an MPF index."""
    entry = index.directory(index.number("I", 4))[0][MPF_ENTRIES]
    return range(index.value(entry), index.value(entry) + index.number("I", entry + 4), MPF_ENTRY_BYTES)


def indexed_classes(content: bytes, trailer: range) -> list[int]:
    """The class of each further picture; none if the index is damaged, or points outside the trailer."""
    index = Exif(content)
    try:
        entries = [struct.unpack_from(index.order + "3I", index.data, at) for at in index_entries(index)][1:]
    except struct.error, KeyError:
        return []
    return [kind >> 16 & 0xFF for kind, _, _ in entries] if all(entry[2] in trailer for entry in entries) else []


def jpeg_attachments(
    trailer: bytes, index: bytes | None, offset: int, segments: tuple[bytes, ...], notes: list[str]
) -> Attachments:
    """`offset` is the trailer's from the start of `index`. A trailer with anything of unknown use is left out."""
    classes = indexed_classes(index, range(offset, offset + len(trailer))) if index else []
    names = [name for name, mark in MARKS.items() if re.search(mark, trailer)]
    if old := sorted({MPF_OLD_PICTURES[kind] for kind in classes if kind in MPF_OLD_PICTURES}):
        notes.append(f"what was attached to it ({', '.join(old + names)}) was left out")
        return Attachments()
    if len(classes) > (GAIN_MAP in names):
        names.append("depth maps or mattes")
    if trailer.endswith(SAMSUNG_END):
        names.append("Samsung's trailer")
    if not names:
        notes += [f"{len(trailer)} bytes after the picture were left out"] * bool(trailer.strip(b"\0\xff\r\n "))
        return Attachments()
    return Attachments(tuple(names), trailer, segments, index if classes else None, offset)


def index_segment(attachments: Attachments, before: int, after: int) -> bytes:
    """The MPF segment for a picture that has so many bytes before and after that segment."""
    if not attachments.index:
        return b""
    index = Exif(attachments.index)
    first, *others = index_entries(index)
    for at in others:
        moved = index.number("I", at + 8) - attachments.offset + len(index.data) + after
        struct.pack_into(index.order + "I", index.data, at + 8, moved)
    size = before + len(jpeg_segment(APP2, MPF_PREFIX + index.data)) + after
    struct.pack_into(index.order + "I", index.data, first + 4, size)
    return jpeg_segment(APP2, MPF_PREFIX + index.data)


def heif_attachments(file: bytes) -> Attachments:
    """A motion photo's mpvd box, with Samsung's sefd box if one follows."""
    kept = [box for box in boxes(file) if box.kind in (b"mpvd", b"sefd")]
    if not kept or kept[0].kind != b"mpvd":
        return Attachments()
    return Attachments((VIDEO,), b"".join(file[box.start : box.end] for box in kept), offset=kept[0].start)


def with_heif_attachments(file: bytes, attachments: Attachments) -> bytes:
    """Samsung also stores the video's offset in the file."""
    old, new = (SAMSUNG_VIDEO_POINTER + (start + 8).to_bytes(4) for start in (attachments.offset, len(file)))
    return file + attachments.trailer.replace(old, new)
