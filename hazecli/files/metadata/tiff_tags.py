"""The tags of a TIFF file that libvips neither reads nor writes: EXIF, IPTC and georeferencing."""

import io
import logging
import re
from pathlib import Path
from typing import Any, BinaryIO

import tifftools
from tifftools import Datatype

from hazecli.files.metadata.exif import INTEROPERABILITY_POINTER
from hazecli.files.picture import TiffTags

Directory = dict[str, Any]  # as tifftools holds one
ORIENTATION, DESCRIPTION, IPTC, EXIF_DIRECTORY, GPS_DIRECTORY, MAKER_NOTE = 274, 270, 33723, 34665, 34853, 37500
GDAL_METADATA, GDAL_NODATA = 42112, 42113
# Document name, description, make, model, page name, software, date, artist, host, rating, copyright, Windows' fields
DESCRIPTIVE_TAGS = {269, 270, 271, 272, 285, 305, 306, 315, 316, 18246, 18249, 33432, *range(40091, 40096)}
EXIF_TAGS = DESCRIPTIVE_TAGS | {EXIF_DIRECTORY, GPS_DIRECTORY}
# Pixel scale, Intergraph's matrix, tie points, transformation, the keys with their values, RPC, DGIWG's two
GEO_TAGS = {33550, 33920, 33922, 34264, 34735, 34736, 34737, 50844, 50908, 50909, GDAL_METADATA}
KEPT_TAGS = EXIF_TAGS | GEO_TAGS | {IPTC, GDAL_NODATA, 34675}  # the last is the ICC profile
FIRST_PRIVATE_TAG = 32768  # those below describe how the old pixels were stored
LAYOUT_DESCRIPTIONS = ('{"shape"', "ImageJ=", "<?xml")  # as do these

logging.getLogger("tifftools").setLevel(logging.CRITICAL)  # a bad file gets one line of ours


def exif_tags(directory: Directory, notes: list[str]) -> TiffTags:
    tags = {number: tag for number, tag in directory["tags"].items() if number in EXIF_TAGS}
    if DESCRIPTION in tags and str(tags[DESCRIPTION]["data"]).startswith(LAYOUT_DESCRIPTIONS):
        del tags[DESCRIPTION]
    for chain in tags.get(EXIF_DIRECTORY, {}).get("ifds", ()):
        details = chain[0]["tags"] if chain else {}
        details.pop(INTEROPERABILITY_POINTER, None)  # tifftools would copy the pointer without its directory
        if details.pop(MAKER_NOTE, None):
            notes.append("the camera's maker note cannot be moved into or out of TIFF, and was left out")
    return tags


def written(directories: list[Directory], bigtiff: bool = False) -> bytes:
    buffer = io.BytesIO()
    tifftools.write_tiff(directories, buffer, bigEndian=directories[0]["bigEndian"], bigtiff=bigtiff)
    return buffer.getvalue()


def read_tags(path: Path, notes: list[str]) -> tuple[TiffTags, bytes | None]:
    """The tags of the first directory, and the EXIF among them as other formats store it."""
    try:
        with path.open("rb") as file:  # tifftools gives meanings to commas in names
            first = tifftools.read_tiff(file)["ifds"][0]
            tags = exif_tags(first, notes)
            return first["tags"], written([first | {"tags": tags}]) if tags else None
    except Exception:
        notes.append("its EXIF could not be read, and was left out")
        return {}, None


def georeferencing_of(every: TiffTags) -> TiffTags:
    """GeoTIFF's and GDAL's tags, without GDAL's statistics of the old pixels."""
    tags = {number: tag for number, tag in every.items() if number in GEO_TAGS}
    if isinstance(text := tags.get(GDAL_METADATA, {}).get("data"), str):
        tags[GDAL_METADATA] = text_tag(re.sub(r'\s*<Item name="STATISTICS_[^>]*>[^<]*</Item>', "", text))
    return tags


def unkept_names(tags: TiffTags) -> list[str]:
    """The names of the private tags that an output will lack, such as Photoshop's layers."""
    numbers = sorted(number for number in tags.keys() - KEPT_TAGS if number >= FIRST_PRIVATE_TAG)
    return [tifftools.Tag[number].name if number in tifftools.Tag else str(number) for number in numbers]


def text_tag(text: str) -> dict[str, Any]:
    return {"datatype": Datatype.ASCII, "data": text}


def with_tags(file: BinaryIO, tags: TiffTags, exif: bytes | None, notes: list[str]) -> bytes:
    """The TIFF `file`, with `tags` and those of `exif` in its first directory."""
    try:
        added = tags | (exif_tags(tifftools.read_tiff(io.BytesIO(exif))["ifds"][0], notes) if exif else {})
        first, *others = tifftools.read_tiff(file)["ifds"]
        return written([first | {"tags": first["tags"] | added}, *others], first["bigtiff"])
    except Exception as error:
        if not exif or isinstance(error, MemoryError):
            raise
        notes.append("its EXIF is damaged, and was left out")
        return with_tags(file, tags, None, notes)
