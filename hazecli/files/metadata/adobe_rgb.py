"""Adobe RGB as cameras mark it in a JPEG: by two EXIF tags and no profile (DCF 2.0, the optional colour space)."""

import struct
from collections.abc import Sequence

from hazecli.files.metadata.exif import EXIF_POINTER, INTEROPERABILITY_POINTER, Exif

COLOUR_SPACE, UNCALIBRATED, INTEROPERABILITY_INDEX = 0xA001, 0xFFFF, 1
GAMMA = 563 / 256
COLORANTS = ((0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457))
D50 = (0.9642, 1, 0.8249)
HEADER_BYTES = 128


def marks_adobe_rgb(content: bytes) -> bool:
    """Whether this EXIF does."""
    exif = Exif(content)
    try:
        details = exif.below(exif.main(), EXIF_POINTER)
        index = exif.below(details, INTEROPERABILITY_POINTER)[INTEROPERABILITY_INDEX]
        return exif.value(details[COLOUR_SPACE]) == UNCALIBRATED and content.startswith(b"R03", index + 8)
    except KeyError, struct.error:
        return False


def matrix_profile(name: bytes, gamma: float, colorants: Sequence[Sequence[float]]) -> bytes:
    """An ICC display profile of version 2. `colorants` are the XYZ of red, green and blue under D50."""

    def xyz(values: Sequence[float]) -> bytes:
        return struct.pack(">4s4x3i", b"XYZ ", *(round(65536 * value) for value in values))

    description = struct.pack(f">4s4xI{len(name)}s79x", b"desc", len(name) + 1, name)
    tags = {b"desc": description, b"cprt": b"text\0\0\0\0Public domain\0", b"wtpt": xyz(D50)}
    for channel, colorant in zip((b"r", b"g", b"b"), colorants, strict=True):
        tags[channel + b"XYZ"] = xyz(colorant)
        tags[channel + b"TRC"] = struct.pack(">4s4xIH", b"curv", 1, round(256 * gamma))
    table, body, start = struct.pack(">I", len(tags)), b"", HEADER_BYTES + 4 + 12 * len(tags)
    for signature, content in tags.items():
        table += struct.pack(">4sII", signature, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    header = struct.pack(">I4xI12s12x4s28x", start + len(body), 0x2100000, b"mntrRGB XYZ ", b"acsp") + xyz(D50)[8:]
    return header.ljust(HEADER_BYTES, b"\0") + table + body


PROFILE = matrix_profile(b"Compatible with Adobe RGB (1998)", GAMMA, COLORANTS)
