"""Reading image files whole, at their own depth, with their metadata."""

import re
import struct
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pyvips

from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.formats import Format
from hazecli.files.image import optional, vips
from hazecli.files.limits import Admit, check_size
from hazecli.files.metadata import containers
from hazecli.files.picture import Metadata, Picture, upright

LOADERS = {
    formats.JPEG: "jpegload_source",
    formats.PNG: "pngload_source",
    formats.TIFF: "tiffload_source",
    formats.WEBP: "webpload_source",
    formats.AVIF: "heifload_source",
    formats.GIF: "gifload_source",
}
STACK_PAGES = 4
JFIF_UNITS = {1: 25.4, 2: 10.0}  # millimetres
PNG_COLOUR, PNG_TEXT = (b"gAMA", b"cHRM", b"sRGB", b"cICP"), (b"tEXt", b"zTXt", b"iTXt")
PNG_TEXT_READ_AS_METADATA = (b"XML:com.adobe.xmp\0", b"Raw profile type exif\0", b"Raw profile type APP1\0")
JPEG_QUIRKS = re.compile(r"\d+ extraneous bytes|unknown JFIF revision|Invalid SOS parameters|Unknown Adobe color")

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def open_image(path: Path, format: Format, **options: object) -> vips.Image:
    """Only the header is read. A descriptor is passed because libvips gives meanings to brackets in names."""
    with path.open("rb") as file:
        source = pyvips.Source.new_from_descriptor(file.fileno())
    return getattr(vips.Image, LOADERS[format])(source, access="sequential", **{"fail_on": "error"} | options)


def refuse_frames(count: object) -> HazeError:
    return HazeError(f"it has {count} frames or pages, and only single pictures are restored: export them one by one")


def decode_with_vips(
    path: Path,
    format: Format,
    admit: Admit,
    own_pixels: Callable[[], np.ndarray | None] = lambda: None,
    **options: object,
) -> Picture:
    """`own_pixels` may give the pixels, where libvips is trusted with the header alone."""
    image, notes = open_image(path, format, **options), []
    admit(image.width, image.height)
    if format is not formats.TIFF and (frames := vips.field(image, "n-pages")) not in (None, 1):
        raise refuse_frames(frames)
    if image.interpretation in ("cmyk", "lab", "labs", "labq", "xyz"):
        notes.append(f"converted from {image.interpretation.upper()} to sRGB")
        depth = 16 if image.format in ("ushort", "short") else 8
        cmyk = image.interpretation == "cmyk"
        image = (
            image.icc_transform("srgb", embedded=True, depth=depth)
            if cmyk
            else image.colourspace("rgb16" if depth == 16 else "srgb")
        )
    exif, icc, xmp, iptc = (vips.blob(image, f"{name}-data") for name in ("exif", "icc-profile", "xmp", "iptc"))
    exif = exif and exif.removeprefix(containers.EXIF_PREFIX)
    metadata = Metadata(exif, icc, xmp, iptc, resolution=(image.xres, image.yres))
    orientation = vips.field(image, "orientation")
    orientation = orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1
    subsampled = str(vips.field(image, "jpeg-chroma-subsample")).startswith("4:2:0")
    pixels = vips.to_array(image) if (own := own_pixels()) is None else own
    return Picture(pixels, format, metadata, orientation, subsampled=subsampled, notes=notes)


def decode_jpeg(path: Path, admit: Admit) -> Picture:
    try:  # libjpeg only warns of damaged data, and fills in grey
        picture = decode_with_vips(path, formats.JPEG, admit, fail_on="warning")
    except pyvips.Error as error:
        if not (quirk := JPEG_QUIRKS.search(error.detail)):
            raise
        picture = decode_with_vips(path, formats.JPEG, admit)
        picture.notes.append(f"the JPEG is irregular ({quirk[0]}): check the result")
    comments, resolution = [], picture.metadata.resolution
    for marker, content in containers.jpeg_segments(path):
        if marker == containers.COMMENT:
            comments.append(containers.jpeg_segment(marker, content))
        elif content.startswith(b"JFIF\0") and len(content) >= 12 and content[7] in JFIF_UNITS:
            across, down = (max(dots, 1) / JFIF_UNITS[content[7]] for dots in struct.unpack_from(">HH", content, 8))
            resolution = across, down  # libvips puts EXIF's in its place, even where EXIF has none
        elif marker == containers.APP2 and content.startswith(b"MPF\0"):
            picture.notes.append("its attached pictures (previews, gain or depth maps, other views) were left out")
        elif marker == containers.APP1 and content.startswith(b"http://ns.adobe.com/xmp/extension/"):
            picture.notes.append("the extension of its XMP past 64 kB was left out")
    return replace(
        picture, metadata=replace(picture.metadata, comments=tuple(comments), resolution=resolution), lossless=False
    )


