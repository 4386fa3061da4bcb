"""JPEG segments and PNG chunks, for what the codec passes over: checksums, further frames and metadata."""

import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

from hazecli.errors import HazeError

APP0, APP1, APP2, APP13, COMMENT, START_OF_SCAN = 0xE0, 0xE1, 0xE2, 0xED, 0xFE, 0xDA
MOST_SEGMENT_BYTES = 65_533
PNG_HEADER_END = 33  # the signature and IHDR
EXIF_PREFIX, XMP_PREFIX = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0"


def jpeg_segments(path: Path) -> Iterator[tuple[int, bytes]]:
    """(marker, content) of the segments before the pixels."""
    with path.open("rb") as file:
        file.seek(2)
        while len(head := file.read(4)) == 4 and head[0] == 0xFF and head[1] != START_OF_SCAN:
            if head[1] == 0xFF:  # a fill byte
                file.seek(-3, os.SEEK_CUR)
            else:
                yield head[1], file.read(max(int.from_bytes(head[2:]) - 2, 0))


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
