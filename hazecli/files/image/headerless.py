"""Frames that a camera's software saved as bare pixels, in GenICam's formats."""

import math
from pathlib import Path

import numpy as np

from hazecli.errors import HazeError
from hazecli.files.formats import HEADERLESS
from hazecli.files.limits import Admit
from hazecli.files.picture import Picture

STORED_BITS = {"8": 8, "10": 16, "12": 16, "16": 16, "10p": 10, "10packed": 12, "12p": 12, "12packed": 12}
VALUE_BITS = {"8": 8, "10": 10, "12": 12, "16": 16, "10p": 10, "10packed": 10, "12p": 12, "12packed": 12}
OTHER_PACKING = {"12p": "12Packed", "12packed": "12p", "10packed": "12p"}  # as long, but ordered otherwise
CHECKED_ROWS, WRONG_PACKING = 128, 2.0  # from the middle; and the imbalance over that of the other packing


def unpack(content: np.ndarray, pixel_format: str) -> np.ndarray:
    """The values in bytes.

    The formats that end in p are a stream of bits, lowest first. The Packed ones have the high bytes of two values
    around a byte with their low bits. The others are little-endian.
    """
    bits = VALUE_BITS[pixel_format]
    if STORED_BITS[pixel_format] % 8 == 0:
        return content if bits == 8 else content.view("<u2").astype(np.uint16)
    if pixel_format.endswith("packed"):
        (first, middle, last), low = content.reshape(-1, 3).T.astype(np.uint16), bits - 8
        return np.stack([first << low | middle % 2**low, last << low | (middle >> 4) % 2**low], 1).ravel()
    groups = content.reshape(-1, math.lcm(bits, 8) // 8).T.astype(np.uint16)
    starts = (divmod(bit, 8) for bit in range(0, 8 * len(groups), bits))
    return np.stack([(groups[byte] >> bit | groups[byte + 1] << 8 - bit) % 2**bits for byte, bit in starts], 1).ravel()


def imbalance(rows: np.ndarray, pixel_format: str) -> float:
    """For packed rows of a mosaic: how far the two orthogonal pairs of its cells are from equal sums, at best."""
    values = unpack(rows, pixel_format).reshape(len(rows), -1) / 2 ** VALUE_BITS[pixel_format]
    a, b, c, d = (values[y::2, x::2] for y, x in np.ndindex(2, 2))
    return min(float(np.abs(difference).mean()) for difference in (a + d - b - c, a + b - c - d, a + c - b - d))


def check_packing(content: np.ndarray, size: tuple[int, int], pixel_format: str) -> None:
    """The wrong one of two packings of equal length spoils every second pixel, which breaks Malus's law."""
    (width, height), other = size, OTHER_PACKING.get(pixel_format)
    if other and width % 2 == 0 and height > 1:
        top = max(0, height - CHECKED_ROWS) // 4 * 2
        rows = content.reshape(height, -1)[top : height // 2 * 2][:CHECKED_ROWS]
        if imbalance(rows, pixel_format) > WRONG_PACKING * imbalance(rows, other.lower()):
            raise HazeError(f"its pixels are not packed as {pixel_format}, but as {other}: give --pixel-format {other}")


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
    content = np.fromfile(path, np.uint8)
    check_packing(content, size, pixel_format)
    values = unpack(content, pixel_format)
    if int(values.max()) >> (bits := VALUE_BITS[pixel_format]):
        raise HazeError(f"it has values of more than {bits} bits: give --pixel-format 16")
    return Picture((values << -bits % 8).reshape(height, width, 1), HEADERLESS, bits=bits)
