"""Bringing metadata in line with a picture that is now upright and restored. All else in it stays byte for byte."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace

from hazecli.files.picture import Metadata

ORIENTATION, EXIF_POINTER, PIXEL_WIDTH, PIXEL_HEIGHT = 0x112, 0x8769, 0xA002, 0xA003
THUMBNAIL_SPANS = ((0x201, 0x202), (0x111, 0x117))  # tags of offset and length: as JPEG, and as one strip
SHORT, LONG = 3, 4
PHOTOSHOP_PREFIX, IPTC_RESOURCE, THUMBNAIL_RESOURCES = b"Photoshop 3.0\0", 0x404, (0x409, 0x40C)


class Exif:
    """Edits in place, because maker notes hold offsets that break when anything moves."""

    def __init__(self, content: bytes) -> None:
        self.data = bytearray(content)
        self.order = "<" if content.startswith(b"II") else ">"

    def number(self, kind: str, at: int) -> int:
        return struct.unpack_from(self.order + kind, self.data, at)[0]

    def directory(self, at: int) -> tuple[dict[int, int], int]:
        """Where each tag's entry is, and where the link to the next directory is."""
        end = at + 2 + 12 * self.number("H", at)
        return {self.number("H", entry): entry for entry in range(at + 2, end, 12)}, end

    def value(self, entry: int) -> int:
        return self.number("H" if self.number("H", entry + 2) == SHORT else "I", entry + 8)

    def erase(self, start: int, length: int) -> None:
        self.data[start : start + length] = bytes(len(self.data[start : start + length]))


def current_exif(content: bytes, width: int, height: int) -> bytes | None:
    """With orientation 1, the new size and no thumbnail; None if it is too damaged to edit."""
    exif = Exif(content)
    try:
        main, link = exif.directory(exif.number("I", 4))
        details = exif.directory(exif.value(main[EXIF_POINTER]))[0] if EXIF_POINTER in main else {}
        if ORIENTATION in main:
            struct.pack_into(exif.order + "HIHH", exif.data, main[ORIENTATION] + 2, SHORT, 1, 1, 0)
        for tag, size in ((PIXEL_WIDTH, width), (PIXEL_HEIGHT, height)):
            if tag in details:
                struct.pack_into(exif.order + "HII", exif.data, details[tag] + 2, LONG, 1, size)
        second = exif.number("I", link)
        exif.erase(link, 4)
    except struct.error:
        return None
    if second:
        erase_thumbnail(exif, second)
    return bytes(exif.data)


def erase_thumbnail(exif: Exif, directory: int) -> None:
    try:
        tags = exif.directory(directory)[0]
        spans = [(exif.value(tags[a]), exif.value(tags[b])) for a, b in THUMBNAIL_SPANS if a in tags and b in tags]
    except struct.error:  # editors leave links that lead nowhere
        return
    for start, length in spans:
        if start > directory:
            exif.erase(start, length)


def current_xmp(content: bytes) -> bytes:
    content = re.sub(rb"(tiff:Orientation(?:\s*=\s*[\"']|>\s*))[2-8]", rb"\g<1>1", content)
    return re.sub(rb"<(xmp|xap):Thumbnails>.*?</\1:Thumbnails>", b"", content, flags=re.DOTALL)


def photoshop_resources(content: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """(number, the whole resource, its data) of each."""
    at = len(PHOTOSHOP_PREFIX)
    while content[at : at + 4] == b"8BIM" and at + 12 <= len(content):
        start = at + 6 + (content[at + 6] + 2) // 2 * 2 + 4
        length = int.from_bytes(content[start - 4 : start])
        end = start + length + length % 2
        yield int.from_bytes(content[at + 4 : at + 6]), content[at:end], content[start : start + length]
        at = end


def iptc_for_jpeg(content: bytes) -> bytes:
    if content.startswith(PHOTOSHOP_PREFIX):
        kept = (whole for number, whole, _ in photoshop_resources(content) if number not in THUMBNAIL_RESOURCES)
        return PHOTOSHOP_PREFIX + b"".join(kept)
    head = struct.pack(">4sHHI", b"8BIM", IPTC_RESOURCE, 0, len(content))
    return PHOTOSHOP_PREFIX + head + content + bytes(len(content) % 2)


def iptc_records(content: bytes) -> bytes:
    """The bare IIM records; empty if the Photoshop resources have none."""
    if not content.startswith(PHOTOSHOP_PREFIX):
        return content
    return b"".join(data for number, _, data in photoshop_resources(content) if number == IPTC_RESOURCE)


def brought_up_to_date(metadata: Metadata, width: int, height: int, orientation: int, notes: list[str]) -> Metadata:
    exif = metadata.exif and current_exif(metadata.exif, width, height)
    if metadata.exif and not exif:
        notes.append("its EXIF is damaged, and was left out")
    resolution = metadata.resolution
    if resolution and orientation >= 5:
        resolution = resolution[1], resolution[0]
    return replace(metadata, exif=exif, xmp=metadata.xmp and current_xmp(metadata.xmp), resolution=resolution)


def stripped(metadata: Metadata) -> Metadata:
    """Only what says how to show the colours."""
    return Metadata(icc=metadata.icc, png_colour=metadata.png_colour)
