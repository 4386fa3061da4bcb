"""A decoded image file."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from hazecli.files.formats import Format
from hazecli.imaging.colour_space import SRGB, ColourSpace

Cicp = tuple[int, int, bool]  # ITU-T H.273's primaries and transfer function, and whether RGB has the full range
TiffTags = dict[int, dict[str, Any]]  # by number, as tifftools holds them


@dataclass(frozen=True)
class ColourTags:
    """What says how to show the colours. The first field that is present decides."""

    cicp: Cicp | None = None  # from PNG's cICP or HEIF's nclx
    icc: bytes | None = None
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()  # type and content of sRGB, gAMA, cHRM and mDCV


@dataclass(frozen=True)
class Attachments:
    """What follows the picture in its file, such as a gain map or a video. Only the same format can hold it."""

    names: tuple[str, ...] = ()  # for messages
    trailer: bytes = b""
    segments: tuple[bytes, ...] = ()  # whole JPEG segments that describe the trailer
    index: bytes | None = None  # the content of JPEG's MPF segment
    offset: int = 0  # of the trailer: from the index's header in JPEG, and from the start of the file in HEIF


@dataclass(frozen=True)
class Metadata:
    colour: ColourTags = ColourTags()
    exif: bytes | None = None  # a TIFF structure, without JPEG's "Exif" prefix
    xmp: bytes | None = None
    iptc: bytes | None = None  # Photoshop resources as in JPEG, or bare IIM records as in TIFF
    comments: tuple[bytes, ...] = ()  # whole JPEG segments or PNG chunks, in the input's format
    extended_xmp: tuple[bytes, ...] = ()  # whole JPEG segments
    georeferencing: TiffTags | None = None
    attachments: Attachments = Attachments()
    resolution: tuple[float, float] | None = None  # pixels a millimetre, across and down


@dataclass(frozen=True)
class Bands:
    """The meaning of a TIFF file's bands, where they are not simply grey or RGB with alpha."""

    colour: int  # the first 1 or 3 bands are the picture
    alpha: int | None = None  # the index of the alpha band
    rgb: bool = True  # whether the file calls them RGB; GDAL calls 16-bit bands grey
    no_data: float | None = None  # a pixel with this value in all colour bands has no data
    mask: np.ndarray | None = None  # bool (H, W) from a mask page, False where there is no data


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # (H, W, C) as stored, not yet turned upright; a stack of pages is (N, H, W, C)
    format: Format
    metadata: Metadata = Metadata()
    orientation: int = 1  # EXIF's
    lossless: bool = True
    subsampled: bool = False  # the colour was stored at a lower resolution
    bits: int | None = None  # of the stored samples, in formats whose samples are scaled up to their type's range
    bands: Bands | None = None
    space: ColourSpace = SRGB  # what the colour tags come to
    notes: list[str] = field(default_factory=list)  # what a copy that is encoded again will lack


@dataclass(frozen=True)
class EncoderSettings:
    """How one picture is written. An encoder adds to `notes` what it had to leave out."""

    metadata: Metadata = Metadata()
    quality: int | None = None  # None is lossless
    subsampled: bool = False
    bits: int | None = None
    bands: Bands | None = None
    orientation: int = 1
    _: KW_ONLY
    compressed: bool = True  # of a PNG
    notes: list[str] = field(default_factory=list)


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """A view of stored pixels (H, W, C) as they are shown under an EXIF orientation."""
    turned = pixels.swapaxes(0, 1) if orientation >= 5 else pixels
    rows, columns = (-1 if orientation in flipped else 1 for flipped in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return turned[::rows, ::columns]


def as_stored(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """The inverse of `upright`."""
    return upright(pixels, {6: 8, 8: 6}.get(orientation, orientation))
