"""Writing pictures, with all the metadata that the format can hold."""

import struct
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.formats import Format
from hazecli.files.image import optional, vips
from hazecli.files.metadata import containers
from hazecli.files.metadata.containers import APP0, APP1, APP13, EXIF_PREFIX, XMP_PREFIX, jpeg_segment, png_chunk
from hazecli.files.metadata.editing import brought_up_to_date, iptc_for_jpeg, iptc_records, stripped
from hazecli.files.picture import Metadata, Picture
from hazecli.options import SaveOptions

QUALITY = {formats.JPEG: 95, formats.WEBP: 95, formats.AVIF: 90, formats.HEIC: 80}
READ_ONLY_TO = {formats.GIF: formats.PNG, formats.CAMERA_RAW: formats.TIFF, formats.NPY: formats.TIFF}
TYPES = {8: np.uint8, 16: np.uint16, 32: np.float32}
USUAL_RESOLUTION = (72 / 25.4, 72 / 25.4)
SRGB_GAMMA = (45455).to_bytes(4)


@dataclass(frozen=True)
class Saving:
    """One picture's settings for an encoder."""

    metadata: Metadata = Metadata()
    quality: int | None = None  # None is lossless
    subsampled: bool = False
    notes: list[str] = field(default_factory=list)


def output_format(source: Format, options: SaveOptions) -> Format:
    return formats.BY_SUFFIX[options.format] if options.format else READ_ONLY_TO.get(source, source)


def output_type(source: Picture, options: SaveOptions, notes: list[str]) -> np.dtype:
    """The input's depth or the one asked for; the deepest that the format has, where it lacks the input's."""
    format = output_format(source.format, options)
    own = 32 if source.pixels.dtype.kind == "f" else 8 * source.pixels.itemsize
    if options.depth and options.depth not in format.depths:
        raise HazeError(f"{format.name} has no depth of {options.depth} bits: give --format tif")
    depth = options.depth or min(own, max(format.depths))
    if not options.depth and depth < own:
        notes.append(f"{format.name} holds {depth} bits, and the input had {own}")
    return np.dtype(TYPES[depth])


def image_of(pixels: np.ndarray, metadata: Metadata) -> vips.Image:
    across, down = metadata.resolution or USUAL_RESOLUTION
    image = vips.from_array(pixels).copy(xres=across, yres=down)
    vips.set_blob(image, "icc-profile-data", metadata.icc)
    return image


def encode_jpeg(pixels: np.ndarray, saving: Saving) -> bytes:
    metadata = saving.metadata
    dots_per_inch = (min(max(round(25.4 * density), 1), 65_535) for density in metadata.resolution or USUAL_RESOLUTION)
    segments = [jpeg_segment(APP0, struct.pack(">5s3B2H2B", b"JFIF", 1, 1, 1, *dots_per_inch, 0, 0))]
    subsample = "on" if saving.subsampled else "auto"  # auto keeps the colour at full size from quality 90
    encoded = image_of(pixels, metadata).jpegsave_buffer(Q=saving.quality, subsample_mode=subsample, keep="icc")
    parts = {
        "EXIF": (APP1, metadata.exif and EXIF_PREFIX + metadata.exif),
        "XMP": (APP1, metadata.xmp and XMP_PREFIX + metadata.xmp),
        "IPTC": (APP13, metadata.iptc and iptc_for_jpeg(metadata.iptc)),
    }
    for name, (marker, content) in parts.items():
        if content and len(content) > containers.MOST_SEGMENT_BYTES:
            saving.notes.append(f"its {name} is too long for JPEG, and was left out")
        elif content:
            segments.append(jpeg_segment(marker, content))
    start = 4 + int.from_bytes(encoded[4:6]) if encoded[6:10] == b"JFIF" else 2
    return b"".join([encoded[:2], *segments, *metadata.comments, memoryview(encoded)[start:]])


def encode_png(pixels: np.ndarray, saving: Saving) -> bytes:
    metadata = saving.metadata
    encoded = image_of(pixels, metadata).pngsave_buffer(compression=2, filter="up", keep="icc")
    chunks = [*metadata.png_colour, *metadata.comments]
    if metadata.exif:
        chunks.append(png_chunk(b"eXIf", metadata.exif))
    if metadata.xmp:
        chunks.append(png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + metadata.xmp))
    return b"".join([encoded[: containers.PNG_HEADER_END], *chunks, memoryview(encoded)[containers.PNG_HEADER_END :]])


def encode_tiff(pixels: np.ndarray, saving: Saving) -> bytes:
    from hazecli.files.image.tiff import with_metadata

    metadata = saving.metadata
    image = image_of(pixels, metadata)
    vips.set_blob(image, "xmp-data", metadata.xmp)
    packing = {"compression": "deflate", "level": 1} if pixels.dtype == np.uint8 else {}  # deeper noise will not shrink
    encoded = image.tiffsave_buffer(bigtiff=pixels.nbytes > 3 * 2**30, resunit="inch", **packing)
    iptc = metadata.iptc and iptc_records(metadata.iptc)
    return with_metadata(encoded, metadata.exif, iptc, saving.notes) if metadata.exif or iptc else encoded


