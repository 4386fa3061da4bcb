"""Writing a restored photo in its source's colour space, with all the metadata that the format can hold."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.formats import Format
from hazecli.files.image import bmp, heif, jpeg, png, vips, webp
from hazecli.files.image.bands import with_photo
from hazecli.files.image.decode import own_photo
from hazecli.files.metadata.colour import tags_in
from hazecli.files.metadata.editing import fitted, stripped, updated
from hazecli.files.picture import ColourTags, EncoderSettings, Picture, as_stored
from hazecli.imaging.colour_space import SRGB
from hazecli.options import SaveOptions

QUALITY = {formats.JPEG: 95, formats.WEBP: 95, formats.AVIF: 90, formats.HEIC: 80}
WRITTEN_AS = {formats.GIF: formats.PNG, formats.CAMERA_RAW: formats.TIFF, formats.NPY: formats.TIFF}
TYPES = {8: np.uint8, 16: np.uint16, 32: np.float32}


def encode_tiff(pixels: np.ndarray, settings: EncoderSettings) -> bytes:
    from hazecli.files.image import tiff  # its libraries are slow to import

    return tiff.encode_tiff(pixels, settings)


ENCODERS: dict[Format, Callable[[np.ndarray, EncoderSettings], bytes]] = {
    formats.JPEG: jpeg.encode_jpeg,
    formats.PNG: png.encode_png,
    formats.TIFF: encode_tiff,
    formats.WEBP: webp.encode_webp,
    formats.AVIF: heif.encode_avif,
    formats.HEIC: heif.encode_heic,
    formats.BMP: bmp.encode_bmp,
}


def output_format(source: Format, options: SaveOptions) -> Format:
    return formats.BY_SUFFIX[options.format] if options.format else WRITTEN_AS.get(source, source)


def output_type(source: Picture, options: SaveOptions, notes: list[str]) -> np.dtype:
    """The input's depth or the one asked for; the deepest that the format has, where it lacks the input's."""
    format = output_format(source.format, options)
    own = 32 if source.pixels.dtype.kind == "f" else 8 * source.pixels.itemsize
    if options.depth and options.depth not in format.depths:
        raise HazeError(f"{format.name} has no depth of {options.depth} bits: give --format tif")
    depth = options.depth or min(own, max(format.depths))
    if not options.depth and depth < own:
        notes.append(f"{format.name} holds {depth} bits, and the input had {own}")
    if depth < own == 32 and source.pixels.dtype.kind == "f" and source.pixels.max() > 1:
        notes.append(f"its values above white were clipped in {depth} bits")
    return np.dtype(TYPES[depth])


def in_own_space(srgb: np.ndarray, source: Picture, format: Format, notes: list[str]) -> tuple[np.ndarray, ColourTags]:
    """The pixels in the source's colour space, and its tags; or in sRGB, if the output cannot hold that space."""
    own = source.metadata.colour
    tags = own if format is source.format else tags_in(format, own, srgb.shape[2])
    if source.space is SRGB:
        return srgb, tags if tags and (tags.icc or tags is own) else ColourTags()
    if tags is None or (srgb.dtype == np.uint8 != source.pixels.dtype and source.space.bands_in_8_bits):
        holder = format.name if tags is None else "8 bits"
        notes.append(f"{holder} cannot hold its colour space, so the colours were converted to sRGB")
        return srgb, ColourTags()
    return source.space.from_srgb(srgb, own_photo(source)), tags


def encode_photo(pixels: np.ndarray, source: Picture, options: SaveOptions, notes: list[str]) -> bytes:
    """The file for `pixels` (H, W, C) that were made from `single_page(source)`. They may be overwritten.

    What is lost is added to `notes`. The file is upright, unless attachments or georeferencing rely on its rows.
    """
    format = output_format(source.format, options)
    if max(pixels.shape[:2]) > format.longest_side:
        raise HazeError(f"{format.name} holds at most {format.longest_side} pixels a side: give --format png")
    pixels, colour = in_own_space(pixels, source, format, notes)
    metadata = replace(source.metadata, colour=colour)
    metadata = fitted(stripped(metadata, notes) if options.strip else metadata, source.format, format, notes)
    bands = source.bands if format is formats.TIFF else None
    keeps_rows = bands or metadata.georeferencing or metadata.attachments.trailer or metadata.extended_xmp
    orientation = source.orientation if keeps_rows else 1
    pixels = as_stored(pixels, orientation)
    if bands:
        pixels, bands = with_photo(source.pixels, bands, pixels)
    elif source.bands and source.pixels.shape[2] > source.bands.colour + (source.bands.alpha is not None):
        notes.append(f"{format.name} cannot hold its extra bands")
    if pixels.shape[2] in (2, 4) and not format.alpha:
        notes.append(f"{format.name} has no transparency, so the picture was laid on white")
        pixels = vips.to_array(vips.from_array(pixels).flatten(background=255))
    metadata = updated(metadata, (pixels.shape[1], pixels.shape[0]), source.orientation, orientation, notes)
    quality = options.quality or (None if format is formats.WEBP and source.lossless else QUALITY.get(format))
    settings = EncoderSettings(metadata, quality, source.subsampled, source.bits, bands, orientation, notes=notes)
    return ENCODERS[format](pixels, settings)


def encode_plain(pixels: np.ndarray, format: Format, quality: int = 90, compressed: bool = True) -> bytes:
    """The file for sRGB pixels (H, W[, C]) of our own making, with no metadata."""
    return ENCODERS[format](np.atleast_3d(pixels), EncoderSettings(quality=quality, compressed=compressed))
