"""What a TIFF file's pages hold, from their tags."""

import logging
from pathlib import Path

import numpy as np
import tifffile
from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffPage

from hazecli.errors import HazeError

XMP = 700  # its tag
SENSOR_PHOTOMETRICS = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # a bad file gets one line of ours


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


def holds_floats(path: Path) -> bool:
    try:
        with tifffile.TiffFile(path) as tiff:
            return tiff.pages.first.sampleformat == tifffile.SAMPLEFORMAT.IEEEFP
    except Exception:  # decoding will name the fault
        return False


def tag_bytes(page: TiffPage, number: int) -> bytes | None:
    """A tag's bytes, whichever type they were declared as."""
    if not (tag := page.tags.get(number)):
        return None
    page.parent.filehandle.seek(tag.valueoffset)
    return page.parent.filehandle.read(tag.valuebytecount)


def separate_planes(page: TiffPage) -> np.ndarray | None:
    """(H, W, C) of a page whose separate planes libvips misreads (grey) or refuses (tiled); None for others."""
    if page.samplesperpixel == 1 or page.planarconfig != tifffile.PLANARCONFIG.SEPARATE:
        return None
    if page.photometric > (PHOTOMETRIC.RGB if page.is_tiled else PHOTOMETRIC.MINISBLACK):
        return None
    if page.photometric == PHOTOMETRIC.MINISWHITE or page.bitspersample % 8:
        raise HazeError("TIFF's separate planes are read only with black at 0 and whole bytes: save it interleaved")
    planes = page.asarray()
    if page.extrasamples == (EXTRASAMPLE.ASSOCALPHA,):
        white = 1 if planes.dtype.kind == "f" else np.iinfo(planes.dtype).max
        planes[:-1] = np.minimum(planes[:-1] / np.maximum(planes[-1], 1e-6) * white, white)
    return np.dstack(list(planes))


def alpha_band(page: TiffPage) -> int | None:
    """Its index. The last of two or four bands is alpha if the file does not say what it is."""
    if not page.extrasamples:
        return page.samplesperpixel - 1 if page.samplesperpixel in (2, 4) else None
    kinds = enumerate(page.extrasamples, page.samplesperpixel - len(page.extrasamples))
    return next((index for index, kind in kinds if kind != EXTRASAMPLE.UNSPECIFIED), None)


def no_data_value(page: TiffPage) -> float | None:
    """GDAL's, which is text; None if there is none, or it is no number."""
    try:
        return float(page.tags.valueof("GDAL_NODATA", "").replace(",", "."))
    except AttributeError, ValueError:
        return None
