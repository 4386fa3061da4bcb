"""The boxes of an AVIF or HEIC file (ISO/IEC 14496-12 and 23008-12), for what the codecs pass over."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from hazecli.files.picture import Cicp


@dataclass(frozen=True)
class Box:
    kind: bytes
    start: int  # offsets in the file: of the header,
    content: int  # of what follows it,
    end: int  # and of the next box


def boxes(file: bytes, at: int = 0, end: int | None = None) -> Iterator[Box]:
    """The boxes that lie side by side from `at` to `end`."""
    end = len(file) if end is None else end
    while at + 8 <= end:
        size, kind, header = int.from_bytes(file[at : at + 4]), file[at + 4 : at + 8], 8
        if size == 1:
            size, header = int.from_bytes(file[at + 8 : at + 16]), 16
        stop = min(at + size, end) if size >= header else end
        yield Box(kind, at, at + header, stop)
        at = stop


def children(file: bytes, parent: Box) -> dict[bytes, Box]:
    version_bytes = 4 * (parent.kind == b"meta")
    return {box.kind: box for box in boxes(file, parent.content + version_bytes, parent.end)}


def associations(file: bytes, table: Box) -> Iterator[tuple[int, list[int]]]:
    """Each item of an ipma box, with the numbers of its properties, counted from 1."""
    item_type, index_type = "I" if file[table.content] else "H", "H" if file[table.content + 3] & 1 else "B"
    at, essential_flag = table.content + 8, 0x8000 if index_type == "H" else 0x80
    for _ in range(int.from_bytes(file[table.content + 4 : at])):
        item, count = struct.unpack_from(f">{item_type}B", file, at)
        layout = f">{item_type}B{count}{index_type}"
        yield item, [index % essential_flag for index in struct.unpack_from(layout, file, at)[2:]]
        at += struct.calcsize(layout)


def primary_properties(file: bytes) -> list[Box]:
    """The properties of the primary picture. A grid with no colour of its own has that of its tiles."""
    meta = children(file, next(box for box in boxes(file) if box.kind == b"meta"))
    primary, parts = int.from_bytes(file[meta[b"pitm"].content + 4 : meta[b"pitm"].end]), children(file, meta[b"iprp"])
    every = list(boxes(file, parts[b"ipco"].content, parts[b"ipco"].end))
    own = [every[index - 1] for index in dict(associations(file, parts[b"ipma"])).get(primary, []) if index]
    is_bare_grid = not any(box.kind in (b"colr", b"av1C", b"hvcC") for box in own)
    return own + [box for box in every if box.kind == b"colr" and is_bare_grid][:1]


def read_cicp(file: bytes) -> Cicp | None:
    """The primary picture's nclx. Its range is that of YCbCr; the decoded RGB is always full."""
    for box in primary_properties(file):
        if box.kind == b"colr" and file.startswith(b"nclx", box.content):
            primaries, transfer = struct.unpack_from(">HH", file, box.content + 4)
            return primaries, transfer, True
    return None


def with_nclx_for_profile(file: bytes, cicp: Cicp, matrix: int) -> bytes:
    """Puts an nclx box for full-range YCbCr in the place of the ICC profile. It overrides the bitstream's tags.

    The bytes that this saves become a free box after the meta box, so that no offset into the file changes.
    """
    meta = next(box for box in boxes(file) if box.kind == b"meta")
    properties = children(file, meta)[b"iprp"]
    container = children(file, properties)[b"ipco"]
    profile = next(box for box in primary_properties(file) if box.kind == b"colr")
    nclx = struct.pack(">I4s4s3HB", 19, b"colr", b"nclx", *cicp[:2], matrix, 0x80)
    spare, head = profile.end - profile.start - len(nclx), bytearray(file[: profile.start])
    for box in (meta, properties, container):
        struct.pack_into(">I", head, box.start, box.end - box.start - spare)
    free = struct.pack(">I4s", spare, b"free").ljust(spare, b"\0")
    return b"".join([head, nclx, file[profile.end : meta.end], free, file[meta.end :]])
