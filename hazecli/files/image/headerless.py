"""Frames that a camera's software saved as bare pixels, in GenICam's formats."""

from pathlib import Path

import numpy as np

from hazecli.errors import HazeError
from hazecli.files.formats import HEADERLESS
from hazecli.files.limits import Admit
from hazecli.files.picture import Picture

STORED_BITS = {"8": 8, "10": 16, "12": 16, "16": 16, "12p": 12, "12packed": 12}
VALUE_BITS = {"8": 8, "10": 10, "12": 12, "16": 16, "12p": 12, "12packed": 12}


def spare_bits(pixel_format: str) -> int:
    """How far the values are shifted up, so that their full scale is that of 16 bits."""
    return -VALUE_BITS[pixel_format] % 8


def unpack(content: np.ndarray, pixel_format: str) -> np.ndarray:
    """The values in bytes. Packed formats have two values in three bytes; the others are little-endian."""
    if pixel_format == "8":
        return content
    if STORED_BITS[pixel_format] == 16:
        return content.view("<u2").astype(np.uint16)
    first, middle, last = content.reshape(-1, 3).T.astype(np.uint16)
    even = first | (middle & 15) << 8 if pixel_format == "12p" else first << 4 | middle & 15
    return np.stack([even, last << 4 | middle >> 4], 1).ravel()


def decode_headerless(path: Path, size: tuple[int, int] | None, pixel_format: str | None, admit: Admit) -> Picture:
    if size is None or pixel_format is None:
        raise HazeError("a headerless frame needs hazecli polar with --raw-size WIDTHxHEIGHT and --pixel-format")
    width, height = size
    needed, found = width * height * STORED_BITS[pixel_format] / 8, path.stat().st_size
    if found != needed:
        raise HazeError(
            f"{width}x{height} in pixel format {pixel_format} takes {needed:.0f} bytes, and the file has {found}: "
            "check --raw-size and --pixel-format"
        )
    admit(width, height)
    values = unpack(np.fromfile(path, np.uint8), pixel_format)
    if int(values.max()) >> VALUE_BITS[pixel_format]:
        raise HazeError(f"it has values of more than {VALUE_BITS[pixel_format]} bits: give --pixel-format 16")
    return Picture((values << spare_bits(pixel_format)).reshape(height, width, 1), HEADERLESS)
