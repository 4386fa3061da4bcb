"""TIFF pages of 10, 12 or 14 bits, as camera software writes them. libvips reads none, and OpenCV does."""

from pathlib import Path

import cv2
import numpy as np
from tifffile import PHOTOMETRIC, PLANARCONFIG, TiffPage

from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.image.tiff_pages import XMP, tag_bytes
from hazecli.files.limits import Admit
from hazecli.files.picture import ColourTags, Metadata, Picture, as_stored

PACKED_BITS = (10, 12, 14)


def decode_packed(path: Path, number: int, page: TiffPage, admit: Admit) -> Picture:
    """With the values shifted up to 16 bits."""
    kind = page.photometric, page.samplesperpixel, page.planarconfig
    if kind[:2] != (PHOTOMETRIC.MINISBLACK, 1) and kind != (PHOTOMETRIC.RGB, 3, PLANARCONFIG.CONTIG):
        raise HazeError(f"TIFF of {page.bitspersample} bits is read only as grey or interleaved RGB: save it with 16")
    admit(page.imagewidth, page.imagelength)
    _, pages = cv2.imdecodemulti(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED, range=(number, number + 1))
    if not pages:
        raise HazeError("the TIFF file is corrupt or cut short")
    orientation = int(tag) if (tag := page.tags.valueof("Orientation")) in range(1, 9) else 1
    pixels = np.ascontiguousarray(as_stored(np.atleast_3d(pages[0])[..., ::-1], orientation))  # OpenCV turned it
    resolution = page.get_resolution("millimeter") if "XResolution" in page.tags else None
    metadata = Metadata(ColourTags(icc=page.iccprofile), xmp=tag_bytes(page, XMP), resolution=resolution)
    return Picture(pixels, formats.TIFF, metadata, orientation, bits=page.bitspersample)
