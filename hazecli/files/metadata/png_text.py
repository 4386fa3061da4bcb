"""EXIF and XMP in a PNG file's text chunks, which may come before or after the pixels."""

import zlib

from hazecli.files.metadata.containers import EXIF_PREFIX, XMP_PREFIX

XMP_KEYWORD, RAW_PROFILE = b"XML:com.adobe.xmp", b"Raw profile type "  # the second is ImageMagick's
KEYWORDS = (XMP_KEYWORD, *(RAW_PROFILE + name for name in (b"exif", b"APP1", b"xmp")))
MOST_TEXT_BYTES = 2**26


def inflated(packed: bytes) -> bytes:
    unpacker = zlib.decompressobj()
    text = unpacker.decompress(packed, MOST_TEXT_BYTES)
    if not unpacker.eof:
        raise ValueError("cut short or too long")
    return text


def text_of(kind: bytes, rest: bytes) -> bytes:
    """`rest` is what follows the chunk's keyword."""
    if kind == b"iTXt":
        _language, _translated_keyword, text = rest[2:].split(b"\0", 2)
        return inflated(text) if rest[0] else text
    return inflated(rest[1:]) if kind == b"zTXt" else rest


def metadata_in(kind: bytes, content: bytes) -> tuple[str, bytes] | None:
    """For a text chunk that holds either: `exif` or `xmp`, and its bytes. One that is damaged counts as plain text."""
    keyword, _, rest = content.partition(b"\0")
    if keyword not in KEYWORDS:
        return None
    try:
        text = text_of(kind, rest)
        if keyword == XMP_KEYWORD:
            return "xmp", text
        _name, _length, digits = text.split(None, 2)
        profile = bytes.fromhex(digits.decode())
    except ValueError, zlib.error:
        return None
    if keyword.endswith(b"xmp") or profile.startswith(XMP_PREFIX):
        return "xmp", profile.removeprefix(XMP_PREFIX)
    return "exif", profile.removeprefix(EXIF_PREFIX)