def decode_png(path: Path, admit: Admit) -> Picture:
    try:
        picture = decode_with_vips(path, formats.PNG, admit)
    except pyvips.Error:
        list(containers.png_chunks(path))  # names the fault, where libpng does not
        raise
    chunks = list(containers.png_chunks(path))
    by_kind = dict(chunks)
    if (frames := int.from_bytes(by_kind.get(b"acTL", b"")[:4])) > 1:
        raise refuse_frames(frames)
    text = [(k, c) for k, c in chunks if k in PNG_TEXT and not c.startswith(PNG_TEXT_READ_AS_METADATA)]
    metadata = replace(
        picture.metadata,
        exif=by_kind.get(b"eXIf", b"").removeprefix(containers.EXIF_PREFIX) or picture.metadata.exif,
        comments=tuple(containers.png_chunk(*chunk) for chunk in text),
        png_colour=tuple(containers.png_chunk(*chunk) for chunk in chunks if chunk[0] in PNG_COLOUR),
    )
    return replace(picture, metadata=metadata)


def decode_tiff(path: Path, admit: Admit) -> Picture:
    from hazecli.files.image import tiff

    pages = tiff.full_pages(path)
    if len(pages) not in (1, STACK_PAGES):
        raise refuse_frames(len(pages))

    def decode_page(number: int) -> Picture:
        return decode_with_vips(path, formats.TIFF, admit, lambda: tiff.separate_planes(path, number), page=number)

    first, *others = map(decode_page, pages)
    if any((other.pixels.shape, other.pixels.dtype) != (first.pixels.shape, first.pixels.dtype) for other in others):
        raise refuse_frames(len(pages))
    pixels = np.stack([page.pixels for page in (first, *others)]) if others else first.pixels
    metadata = replace(first.metadata, exif=tiff.read_exif(path, first.notes), iptc=tiff.read_iptc(path))
    return replace(first, pixels=pixels, metadata=metadata)


def decode_webp(path: Path, admit: Admit) -> Picture:
    picture, content, at = decode_with_vips(path, formats.WEBP, admit), path.read_bytes(), 12
    while at < len(content) and not content.startswith((b"VP8L", b"VP8 "), at):
        at += 8 + (int.from_bytes(content[at + 4 : at + 8], "little") + 1) // 2 * 2
    return replace(picture, lossless=content.startswith(b"VP8L", at))


def decode_avif(path: Path, admit: Admit) -> Picture:
    with path.open("rb") as file:
        if b"avis" in file.read(formats.HEAD_BYTES):
            raise refuse_frames("several")
    return replace(decode_with_vips(path, formats.AVIF, admit), orientation=1, lossless=False)  # libheif has turned it


def decode_bmp(path: Path, admit: Admit) -> Picture:
    with path.open("rb") as file:
        head = file.read(26)
    admit(*map(abs, struct.unpack_from("<HH" if head[14] == 12 else "<ii", head, 18)))
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise HazeError("the BMP file is corrupt or cut short")
    if pixels.ndim == 3:
        has_alpha = pixels.shape[2] == 4 and pixels[..., 3].any()  # the fourth byte is often mere padding
        pixels = np.ascontiguousarray(pixels[..., [2, 1, 0, 3] if has_alpha else [2, 1, 0]])
    return Picture(np.atleast_3d(pixels), formats.BMP)


def decode_npy(path: Path, admit: Admit) -> Picture:
    stored = np.load(path, mmap_mode="r", allow_pickle=False)
    if not 2 <= stored.ndim <= 4 or stored.dtype.kind not in "uif":
        raise HazeError(f"an array of shape {stored.shape} and type {stored.dtype} is no image")
    longest = max(stored.shape)
    admit(longest, stored.size // max(longest, 1))
    pixels = np.array(stored, stored.dtype.newbyteorder("="))
    pages_first = pixels.ndim == 3 and len(pixels) == STACK_PAGES < pixels.shape[2]
    return Picture(pixels[..., None] if pages_first or pixels.ndim == 2 else pixels, formats.NPY)


DECODERS = {
    formats.JPEG: decode_jpeg,
    formats.PNG: decode_png,
    formats.TIFF: decode_tiff,
    formats.WEBP: decode_webp,
    formats.AVIF: decode_avif,
    formats.BMP: decode_bmp,
    formats.NPY: decode_npy,
    formats.GIF: lambda path, admit: decode_with_vips(path, formats.GIF, admit),
    formats.HEIC: optional.decode_heic,
    formats.CAMERA_RAW: optional.decode_camera_raw,
}


def decode(path: Path, admit: Admit = check_size) -> Picture:
    """Raises HazeError, with the cause, for a file that cannot be read whole."""
    format = formats.identify(path)
    if format is formats.HEADERLESS:
        raise HazeError("a headerless frame needs hazecli polar with --raw-size and --pixel-format")
    if format is None:
        raise HazeError(
            "its content is no image format that hazecli reads" if path.stat().st_size else "the file is empty"
        )
    if format.container:
        raise HazeError("it is a video, which only hazecli enhance reads")
    try:
        return DECODERS[format](path, admit)
    except (HazeError, MemoryError):
        raise
    except Exception as error:  # codecs raise all kinds
        detail = error.detail if isinstance(error, pyvips.Error) else str(error)
        cause = "".join(f" ({line.strip()})" for line in detail.strip().splitlines()[:1])
        raise HazeError(f"the {format.name} file is corrupt, cut short or of an unsupported kind{cause}") from error


def single_page(picture: Picture) -> np.ndarray:
    """The pixels of a photo, upright."""
    if picture.pixels.ndim == 4:
        raise refuse_frames(len(picture.pixels))
    return upright(picture.pixels, picture.orientation)


def read_photo(path: Path, admit: Admit = check_size) -> np.ndarray:
    return single_page(decode(path, admit))
