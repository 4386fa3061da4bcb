"""A decoded image file."""

from dataclasses import dataclass, field

import numpy as np

from hazecli.files.formats import Format


@dataclass(frozen=True)
class Metadata:
    exif: bytes | None = None  # a TIFF structure, without JPEG's "Exif" prefix
    icc: bytes | None = None
    xmp: bytes | None = None
    iptc: bytes | None = None  # Photoshop resources as in JPEG, or bare IIM records as in TIFF
    comments: tuple[bytes, ...] = ()  # whole JPEG segments or PNG chunks, in the input's format
    png_colour: tuple[bytes, ...] = ()  # whole gAMA, cHRM, sRGB and cICP chunks
    resolution: tuple[float, float] | None = None  # pixels a millimetre, across and down


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # (H, W, C) as stored, not yet turned upright; a stack of pages is (N, H, W, C)
    format: Format
    metadata: Metadata = Metadata()
    orientation: int = 1  # EXIF's
    lossless: bool = True
    subsampled: bool = False  # the colour was stored at a lower resolution
    notes: list[str] = field(default_factory=list)  # what the user should know of the reading


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Pixels (H, W, C) as a viewer shows them under an EXIF orientation."""
    turned = pixels.swapaxes(0, 1) if orientation >= 5 else pixels
    rows, columns = (-1 if orientation in flipped else 1 for flipped in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return np.ascontiguousarray(turned[::rows, ::columns])
