"""TIFF's structure: its pages, its EXIF (which libvips neither reads nor writes there), and float maps."""

import io
import logging
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
import tifftools

from hazecli.errors import HazeError

SENSOR_PHOTOMETRICS = (32803, 34892)  # colour filter array, linear raw
EXIF_DIRECTORY, GPS_DIRECTORY, MAKER_NOTE = 34665, 34853, 37500
# Document name, description, make, model, page name, software, date, artist, host, rating, copyright, Windows' fields
DESCRIPTIVE_TAGS = {269, 270, 271, 272, 285, 305, 306, 315, 316, 18246, 18249, 33432, *range(40091, 40096)}
EXIF_TAGS = DESCRIPTIVE_TAGS | {EXIF_DIRECTORY, GPS_DIRECTORY}
GEO_TAGS = {33550, 33922, 34264, 34735, 34736, 34737}
DESCRIPTION, IPTC = 270, 33723
LAYOUT_DESCRIPTIONS = ('{"shape"', "ImageJ=", "<?xml")  # these describe the old file's storage, not the picture

for library in ("tifffile", "tifftools"):  # a bad file gets one line of ours
    logging.getLogger(library).setLevel(logging.CRITICAL)


def holds_sensor_data(path: Path) -> bool:
    """Whether this is a camera's RAW file, most of which are TIFF files with a preview as their first page."""
    try:
        with tifffile.TiffFile(path) as tiff:
            first = tiff.pages.first
            return first.is_dng or any(
                page.aspage().photometric in SENSOR_PHOTOMETRICS for page in (first, *(first.pages or ()))
            )
    except Exception:  # decoding will name the fault
        return False


def full_pages(path: Path) -> list[int]:
    """The numbers of the pages that are not thumbnails or pyramid levels."""
    with tifffile.TiffFile(path) as tiff:
        return [n for n, page in enumerate(tiff.pages) if not page.aspage().is_reduced] or [0]


def separate_planes(path: Path, number: int) -> np.ndarray | None:
    """(H, W, C) of a page whose separate planes libvips misreads (grey) or refuses (tiled); None for others."""
    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages[number].aspage()
        if page.samplesperpixel == 1 or page.planarconfig != tifffile.PLANARCONFIG.SEPARATE:
            return None
        if page.photometric > (tifffile.PHOTOMETRIC.RGB if page.is_tiled else tifffile.PHOTOMETRIC.MINISBLACK):
            return None
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE or page.bitspersample % 8:
            raise HazeError("TIFF's separate planes are read only with black at 0 and whole bytes: save it interleaved")
        planes = page.asarray()
    if page.extrasamples == (tifffile.EXTRASAMPLE.ASSOCALPHA,):
        white = 1 if planes.dtype.kind == "f" else np.iinfo(planes.dtype).max
        planes[:-1] = np.minimum(planes[:-1] / np.maximum(planes[-1], 1e-6) * white, white)
    return np.dstack(list(planes))


def exif_tags(directory: dict[str, Any], notes: list[str]) -> dict[int, Any]:
    tags = {number: tag for number, tag in directory["tags"].items() if number in EXIF_TAGS | GEO_TAGS}
    if DESCRIPTION in tags and str(tags[DESCRIPTION]["data"]).startswith(LAYOUT_DESCRIPTIONS):
        del tags[DESCRIPTION]
    for chain in tags.get(EXIF_DIRECTORY, {}).get("ifds", ()):
        if chain and chain[0]["tags"].pop(MAKER_NOTE, None):
            notes.append("the camera's maker note cannot be moved into or out of TIFF, and was left out")
    return tags


def written(directory: dict[str, Any], big_endian: bool, big: bool = False) -> bytes:
    buffer = io.BytesIO()
    tifftools.write_tiff([directory], buffer, bigEndian=big_endian, bigtiff=big)
    return buffer.getvalue()


def read_exif(path: Path, notes: list[str]) -> bytes | None:
    """The EXIF of a TIFF file, as other formats store it."""
    try:
        with path.open("rb") as file:
            first = tifftools.read_tiff(file)["ifds"][0]
            tags = exif_tags(first, notes)
            return written(first | {"tags": tags}, first["bigEndian"]) if tags else None
    except Exception:
        notes.append("its EXIF could not be read, and was left out")
        return None


def read_iptc(path: Path) -> bytes | None:
    """The tag's bytes, whichever type they were declared as. libvips miscounts them, reading and writing."""
    with tifffile.TiffFile(path) as tiff:
        if (tag := tiff.pages.first.tags.get(IPTC)) is None:
            return None
        tiff.filehandle.seek(tag.valueoffset)
        return tiff.filehandle.read(tag.valuebytecount)


def with_metadata(tiff: bytes, exif: bytes | None, iptc: bytes | None, notes: list[str]) -> bytes:
    tags = {IPTC: {"datatype": tifftools.Datatype.UNDEFINED, "data": iptc}} if iptc else {}
    try:
        tags |= exif_tags(tifftools.read_tiff(io.BytesIO(exif))["ifds"][0], notes) if exif else {}
        first = tifftools.read_tiff(io.BytesIO(tiff))["ifds"][0]
        return written(first | {"tags": first["tags"] | tags}, first["bigEndian"], first["bigtiff"])
    except Exception:
        if not exif:
            raise
        notes.append("its EXIF is damaged, and was left out")
        return with_metadata(tiff, None, iptc, notes)
