"""IPTC records, bare as in TIFF or among Photoshop's resources as in JPEG."""

import struct
from collections.abc import Iterator

PHOTOSHOP_PREFIX, IPTC_RESOURCE, THUMBNAIL_RESOURCES = b"Photoshop 3.0\0", 0x404, (0x409, 0x40C)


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
    """Photoshop resources, without their thumbnails."""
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
