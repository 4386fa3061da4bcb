"""JPEG. libvips codes the pixels; the segments around them are read and written here, so that they stay as they are."""

import re
import struct
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyvips

from hazecli.files import formats
from hazecli.files.image import vips
from hazecli.files.image.reading import decode_with_vips
from hazecli.files.limits import Admit
from hazecli.files.metadata import adobe_rgb, containers
from hazecli.files.metadata.attachments import GAIN_MAP_PREFIXES, MPF_PREFIX, index_segment, jpeg_attachments
from hazecli.files.metadata.containers import APP0, APP1, APP13, APP15, EXIF_PREFIX, XMP_PREFIX, jpeg_segment
from hazecli.files.metadata.iptc import PHOTOSHOP_PREFIX, iptc_for_jpeg
from hazecli.files.picture import ColourTags, EncoderSettings, Metadata, Picture

JFIF_UNITS = {1: 25.4, 2: 10.0}  # millimetres
HARMLESS_WARNINGS = re.compile(r"\d+ extraneous bytes|unknown JFIF revision|Invalid SOS parameters|Unknown Adobe color")
EXTENDED_XMP_PREFIX = b"http://ns.adobe.com/xmp/extension/\0"
READ_BY_LIBVIPS = (EXIF_PREFIX, PHOTOSHOP_PREFIX, b"ICC_PROFILE\0")
OF_THE_OLD_CODING = (b"JFIF", b"JFXX", b"Adobe", b"Ducky", b"AVI1")


def with_segments(metadata: Metadata, file: bytes, notes: list[str]) -> Metadata:
    """`metadata`, completed from the segments that libvips does not read, and from what follows the picture."""
    comments, packets, extension, gain_map, unknown = [], [], [], [], set()
    index, index_start, end = None, 0, len(file)
    for marker, start, content in containers.jpeg_segments(file):
        if marker == containers.END_OF_IMAGE:
            end = start
        elif marker == containers.COMMENT:
            comments.append(jpeg_segment(marker, content))
        elif content.startswith(b"JFIF\0") and len(content) >= 12 and content[7] in JFIF_UNITS:
            across, down = (max(dots, 1) / JFIF_UNITS[content[7]] for dots in struct.unpack_from(">HH", content, 8))
            metadata = replace(metadata, resolution=(across, down))  # libvips takes EXIF's, even where EXIF has none
        elif content.startswith(XMP_PREFIX):  # libvips would take a part of the extension for it
            packets.append(content[len(XMP_PREFIX) :])
        elif content.startswith(MPF_PREFIX):
            index, index_start = content[len(MPF_PREFIX) :], start + len(MPF_PREFIX)
        elif content.startswith(EXTENDED_XMP_PREFIX):
            extension.append(jpeg_segment(marker, content))
        elif content.startswith(GAIN_MAP_PREFIXES):
            gain_map.append(jpeg_segment(marker, content))
        elif APP0 <= marker <= APP15 and content.strip(b"\0") and not content.startswith(READ_BY_LIBVIPS):
            unknown |= set() if content.startswith(OF_THE_OLD_CODING) else {marker - APP0}
    if unknown:
        names = ", ".join(f"APP{number}" for number in sorted(unknown))
        notes.append(f"its segments of other software ({names}) were left out")
    attachments = jpeg_attachments(file[end:], index, end - index_start, tuple(gain_map), notes)
    metadata = replace(metadata, xmp=next(iter(packets), None), extended_xmp=tuple(extension))
    return replace(metadata, comments=tuple(comments), attachments=attachments)


def decode_jpeg(path: Path, admit: Admit) -> Picture:
    try:  # libjpeg only warns of damaged data, and fills in grey
        picture = decode_with_vips(path, formats.JPEG, admit, fail_on="warning")
    except pyvips.Error as error:
        if not (warning := HARMLESS_WARNINGS.search(error.detail)):
            raise
        picture = decode_with_vips(path, formats.JPEG, admit)
        picture.notes.append(f"the JPEG is irregular ({warning[0]}): check the result")
    metadata = with_segments(picture.metadata, path.read_bytes(), picture.notes)
    if not metadata.colour.icc and adobe_rgb.marks_adobe_rgb(metadata.exif or b""):
        metadata = replace(metadata, colour=ColourTags(icc=adobe_rgb.PROFILE))
    return replace(picture, metadata=metadata, lossless=False)


def metadata_segments(metadata: Metadata, notes: list[str]) -> list[bytes]:
    resolution = metadata.resolution or vips.USUAL_RESOLUTION
    dots_per_inch = (min(max(round(25.4 * density), 1), 65_535) for density in resolution)
    segments = [jpeg_segment(APP0, struct.pack(">5s3B2H2B", b"JFIF", 1, 1, 1, *dots_per_inch, 0, 0))]
    parts = {
        "EXIF": (APP1, metadata.exif and EXIF_PREFIX + metadata.exif),
        "XMP": (APP1, metadata.xmp and XMP_PREFIX + metadata.xmp),
        "IPTC": (APP13, metadata.iptc and iptc_for_jpeg(metadata.iptc)),
    }
    for name, (marker, content) in parts.items():
        if content and len(content) > containers.MOST_SEGMENT_BYTES:
            notes.append(f"its {name} is too long for JPEG, and was left out")
        elif content:
            segments.append(jpeg_segment(marker, content))
    return [*segments, *metadata.extended_xmp, *metadata.comments, *metadata.attachments.segments]


def encode_jpeg(pixels: np.ndarray, settings: EncoderSettings) -> bytes:
    metadata = settings.metadata
    subsample = "on" if settings.subsampled else "auto"  # auto keeps the colour at full size from quality 90
    encoded = vips.tagged(pixels, metadata).jpegsave_buffer(Q=settings.quality, subsample_mode=subsample, keep="icc")
    head = b"".join([encoded[:2], *metadata_segments(metadata, settings.notes)])
    body = memoryview(encoded)[4 + int.from_bytes(encoded[4:6]) if encoded[6:10] == b"JFIF" else 2 :]
    index = index_segment(metadata.attachments, len(head), len(body))
    return b"".join([head, index, body, metadata.attachments.trailer])


def with_exif_and_xmp(pixels: np.ndarray, settings: EncoderSettings) -> tuple[vips.Image, str]:
    """An image whose EXIF and XMP libvips will write in any format, and the value for its option `keep`.

    It writes only the EXIF tags that it has parsed itself, which it does when it opens a JPEG.
    """
    image, exif = vips.tagged(pixels, settings.metadata), settings.metadata.exif
    vips.set_blob(image, "xmp-data", settings.metadata.xmp)
    if exif:
        carrier = EncoderSettings(Metadata(exif=exif), quality=1, notes=settings.notes)
        parsed = vips.Image.jpegload_buffer(encode_jpeg(np.zeros((1, 1, 1), np.uint8), carrier))
        for name in (name for name in parsed.get_fields() if name.startswith("exif-")):
            image.set_type(parsed.get_typeof(name), name, parsed.get(name))
    return image, "all" if exif else "icc:xmp"
