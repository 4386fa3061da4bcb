"""Reading a file's pixels and common metadata with libvips."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyvips

from hazecli.files import formats
from hazecli.files.formats import Format
from hazecli.files.image import vips
from hazecli.files.limits import Admit, several_frames
from hazecli.files.metadata.containers import EXIF_PREFIX
from hazecli.files.picture import ColourTags, Metadata, Picture

LOADERS = {
    formats.JPEG: "jpegload_source",
    formats.PNG: "pngload_source",
    formats.TIFF: "tiffload_source",
    formats.WEBP: "webpload_source",
    formats.AVIF: "heifload_source",
    formats.GIF: "gifload_source",
}


def open_image(path: Path, format: Format, **options: object) -> vips.Image:
    """Only the header is read. A descriptor is passed because libvips gives meanings to brackets in names."""
    with path.open("rb") as file:
        source = pyvips.Source.new_from_descriptor(file.fileno())
    return getattr(vips.Image, LOADERS[format])(source, access="sequential", **{"fail_on": "error"} | options)


def as_rgb(image: vips.Image, notes: list[str]) -> vips.Image:
    """CMYK, Lab and XYZ as sRGB of the same depth."""
    if image.interpretation not in ("cmyk", "lab", "labs", "labq", "xyz"):
        return image
    notes.append(f"converted from {image.interpretation.upper()} to sRGB")
    depth = 16 if image.format in ("ushort", "short") else 8
    if image.interpretation == "cmyk":
        return image.icc_transform("srgb", embedded=True, depth=depth)
    return image.colourspace("rgb16" if depth == 16 else "srgb")


def decode_with_vips(
    path: Path,
    format: Format,
    admit: Admit,
    own_pixels: Callable[[], np.ndarray | None] = lambda: None,
    **options: object,
) -> Picture:
    """`options` go to the loader. `own_pixels` may give the pixels, where libvips is trusted with the header alone."""
    image, notes = open_image(path, format, **options), list[str]()
    admit(image.width, image.height)
    if format is not formats.TIFF and (frames := vips.field(image, "n-pages")) not in (None, 1):
        raise several_frames(frames)
    image = as_rgb(image, notes)
    exif, icc, xmp, iptc = (vips.blob(image, f"{name}-data") for name in ("exif", "icc-profile", "xmp", "iptc"))
    exif = exif and exif.removeprefix(EXIF_PREFIX)
    orientation, bits = vips.field(image, "orientation"), vips.field(image, "bits-per-sample")
    return Picture(
        vips.to_array(image) if (own := own_pixels()) is None else own,
        format,
        Metadata(ColourTags(icc=icc), exif, xmp, iptc, resolution=(image.xres, image.yres)),
        orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1,
        subsampled=str(vips.field(image, "jpeg-chroma-subsample")).startswith("4:2:0"),
        bits=bits if format is formats.AVIF and isinstance(bits, int) else None,
        notes=notes,
    )