def described(pixels: np.ndarray, saving: Saving) -> tuple[vips.Image, str]:
    """An image whose EXIF and XMP libvips will write, and the value for its option `keep`."""
    image, exif = image_of(pixels, saving.metadata), saving.metadata.exif
    vips.set_blob(image, "xmp-data", saving.metadata.xmp)
    if exif:  # it writes only the tags that it has parsed itself, which it does when it opens a JPEG
        carrier = encode_jpeg(np.zeros((1, 1, 1), np.uint8), Saving(Metadata(exif), 1, notes=saving.notes))
        parsed = vips.Image.jpegload_buffer(carrier)
        for name in (name for name in parsed.get_fields() if name.startswith("exif-")):
            image.set_type(parsed.get_typeof(name), name, parsed.get(name))
    return image, "all" if exif else "icc:xmp"


def encode_webp(pixels: np.ndarray, saving: Saving) -> bytes:
    image, keep = described(pixels, saving)
    if saving.quality is None:
        return image.webpsave_buffer(lossless=True, exact=True, Q=20, effort=1, keep=keep)
    return image.webpsave_buffer(Q=saving.quality, smart_subsample=True, effort=2, keep=keep)


def encode_avif(pixels: np.ndarray, saving: Saving) -> bytes:
    image, keep = described(pixels, saving)
    bits = 12 if pixels.dtype == np.uint16 else 8
    return image.heifsave_buffer(compression="av1", Q=saving.quality, bitdepth=bits, effort=1, keep=keep)


def encode_bmp(pixels: np.ndarray, saving: Saving) -> bytes:
    order = {1: [0], 2: [0, 0, 0, 1], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[pixels.shape[2]]
    return cv2.imencode(".bmp", np.ascontiguousarray(pixels[..., order]))[1].tobytes()


def encode_heic(pixels: np.ndarray, saving: Saving) -> bytes:
    return optional.encode_heic(pixels, saving.metadata, saving.quality or 100)


ENCODERS = {
    formats.JPEG: encode_jpeg,
    formats.PNG: encode_png,
    formats.TIFF: encode_tiff,
    formats.WEBP: encode_webp,
    formats.AVIF: encode_avif,
    formats.HEIC: encode_heic,
    formats.BMP: encode_bmp,
}


def fitting(metadata: Metadata, source: Format, format: Format, notes: list[str]) -> Metadata:
    """Notes what `format` cannot hold."""
    present = {"EXIF": metadata.exif, "XMP": metadata.xmp, "IPTC": metadata.iptc and iptc_records(metadata.iptc)}
    lost = [name for name, content in present.items() if content and name not in format.metadata]
    if format is not source:
        lost += ["comments"] * bool(metadata.comments)
        odd_gamma = any(chunk[4:8] in (b"gAMA", b"cICP") and chunk[8:12] != SRGB_GAMMA for chunk in metadata.png_colour)
        lost += ["PNG's gamma"] * (odd_gamma and not metadata.icc)
        metadata = replace(metadata, comments=(), png_colour=())
    if lost:
        notes.append(f"{format.name} cannot hold its {', '.join(lost)}")
    return metadata


def encode_photo(pixels: np.ndarray, source: Picture, options: SaveOptions, notes: list[str]) -> bytes:
    """The file for upright `pixels` (H, W, C) that were made from `source`. What is lost is added to `notes`."""
    format, (height, width, channels) = output_format(source.format, options), pixels.shape
    if max(height, width) > format.longest_side:
        raise HazeError(f"{format.name} holds at most {format.longest_side} pixels a side: give --format png")
    metadata = stripped(source.metadata) if options.strip else source.metadata
    metadata = fitting(
        brought_up_to_date(metadata, width, height, source.orientation, notes), source.format, format, notes
    )
    if channels in (2, 4) and not format.alpha:
        notes.append(f"{format.name} has no transparency, so the picture was laid on white")
        pixels = vips.to_array(vips.from_array(pixels).flatten(background=255))
    if metadata.icc and ("ICC" not in format.metadata or (channels < 3 and format is formats.WEBP)):
        notes.append(f"{format.name} cannot hold its ICC profile, so the colours were converted to sRGB")
        pixels = vips.to_array(image_of(pixels, metadata).icc_transform("srgb", embedded=True))
        metadata = replace(metadata, icc=None)
    lossless = format is formats.WEBP and source.lossless
    quality = options.quality or (None if lossless else QUALITY.get(format))
    return ENCODERS[format](pixels, Saving(metadata, quality, source.subsampled, notes))


def encode_plain(pixels: np.ndarray, format: Format, quality: int = 90) -> bytes:
    """A picture of our own making, with no metadata."""
    return ENCODERS[format](np.atleast_3d(pixels), Saving(quality=quality))
