"""JPEG segments and PNG chunks, for what the codec passes over: checksums, further frames and metadata."""

import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from hazecli.errors import HazeError

APP0, APP1, APP2, APP13, APP15, COMMENT, END_OF_IMAGE = 0xE0, 0xE1, 0xE2, 0xED, 0xEF, 0xFE, 0xD9
JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # one that has a length, or the end of the image
MOST_SEGMENT_BYTES = 65_533
PNG_HEADER_END = 33  # the signature and IHDR
EXIF_PREFIX, XMP_PREFIX = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0"


def jpeg_segments(file: bytes) -> Iterator[tuple[int, int, bytes]]:
    """(marker, offset of the content, content) of the first picture's segments. The last is END_OF_IMAGE, if any."""
    at = 2
    while found := JPEG_MARKER.search(file, at):
        marker, start = found[0][1], found.end()
        if marker == END_OF_IMAGE:
            yield marker, start, b""
            return
        at = start + int.from_bytes(file[start : start + 2])
        yield marker, start + 2, file[start + 2 : at]


def jpeg_segment(marker: int, content: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def png_chunks(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """(type, content) of all chunks but the pixels'. Raises for a file that is cut short or fails a checksum."""
    size, kind = path.stat().st_size, b""
    with path.open("rb") as file:
        file.seek(8)
        while kind != b"IEND":
            head = file.read(8)
            length, kind = int.from_bytes(head[:4]), head[4:]
            if file.tell() + length + 4 > size:
                raise HazeError("the PNG file is cut short")
            content = file.read(length)
            if zlib.crc32(content, zlib.crc32(kind)) != int.from_bytes(file.read(4)):
                raise HazeError(f"the PNG file is corrupt: a {kind.decode('latin-1')} chunk fails its checksum")
            if kind != b"IDAT":
                yield kind, content


def png_chunk(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I4s", len(content), kind) + content + struct.pack(">I", zlib.crc32(kind + content))
